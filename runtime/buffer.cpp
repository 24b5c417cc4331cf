#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <yoke/buffer.hpp>
#include <yoke/error.hpp>

namespace yoke::detail {
namespace {

/// Huge pages make a large buffer's first touch several times cheaper. It is only advice, so failure does not matter.
void ask_for_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr)
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace

storage::storage(std::int64_t count, std::size_t element_size, site where)
    : count_(static_cast<std::size_t>(count)), element_size_(element_size) {
  // Aligned to a cache line, so that no vector straddles two. calloc gets its zeros from the system for nothing.
  constexpr std::size_t alignment = 64;
  if (count >= 0) allocation_ = std::calloc(count_ + alignment, element_size);
  if (allocation_ == nullptr) {
    throw usage_error(fmt::format("{}:{}: cannot allocate a buffer of {} elements of {} bytes.\nCheck the count.",
                                  where.file, where.line, count, element_size));
  }
  std::size_t room = (count_ + alignment) * element_size;
  data_ = allocation_;
  std::align(alignment, count_ * element_size, data_, room);
  ask_for_huge_pages(data_, count_ * element_size);
}

storage::~storage() { std::free(allocation_); }

void storage::swap(storage& other) noexcept {
  std::swap(allocation_, other.allocation_);
  std::swap(data_, other.data_);
  std::swap(count_, other.count_);
  std::swap(element_size_, other.element_size_);
}

std::byte* storage::locate(std::size_t offset, std::size_t count, site where) const {
  if (offset > count_ || count > count_ - offset) {
    throw bounds_error(fmt::format(
        "{}:{}: {} elements from offset {} reach past the end of a buffer of {}.\nLower the offset or the count.",
        where.file, where.line, count, offset, count_));
  }
  return static_cast<std::byte*>(data_) + offset * element_size_;
}

void storage::read(std::size_t offset, std::size_t count, void* to, site where) const {
  const std::byte* from = locate(offset, count, where);
  if (count != 0) std::memcpy(to, from, count * element_size_);
}

void storage::write(std::size_t offset, std::size_t count, const void* from, site where) {
  std::byte* to = locate(offset, count, where);
  if (count != 0) std::memcpy(to, from, count * element_size_);
}

}  // namespace yoke::detail
