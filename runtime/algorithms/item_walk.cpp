#include "algorithms/item_walk.hpp"

namespace yoke::runtime {
namespace {

/// A reciprocal with this many bits, rounded up, divides a leap exactly.
constexpr std::int32_t reciprocal_bits = 20;

}  // namespace

void traced_box::declare(launch_inputs& inputs, const ir::named_items& items) {
  rank_ = items.rank;
  axes_ = 0;
  for (unsigned d = 0; d < ir::dimensions; ++d) {
    firsts_[d] = inputs.number(items.range.first[d]);
    extents_[d] = inputs.number(items.range.extent(d));
  }
  dimension_of_.fill(ir::column_dimension);
  for (unsigned d = ir::dimensions; d-- > 0;) {
    if (items.range.extent(d) > 1) dimension_of_[axes_++] = d;
  }
  axes_ = std::max(axes_, 1U);
  row_length_ = items.range.extent(dimension_of_[0]);
  for (const unsigned d : std::span(dimension_of_).first(axes_ - 1))
    reciprocals_[d] = inputs.number(((1 << reciprocal_bits) - 1) / items.range.extent(d) + 1);
  inputs.shape(rank_, axes_, dimension_of_[0], dimension_of_[1]);
}

item_cursor::item_cursor(const traced_box& items, const i64& position) : items_(items) {
  places_.reserve(items.axes_);
  places_.push_back(position);
  for (unsigned axis = 0; axis + 1 < items.axes_; ++axis) {
    places_.push_back(places_[axis] / extent(axis));
    places_[axis] -= places_[axis + 1] * extent(axis);
  }
}

leaves item_cursor::indices(const i64& offset) const {
  leaves all(items_.firsts_.begin(), items_.firsts_.end());
  for (unsigned axis = 0; axis < items_.axes_; ++axis) {
    detail::operand& index = all[items_.dimension_of_[axis]];
    index = (i64(index) + places_[axis] + (axis == 0 ? offset : i64(0))).handle();
  }
  return {all.end() - items_.rank_, all.end()};
}

void item_cursor::step(const i64& count) {
  places_[0] += count;
  if (items_.axes_ > 1) if_(places_[0] >= extent(0), [&] { enter_next_row(); });
}

void item_cursor::leap(const i32& count) {
  i32 carry = count;
  for (unsigned axis = 0; axis + 1 < items_.axes_; ++axis) {
    const i32 room = min(extent(axis) - places_[axis], longest_leap + 1);
    const i32 reciprocal = i64(items_.reciprocals_[items_.dimension_of_[axis]]);
    // Within the room that is -1, which the shift keeps.
    const i32 beyond = max(carry - room, -1);
    const i32 turns = (beyond * reciprocal >> reciprocal_bits) + 1;
    places_[axis] += carry - turns * extent(axis);
    carry = turns;
  }
  places_.back() += carry;
}

void item_cursor::enter_next_row() {
  places_[0] -= extent(0);
  ++places_[1];
  if (items_.axes_ < 3) return;
  if_(places_[1] == extent(1), [&] {
    places_[1] = 0;
    ++places_[2];
  });
}

}  // namespace yoke::runtime
