#include "room.hpp"

#include <sys/resource.h>
#include <sys/statvfs.h>

namespace yoke::support {
namespace {

/// PoCL's largest file, the preprocessed source, has about a megabyte.
constexpr std::uint64_t compilers_bytes = std::uint64_t{32} << 20;
constexpr std::uint64_t compilers_files = 256;

bool disk_is_full(std::filesystem::path folder) {
  struct statvfs disk{};
  for (; statvfs(folder.empty() ? "." : folder.c_str(), &disk) != 0; folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return false;
  }
  // Some file systems keep no count of their blocks or their files, and give 0 for the total.
  return (disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < compilers_bytes) ||
         (disk.f_files > 0 && disk.f_favail < compilers_files);
}

}  // namespace

std::uint64_t file_size_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

std::string_view room_gauge::shortage() {
  if (file_size_limit() < compilers_bytes) return "the limit on a file's size (ulimit -f) is below 32 MiB";
  if (const clock::time_point now = clock::now(); now >= next_look_.load()) {
    is_full_ = disk_is_full(folder_);
    next_look_ = now + std::chrono::milliseconds(100);
  }
  return is_full_ ? "the disk with its cache is nearly full" : "";
}

}  // namespace yoke::support
