#pragma once

#include "function_ref.hpp"
#include "ir/builder.hpp"
#include "tiles/tiling.hpp"

namespace yoke::ir {

/// A result for each dimension.
using point_ids = std::array<id, dimensions>;

/// Builds a tiled function. An *offset* counts items from the start of the box. It has 32 bits on a GPU, and 64 on a
/// CPU, where only those are known not to wrap between lanes.
class tile_builder : public builder {
 public:
  tile_builder(const function& kernel, const tiling& how);

  id offset(std::int64_t value) { return constant(offset_type_, static_cast<std::uint64_t>(value)); }
  id plus(id a, std::int64_t b) { return apply(op::add, a, like(a, b)); }
  id times(id a, std::int64_t b) { return apply(op::multiply, a, like(a, b)); }
  id is_below(id a, std::int64_t b) { return apply(op::less, a, like(a, b)); }
  /// For an `a` that is not negative, and a power of two.
  id quotient(id a, std::int64_t by);
  id remainder(id a, std::int64_t by) { return apply(op::bit_and, a, like(a, by - 1)); }

  /// These three are offsets.
  id worker();
  id of_box(tile_value::kind what, unsigned dimension);
  /// Where this group's tile starts, if tiles have the tiling's extents.
  id tile_start(unsigned dimension);
  /// The kernel's index at an offset.
  id index_at(unsigned dimension, id at);

  /// An array that the group shares, whose content is undefined.
  std::uint64_t add_local_array(scalar type, std::int64_t count);
  id load(std::uint64_t array, id index);
  /// As run_length describes.
  std::vector<id> load_run(std::uint64_t array, id index);
  /// The `c` of each access of a run.
  std::vector<id> places_in_run(scalar type);
  void store(std::uint64_t array, id index, id value);
  void barrier();

  /// A loop that runs `body` and then `next` for as long as `test` gives true.
  void repeat(support::function_ref<id()> test, support::function_ref<void()> body, support::function_ref<void()> next);
  /// Runs `body` with a counter that goes from `first` up to `last`.
  void count(id first, id last, std::int64_t step, support::function_ref<void(id)> body);

  /// Adds a loop in which the workers take turns at the items of a part of one plane, and run `kernel` for each.
  /// `copy_access` adds each access, whose operands have been translated.
  void run_each_item(const function& kernel, const point_ids& start, id rows, id columns,
                     support::function_ref<id(const instruction&)> copy_access);

 private:
  id like(id other, std::int64_t value) { return constant(type_of(other), static_cast<std::uint64_t>(value)); }
  void copy_item(const function& kernel, const point_ids& offsets,
                 support::function_ref<id(const instruction&)> copy_access);

  const tiling how_;
  const scalar offset_type_;
};

/// The instruction with its operands translated. An access loses its `c`, which has another meaning in a tile.
instruction translated(instruction in, const std::vector<id>& renamed);

}  // namespace yoke::ir
