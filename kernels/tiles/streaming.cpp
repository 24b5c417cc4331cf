// A worker takes four neighbouring items, and reads or writes their elements of an array at once. That needs a whole
// tile whose elements are aligned, which the group tests. In any other tile the workers take turns at single items.

#include <algorithm>
#include <map>

#include "analysis/characteristics.hpp"
#include "analysis/index_offsets.hpp"
#include "analysis/index_steps.hpp"
#include "passes/passes.hpp"
#include "tiles/item_block.hpp"
#include "tiles/kinds.hpp"

namespace yoke::ir {
namespace {

constexpr std::int64_t streamed_items = 4;

/// For each instruction, whether it is a load or store that every item makes, at the element after its neighbour's.
std::vector<bool> find_streams(const function& kernel, const outline& shape) {
  const std::vector<index_step> steps = steps_along(kernel, column_dimension);
  std::vector<bool> is_formula(kernel.size());
  std::vector<bool> streams(kernel.size());
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    is_formula[at] = is_pure(in.code) &&
                     std::ranges::all_of(in.operands(), [&](id other) { return other == none || is_formula[other]; });
    const bool is_plain_access = in.code == op::store || (in.code == op::load && in.b == none);
    if (shape.parent(at) != none || !is_plain_access) continue;
    streams[at] = is_formula[in.a] && steps[in.a] == 1 && kernel.array_of(at).stride == size_of(in.type);
  }
  return streams;
}

/// Whether the streams of the item at `offsets` all start runs.
id are_aligned(tile_builder& out, const function& kernel, const std::vector<bool>& streams, const point_ids& offsets) {
  std::vector<id> renamed(kernel.size(), none);
  const auto is_known = [&](id at) { return at == none || renamed[at] != none; };
  id stray_bits = out.constant(scalar::u32, 0);
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    if (in.code == op::index) {
      renamed[at] = out.index_at(static_cast<unsigned>(in.immediate), offsets[in.immediate]);
    } else if (is_pure(in.code) && std::ranges::all_of(in.operands(), is_known)) {
      renamed[at] = out.copy(in, renamed);
    } else if (streams[at]) {
      const tile_value start{tile_value::kind::address, static_cast<std::uint32_t>(in.immediate)};
      const id bytes = out.times(out.cast(scalar::u32, renamed[in.a]), size_of(in.type));
      const id address =
          out.apply(op::add, out.add({.code = op::argument, .type = scalar::u32, .immediate = start.slot()}), bytes);
      const std::int64_t run_bytes = std::int64_t{run_length(in.type)} * size_of(in.type);
      stray_bits = out.apply(op::bit_or, stray_bits, out.remainder(address, run_bytes));
    }
  }
  return out.is_below(stray_bits, 1);
}

void copy_as_runs(tile_builder& out, item_block& block, const instruction& access, id at) {
  const unsigned length = run_length(access.type);
  const std::vector<id> places = out.places_in_run(access.type);
  block.define(at, [&](const item_block::item& own) {
    instruction in = translated(access, own.renamed);
    in.a = block.items()[own.column - own.column % length].renamed[access.a];
    in.c = places[own.column % length];
    return out.add(in);
  });
}

}  // namespace

std::vector<tiling> streaming_tilings(const function& kernel, const tile_target& target) {
  // A longer kernel does not wait on memory.
  constexpr double most_operations = 100;
  const auto is_obstacle = [](const instruction& in) { return in.code == op::finish || in.code == op::clear; };
  if (target.is_cpu || !kernel.compact || std::ranges::any_of(kernel.code, is_obstacle) ||
      characterise(kernel).operations_per_item > most_operations)
    return {};
  const outline shape(kernel);
  const std::vector<bool> streams = find_streams(kernel, shape);
  const std::vector<index_offset> offsets = find_index_offsets(kernel);
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::int64_t> first_offsets;  // By array and formula.
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    // Other writes would be spread four times as wide as in plain code.
    if (is_write(in.code) && !streams[at] && !kernel.array_of(at).holds_faults) return {};
    if (!streams[at]) continue;
    // Both of x[i] and x[i + 1] are never aligned.
    const auto first = first_offsets.try_emplace({in.immediate, offsets[at].formula}, offsets[at].offset).first;
    if ((offsets[at].offset - first->second) % run_length(in.type) != 0) return {};
  }
  if (first_offsets.empty()) return {};
  return {{.is = tiling::kind::streaming, .workers = {1, 1, 128}, .block = {1, 1, streamed_items}}};
}

function stream_in_tiles(const function& kernel, const tiling& how) {
  const outline shape(kernel);
  const std::vector<bool> streams = find_streams(kernel, shape);
  tile_builder out(kernel, how);
  const point_ids start{out.tile_start(0), out.tile_start(row_dimension), out.tile_start(column_dimension)};
  const id left = out.apply(op::subtract, out.of_box(tile_value::kind::extent, column_dimension), start[2]);
  const id width = out.offset(how.extent(column_dimension));
  const id is_whole = out.apply(op::less_equal, width, left);
  out.add({.code = op::if_begin, .a = out.apply(op::logical_and, is_whole, are_aligned(out, kernel, streams, start))});

  const id first = out.apply(op::add, start[2], out.times(out.worker(), streamed_items));
  std::vector<item_block::line> columns;
  columns.reserve(streamed_items);
  for (std::int64_t k = 0; k < streamed_items; ++k)
    columns.push_back({out.index_at(column_dimension, out.plus(first, k))});
  const item_block::line row{out.index_at(row_dimension, start[1])};
  const tile_variation varies = find_variation(kernel, shape);
  item_block block(out, kernel, shape, varies, out.index_at(0, start[0]), {&row, 1}, columns);
  for (id at = 0; at < kernel.size(); ++at) {
    if (streams[at]) {
      copy_as_runs(out, block, kernel[at], at);
    } else {
      at = block.copy(at);
    }
  }

  out.add({op::else_begin});
  const id one_row = out.offset(1);
  out.run_each_item(kernel, start, one_row, out.apply(op::min, left, width),
                    [&](const instruction& in) { return out.add(in); });
  out.add({op::if_end});
  return remove_dead_code(out.finish());
}

}  // namespace yoke::ir
