#include "files/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <memory>
#include <random>
#include <stdexcept>
#include <system_error>

namespace files {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, int cause) {
  throw std::runtime_error(fmt::format("cannot write {}: {}.", path.string(), std::generic_category().message(cause)));
}

fs::path resolved(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }

/// A pipe or a device, which must be written to and not replaced.
bool is_stream(const fs::path& path) { return fs::is_other(path); }

/// Takes the descriptor, which is for `path` or its draft.
void write_and_close(int descriptor, const fs::path& path, const std::function<void(const sink&)>& produce) {
  const auto require = [&](bool succeeded) {
    if (!succeeded) cannot_write(path, errno == 0 ? EIO : errno);
  };
  require(descriptor >= 0);
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzdopen(descriptor, path.extension() == ".gz" ? "wb" : "wbT"),
                                                     gzclose);
  produce(
      [&](std::string_view bytes) { require(gzfwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size()); });
  require(gzflush(file.get(), Z_FINISH) == Z_OK && (fsync(descriptor) == 0 || errno == EINVAL));
  require(gzclose(file.release()) == Z_OK);
}

}  // namespace

void require_writable(const fs::path& path, std::span<const fs::path> others) {
  if (fs::is_directory(path)) cannot_write(path, EISDIR);
  if (!path.has_filename()) cannot_write(path, ENOENT);
  if (fs::exists(path) && access(path.c_str(), W_OK) != 0) cannot_write(path, errno);
  if (is_stream(path)) return;
  if (access((resolved(path).parent_path() / ".").c_str(), W_OK) != 0) cannot_write(path, errno);
  for (const fs::path& other : others) {
    std::error_code one_is_missing;
    if (other.empty() || is_stream(other)) continue;
    if (fs::equivalent(path, other, one_is_missing) || resolved(path) == resolved(other)) {
      throw std::runtime_error(
          fmt::format("writing {} would replace {}.\nChoose another name.", path.string(), other.string()));
    }
  }
}

void write(const fs::path& path, std::string_view bytes) {
  write_in_parts(path, [&](const sink& put) { put(bytes); });
}

void write_in_parts(const fs::path& path, const std::function<void(const sink&)>& produce) {
  if (is_stream(path)) return write_and_close(open(path.c_str(), O_WRONLY | O_CLOEXEC), path, produce);
  const fs::path target = resolved(path);
  const fs::path draft = target.parent_path() / fmt::format(".yoke-{:08x}.part", std::random_device()());
  const auto mode = fs::exists(target) ? static_cast<mode_t>(fs::status(target).permissions()) : mode_t{0666};
  try {
    write_and_close(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), path, produce);
    if (rename(draft.c_str(), target.c_str()) != 0) cannot_write(path, errno);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace files
