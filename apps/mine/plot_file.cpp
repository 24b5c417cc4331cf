#include "mine/plot_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

namespace mine {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_with_errno() { throw std::system_error(errno, std::generic_category()); }

nonce_range range_in(std::string_view name) {
  std::vector<std::uint64_t> numbers;
  for (std::size_t from = 0, to = 0; to != std::string_view::npos; from = to + 1) {
    to = name.find('_', from);
    const std::optional<std::uint64_t> number = parse_unsigned(name.substr(from, to - from));
    if (!number) throw std::runtime_error("its name is not ACCOUNT_START_NONCES, in numbers below 2^64");
    numbers.push_back(*number);
  }
  if (numbers.size() == 4)
    throw std::runtime_error("its name is that of a PoC1 plot, which the network no longer takes");
  if (numbers.size() != 3) throw std::runtime_error("its name is not ACCOUNT_START_NONCES");
  const nonce_range nonces{numbers[0], numbers[1], numbers[2]};
  nonces.validate();
  return nonces;
}

plot inspect(const fs::path& path, const struct stat& status, const std::map<fs::path, const plot*>& known) {
  if (!S_ISREG(status.st_mode)) throw std::runtime_error("it is not a plain file");
  if (path.extension() == unfinished_suffix) {
    throw std::runtime_error(fs::exists(fs::path(path).replace_extension())
                                 ? "it is left over beside a plot of that name, and can be deleted"
                                 : "it is unfinished; `yoke mine plot` resumes it");
  }
  const nonce_range nonces = range_in(path.filename().string());
  if (std::cmp_not_equal(status.st_size, nonces.bytes()))
    throw std::runtime_error(fmt::format("it has {} bytes, and its name calls for {}", status.st_size, nonces.bytes()));
  plot whole{
      path, nonces, status.st_dev, {status.st_ino, status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec}};
  if (const auto before = known.find(path); before != known.end() && before->second->version == whole.version)
    return whole;
  if (const auto written = plot_file(path, nonces, O_RDONLY).marked_progress())
    throw std::runtime_error(
        fmt::format("it is unfinished, at {} of {} nonces; `yoke mine plot` resumes it", *written, nonces.count));
  return whole;
}

void warn_of_overlaps(const std::vector<plot>& plots, const message_sink& warn) {
  const plot* furthest = nullptr;
  for (const plot& next : plots) {
    const bool same_account = furthest != nullptr && furthest->nonces.account == next.nonces.account;
    if (same_account && next.nonces.start <= furthest->nonces.last()) {
      warn(fmt::format("{:?} and {:?} overlap: nonces {} to {} are in both, and count only once.",
                       furthest->path.string(), next.path.string(), next.nonces.start,
                       std::min(furthest->nonces.last(), next.nonces.last())));
    }
    if (!same_account || next.nonces.last() > furthest->nonces.last()) furthest = &next;
  }
}

}  // namespace

void nonce_range::validate() const {
  if (count == 0 || count > most_nonces)
    throw std::invalid_argument(fmt::format("a plot holds 1 to {} nonces, not {}", most_nonces, count));
  if (last() < start) throw std::invalid_argument(fmt::format("{} nonces from {} wrap past 2^64 - 1", count, start));
}

std::string nonce_range::file_name() const { return fmt::format("{}_{}_{}", account, start, count); }

plot_file::plot_file(const fs::path& path, const nonce_range& nonces, int flags)
    : nonces_(nonces), descriptor_(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {
  if (descriptor_ < 0) fail_with_errno();
  // What follows a read is another scoop, which nobody wants.
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_RANDOM);
}

plot_file::~plot_file() { close(descriptor_); }

void plot_file::read_bytes(std::uint64_t offset, std::span<std::byte> into) const {
  for (std::size_t done = 0; done < into.size();) {
    const ssize_t got = pread(descriptor_, &into[done], into.size() - done, static_cast<off_t>(offset + done));
    if (got < 0) fail_with_errno();
    if (got == 0) throw std::runtime_error("it has become shorter than its name calls for");
    done += static_cast<std::size_t>(got);
  }
}

void plot_file::read(std::size_t scoop_number, std::uint64_t position, std::span<scoop> into) const {
  read_bytes(nonces_.offset(scoop_number, position), std::as_writable_bytes(into));
}

std::optional<std::uint64_t> plot_file::marked_progress() const {
  if (std::cmp_not_equal(lseek(descriptor_, 0, SEEK_END), nonces_.bytes())) return std::nullopt;
  resume_mark mark;
  read_bytes(nonces_.bytes() - sizeof mark, std::as_writable_bytes(std::span(&mark, 1)));
  if (mark.tag != resume_mark::expected_tag || mark.nonces_written > nonces_.count) return std::nullopt;
  return mark.nonces_written;
}

std::string skipping(const fs::path& path, const std::exception& cause) {
  return fmt::format("{:?} is skipped: {}.", path.string(), cause.what());
}

plot_list find_plots(std::span<const fs::path> paths, const message_sink& warn, std::span<const plot> known) {
  std::map<fs::path, const plot*> by_path;
  for (const plot& each : known) by_path[each.path] = &each;
  plot_list found;
  std::set<std::pair<dev_t, ino_t>> seen;
  const std::function<void(const fs::path&, bool)> visit = [&](const fs::path& path, bool was_named) {
    try {
      struct stat status{};
      if (stat(path.c_str(), &status) != 0) fail_with_errno();
      if (!S_ISDIR(status.st_mode)) {
        plot whole = inspect(path, status, by_path);
        if (seen.emplace(status.st_dev, status.st_ino).second) found.plots.push_back(std::move(whole));
      } else if (was_named) {
        for (const fs::path& inside : std::set<fs::path>(fs::directory_iterator(path), {})) visit(inside, false);
      }
    } catch (const std::exception& failure) {
      ++found.skipped;
      if (!was_named && std::isdigit(static_cast<unsigned char>(path.filename().string().front())) == 0)
        ++found.misnamed;
      warn(skipping(path, failure));
    }
  };
  for (const fs::path& path : paths) visit(path, true);
  std::ranges::sort(found.plots, {}, [](const plot& p) { return std::tie(p.nonces.account, p.nonces.start, p.path); });
  warn_of_overlaps(found.plots, warn);
  return found;
}

}  // namespace mine
