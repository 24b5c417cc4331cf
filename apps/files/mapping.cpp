#include "files/mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "files/input.hpp"

namespace files {

mapping::mapping(const std::filesystem::path& path) {
  std::error_code is_not_plain;
  const std::size_t size = std::filesystem::file_size(path, is_not_plain);
  if (is_not_plain || size > largest_input) return;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (start == MAP_FAILED) return;
  data_.reset(static_cast<char*>(start), [size](char* own) { munmap(own, size); });
  if (!std::string_view(data_.get(), size).starts_with("\x1f\x8b")) size_ = size;
}

void mapping::spare_memory() const { madvise(data_.get(), size_, MADV_DONTNEED); }

}  // namespace files
