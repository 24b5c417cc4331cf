#pragma once

// A kernel as a tree, which can be traced or run directly. Generated kernels stay in bounds and have no races,
// unless they are asked to have such flaws.

#include <cstdint>
#include <memory>
#include <vector>

#include "ir/launch.hpp"

namespace yoke::fuzz {

using ir::op;
using ir::scalar;

/// `code` is a pure operation, or: `index` of dimension `number`; `get` of variable `number`; `load` from array
/// `number`. Operands are converted to `type`, as in a trace.
struct expression {
  op code = op::constant;
  scalar type = scalar::i64;
  std::uint64_t number = 0;
  std::vector<expression> operands{};

  [[nodiscard]] scalar result() const { return ir::is_comparison(code) ? scalar::boolean : type; }
};

struct statement {
  enum class kind : std::uint8_t {
    declare,
    assign,
    store,
    declare_array,
    branch,
    while_loop,
    for_loop,
    leave,
    skip,
    finish
  };

  kind is = kind::finish;
  std::size_t number = 0;  ///< The variable, the array, or a for loop's counter.
  /// The value; the index and the value; a condition for each branch; or first, last and step.
  std::vector<expression> values{};
  /// A branch may have one more body than conditions.
  std::vector<std::vector<statement>> bodies{};
};

struct array_description {
  scalar type = scalar::i32;
  std::int64_t count = 0;
  std::uint32_t spacing = 1;  ///< Elements from one to the next.
  bool is_private = false;
};

/// What some accesses of a kernel may do wrong, for some of its items.
enum class flaw : std::uint8_t { none, bad_indices, races };

struct random_kernel {
  flaw allowed = flaw::none;
  unsigned rank = 1;
  ir::box range;
  std::vector<array_description> arrays;
  std::size_t variables = 0;
  std::vector<statement> body;
};

/// Seeds from this one up to the next give kernels of one statement. They compile far sooner, and so try more ranges,
/// layouts and plans in the same time.
inline constexpr std::uint64_t first_short_seed = std::uint64_t{1} << 31;
/// Seeds from this one on give ranges of two or three dimensions, with few columns.
inline constexpr std::uint64_t first_narrow_seed = std::uint64_t{1} << 32;

random_kernel generate(std::uint64_t seed, bool with_doubles, bool with_floats, flaw allowed = flaw::none);

/// Records the kernel through the tracer. `arrays` runs parallel to the kernel's.
void trace(const random_kernel& kernel, std::span<const detail::memory> arrays);

struct touch {
  std::int64_t address;
  std::int64_t bytes;
  bool writes;
};

/// Runs the items at positions `from` up to `to` as C++ would, with no pass and no IR, and lists what they touch.
std::vector<touch> run_directly(const random_kernel& kernel, std::span<const detail::memory> arrays, std::int64_t from,
                                std::int64_t to);

}  // namespace yoke::fuzz
