#pragma once

// A foreign kernel is OpenCL C that Yoke did not print. Its range is shared out in slabs: all the work-groups that have
// one index in the slowest dimension. A function stands in for it, whose items are the slabs, whose arrays are the
// kernel's parameters, and whose code is only a load for each that is read and a store for each that is written.

#include <string>
#include <yoke/detail/foreign.hpp>

#include "ir/launch.hpp"

namespace yoke::ir {

using detail::foreign_parameter;

struct foreign_kernel {
  std::string source;
  std::string name;
  std::string build_options;
  std::vector<foreign_parameter> parameters;
  unsigned rank = 1;
  point group{1, 1, 1};  ///< A work-group's extents, in OpenCL's order: columns first.
  /// The bytes of the widest vector type that its text names. Its code may assume that any array is aligned to that.
  std::int64_t alignment = 1;
  /// The work-items along the dimension that is split, if those are 2^31 or more, and otherwise 0.
  std::int64_t long_extent = 0;
  std::vector<std::int64_t> element_sizes{};  ///< For each parameter. 0 unless it is an array.
  std::string described_as{};                 ///< The start of a message about it.

  /// With no source, it is an algorithm's step in plain C++, and only declares what that touches.
  [[nodiscard]] bool is_host_step() const { return source.empty(); }
  [[nodiscard]] std::int64_t group_items() const { return group[0] * group[1] * group[2]; }
};

/// For `alignment`.
std::int64_t widest_vector_in(std::string_view text);

/// Everything that decides its code.
std::string serialize(const foreign_kernel& kernel);

/// `aliases` has, for each parameter, the first whose memory overlaps its own.
function stand_in_for(std::shared_ptr<const foreign_kernel> kernel, std::span<const std::uint32_t> aliases);

/// A launch's values: the range's extents in OpenCL's order, then a few words for each parameter, then the structs
/// that are passed by value.
class foreign_values {
 public:
  /// Of an array, in bytes.
  struct split {
    std::int64_t per_slab = 0;  ///< If it is 0, every slab may touch all of the array.
    std::int64_t halo = 0;
    std::int64_t pitch = 0;   ///< From one row to the next. It is 0 if the array has no rows.
    std::int64_t width = 0;   ///< What may be touched of each row.
    bool is_strided = false;  ///< The slabs divide each row between them, and not the array as a whole.
  };
  static constexpr std::size_t words_per_parameter = 5;

  /// An array's words.
  static std::array<std::uint64_t, words_per_parameter> words_for(const split& parts);

  explicit foreign_values(const bindings& bound) : words_(bound.values) {}

  [[nodiscard]] std::uint64_t extent(unsigned dimension) const { return words_[dimension]; }
  /// A number's bits, the bytes of local memory, or the position of a struct among the words.
  [[nodiscard]] std::uint64_t word_of(std::size_t parameter) const { return words_[position_of(parameter)]; }
  [[nodiscard]] const void* struct_of(std::size_t parameter) const { return &words_[word_of(parameter)]; }
  [[nodiscard]] split split_of(std::size_t parameter) const;

  /// Where a parameter's words begin.
  static constexpr std::size_t position_of(std::size_t parameter) {
    return dimensions + words_per_parameter * parameter;
  }

 private:
  std::span<const std::uint64_t> words_;
};

}  // namespace yoke::ir
