#include "files/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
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

/// Takes the descriptor. Returns 0, or the cause of the failure.
int write_and_close(int descriptor, std::string_view bytes, bool packs) {
  if (descriptor < 0) return errno;
  errno = 0;
  gzFile file = gzdopen(descriptor, packs ? "wb" : "wbT");
  const bool written = gzfwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                       gzflush(file, Z_FINISH) == Z_OK && (fsync(descriptor) == 0 || errno == EINVAL);
  const int cause = errno == 0 ? EIO : errno;
  return gzclose(file) == Z_OK && written ? 0 : cause;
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
  const bool packs = path.extension() == ".gz";
  if (is_stream(path)) {
    if (const int cause = write_and_close(open(path.c_str(), O_WRONLY | O_CLOEXEC), bytes, packs))
      cannot_write(path, cause);
    return;
  }
  const fs::path target = resolved(path);
  const fs::path draft = target.parent_path() / fmt::format(".yoke-{:08x}.part", std::random_device()());
  const auto mode = fs::exists(target) ? static_cast<mode_t>(fs::status(target).permissions()) : mode_t{0666};
  int cause = write_and_close(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), bytes, packs);
  if (cause == 0 && rename(draft.c_str(), target.c_str()) != 0) cause = errno;
  if (cause == 0) return;
  unlink(draft.c_str());
  cannot_write(path, cause);
}

}  // namespace files
