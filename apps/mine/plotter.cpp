// A plot is written under a name that no miner takes, and its last bytes are a mark that counts the nonces which are
// safely on disk. It gets its real name first and its last bytes after that, so no moment loses more than a batch.

#include "mine/plotter.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>
#include <numeric>

namespace mine {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

std::string in_mib(std::uint64_t bytes) { return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1 << 20)); }

/// A plot that is being written, by this process alone.
class draft {
 public:
  /// `path` is the real name, or that with the suffix.
  draft(const nonce_range& nonces, fs::path path, fs::path real_name)
      : nonces_(nonces),
        path_(std::move(path)),
        real_name_(std::move(real_name)),
        file_(path_, nonces, O_RDWR | O_CREAT) {
    if (flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw std::runtime_error("another process is plotting it");
  }

  /// Claims the space, and returns how many nonces can be kept. The mark hides a part of the last.
  std::uint64_t begin() {
    const std::uint64_t kept = std::min(file_.marked_progress().value_or(0), nonces_.count - 1);
    try {
      claim_space();
    } catch (const std::exception&) {
      if (kept == 0 && path_ != real_name_) fs::remove(path_);
      throw;
    }
    mark(kept);
    return kept;
  }

  /// The maker's batch, as the nonces from that position on.
  void add(const nonce_maker& batch, std::uint64_t position) {
    const std::uint64_t reached = position + batch.row(0).size();
    const bool is_last = reached == nonces_.count;
    std::span<const std::byte> bytes;
    for (std::size_t row = 0; row < scoops_in_nonce; ++row) {
      bytes = std::as_bytes(batch.row(row));
      const bool meets_mark = is_last && row + 1 == scoops_in_nonce;
      write(nonces_.offset(row, position), bytes.first(bytes.size() - (meets_mark ? sizeof(resume_mark) : 0)));
    }
    require(fdatasync(file_.descriptor()) == 0);
    if (!is_last) return mark(reached);
    if (path_ != real_name_) {
      if (fs::exists(real_name_)) throw std::system_error(std::make_error_code(std::errc::file_exists));
      fs::rename(path_, real_name_);
    }
    write_end(bytes.last(sizeof(resume_mark)));
  }

 private:
  void claim_space() {
    struct stat status{};
    require(fstat(file_.descriptor(), &status) == 0);
    const std::uint64_t needed =
        nonces_.bytes() - std::min(nonces_.bytes(), static_cast<std::uint64_t>(status.st_blocks) * 512);
    const std::uint64_t available = fs::space(path_).available;
    if (needed > available) {
      throw std::runtime_error(fmt::format("it needs {}, and the disk has {} free, which is room for {} nonces",
                                           in_mib(needed), in_mib(available), available / nonce_bytes));
    }
    const auto size = static_cast<off_t>(nonces_.bytes());
    if (status.st_size > size) require(ftruncate(file_.descriptor(), size) == 0);
    if (const int cause = posix_fallocate(file_.descriptor(), 0, size))
      throw std::system_error(cause, std::generic_category());
  }

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t put =
          pwrite(file_.descriptor(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
      require(put > 0);
      done += static_cast<std::size_t>(put);
    }
  }

  void write_end(std::span<const std::byte> bytes) const {
    write(nonces_.bytes() - bytes.size(), bytes);
    require(fsync(file_.descriptor()) == 0);
  }

  void mark(std::uint64_t written) const {
    const resume_mark end{static_cast<std::uint32_t>(written)};
    write_end(std::as_bytes(std::span(&end, 1)));
  }

  nonce_range nonces_;
  fs::path path_;
  fs::path real_name_;
  plot_file file_;
};

/// Each batch is written while the next is hashed.
void fill(draft& file, const nonce_range& nonces, std::uint64_t position, const plot_settings& settings) {
  nonce_maker maker(nonces.count - position, settings.memory);
  std::future<void> writing;
  for (std::vector<std::uint64_t> numbers; position < nonces.count; position += numbers.size()) {
    numbers.resize(std::min(maker.capacity(), nonces.count - position));
    std::iota(numbers.begin(), numbers.end(), nonces.start + position);
    maker.hash(nonces.account, numbers, [&](double part) {
      const double done = static_cast<double>(position) + part * static_cast<double>(numbers.size());
      if (settings.progress) settings.progress(done / static_cast<double>(nonces.count));
    });
    if (writing.valid()) writing.get();
    maker.arrange();
    writing = std::async(std::launch::async, [&file, &maker, position] { file.add(maker, position); });
  }
  writing.get();
}

void warn_of_shared_nonces(const nonce_range& nonces, const fs::path& folder, const message_sink& warn) {
  for (const plot& other : find_plots({&folder, 1}, [](const std::string& /*not_a_plot*/) {}).plots) {
    if (other.nonces.account == nonces.account && other.nonces.start <= nonces.last() &&
        nonces.start <= other.nonces.last())
      warn(fmt::format("the new plot's nonces overlap those of {:?}, and count only once.", other.path.string()));
  }
}

}  // namespace

plot_outcome write_plot(const nonce_range& nonces, const fs::path& folder, const plot_settings& settings) {
  const fs::path path = folder / nonces.file_name();
  const auto stop = [&](const std::exception& failure, std::string_view remedy = "") {
    return std::runtime_error(fmt::format("cannot plot {:?}: {}.{}", path.string(), failure.what(), remedy));
  };
  std::optional<draft> file;
  std::uint64_t kept = 0;
  try {
    nonces.validate();
    fs::create_directories(folder);
    const bool has_real_name = fs::exists(path);
    if (has_real_name && !plot_file(path, nonces, O_RDONLY).marked_progress()) {
      if (fs::file_size(path) == nonces.bytes()) return {path, nonces.count};
      throw std::runtime_error("a file of that name is in the way, and has the wrong size for the plot");
    }
    warn_of_shared_nonces(nonces, folder, settings.warn);
    kept = file.emplace(nonces, has_real_name ? path : fs::path(path).concat(unfinished_suffix), path).begin();
  } catch (const std::exception& failure) {
    throw stop(failure);
  }
  try {
    fill(*file, nonces, kept, settings);
  } catch (const std::system_error& failure) {
    throw stop(failure, "\nWhat is written so far is kept, and plotting the same nonces again resumes.");
  }
  return {path, kept};
}

}  // namespace mine
