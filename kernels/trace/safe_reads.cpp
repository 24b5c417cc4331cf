#include "trace/safe_reads.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace yoke::ir {
namespace {

/// A write from memory that cannot be read fails as a whole, so this goes page by page. Returns how many bytes it got.
std::size_t read_through_pipe(std::span<std::byte> bytes, std::uint64_t first) {
  constexpr std::size_t smallest_page = 4096;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return 0;
  std::size_t done = 0;
  while (done < bytes.size()) {
    const std::size_t part = std::min(bytes.size() - done, smallest_page - (first + done) % smallest_page);
    // A sanitizer would check the address that is given to write().
    if (syscall(SYS_write, ends[1], first + done, part) <= 0) break;
    done += static_cast<std::size_t>(std::max<ssize_t>(read(ends[0], &bytes[done], part), 0));
  }
  for (const int end : ends) close(end);
  return done;
}

}  // namespace

std::size_t read_into(std::span<std::int64_t> words, std::int64_t first) {
  const iovec into{words.data(), words.size_bytes()};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const iovec from{reinterpret_cast<void*>(first), into.iov_len};
  const ssize_t bytes = process_vm_readv(getpid(), &into, 1, &from, 1, 0);
  // Some containers forbid that call, and qemu lacks it.
  if (bytes < 0 && errno != EFAULT)
    return read_through_pipe(std::as_writable_bytes(words), static_cast<std::uint64_t>(first)) / sizeof first;
  return static_cast<std::size_t>(std::max<ssize_t>(bytes, 0)) / sizeof first;
}

}  // namespace yoke::ir
