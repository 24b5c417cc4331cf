#pragma once

// Where yoke::buffer's templates hand over to compiled code.

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <yoke/detail/record.hpp>

namespace yoke::runtime {
class buffer_state;
}

namespace yoke::detail {

/// A buffer's elements on a device, for the program's own code there.
struct device_loan {
  std::shared_ptr<void> elements{};
  void* stream = nullptr;
};

/// A buffer's bytes, wherever they are. They start as zeros.
class storage {
 public:
  storage() = default;
  /// Throws usage_error if the count is negative or the memory cannot be had.
  storage(std::int64_t count, std::size_t element_size, site where);
  storage(storage&& other) noexcept { swap(other); }
  storage& operator=(storage&& other) noexcept;
  ~storage();

  /// The address that stands for the elements. What is there may be out of date.
  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] lifetime life() const { return life_; }
  /// For each use that may be inside a kernel. Refuses the kernel's own buffer, and tells a yoke::kernel that captures
  /// this one.
  void note_use(site where) const;

  /// Each works on the elements from `offset` on, and throws bounds_error if they do not all exist.
  void read(std::size_t offset, std::size_t count, void* to, site where) const;
  void write(std::size_t offset, std::size_t count, const void* from, site where);
  /// The elements are up to date at the address for as long as the result is held.
  [[nodiscard]] std::shared_ptr<void> lend(std::size_t offset, std::size_t count, bool writable, site where) const;
  [[nodiscard]] device_loan lend_on(std::string_view id, bool writable, site where) const;
  /// Takes the program's memory on the device with that id for the elements, which nothing has used yet.
  void adopt(std::string_view id, void* first, std::size_t alignment, site where);

 private:
  void swap(storage& other) noexcept;

  std::shared_ptr<runtime::buffer_state> state_;
  void* data_ = nullptr;
  std::size_t count_ = 0;
  lifetime life_;
  /// What was last assigned to this object, if a yoke::kernel captured it. It does not move with the bytes.
  mutable std::shared_ptr<lifetime> holding_;
};

}  // namespace yoke::detail
