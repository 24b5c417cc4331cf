// How many items a worker should keep in step: as many as share loads and fit its registers.

#include <algorithm>

#include "analysis/characteristics.hpp"
#include "tiles/kinds.hpp"
#include "tiles/rising_loops.hpp"
#include "tiles/variation.hpp"

namespace yoke::ir {
namespace {

/// What one item does in the loops that a tile's items go through in step.
struct loop_work {
  /// How often it makes a load that all items make, that its row does, and that its column does.
  std::array<double, 3> shared_loads{};
  double own_operations = 0;
  std::int64_t carried_words = 0;  ///< Of the variables that those loops change.

  [[nodiscard]] double all_shared_loads() const { return shared_loads[0] + shared_loads[1] + shared_loads[2]; }
};

loop_work work_in_loops(const function& kernel) {
  const outline shape(kernel);
  const tile_variation varies = find_variation(kernel, shape);
  const frequencies runs = estimate_frequencies(kernel, shape);
  const variation own = kernel.rank == 1 ? by_column : by_row | by_column;
  loop_work work;
  std::vector<bool> is_carried(kernel.size());
  std::vector<bool> is_in_step(kernel.size());  // Within such a loop.
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    const id loop = shape.loop_of(at);
    is_in_step[at] = loop != none && (is_in_step[loop] || !varies.is_apart[loop]);
    if (!is_in_step[at]) continue;
    if ((varies.of[at] & own) != own) {
      if (in.code == op::load && in.a > loop) work.shared_loads[varies.of[at]] += runs.of[at];
    } else if (in.code == op::set) {
      if (in.a < loop && !is_carried[in.a]) work.carried_words += (size_of(in.type) + 3) / 4;
      is_carried[in.a] = is_carried[in.a] || in.a < loop;
    } else if (in.code != op::get && !is_control(in.code)) {
      work.own_operations += runs.of[at] * (is_library_call(in.code) || in.code == op::divide ? 16 : 1);
    }
  }
  return work;
}

/// The most items in a block whose code compiles in a fair time.
std::int64_t most_copies_of(const function& kernel) {
  constexpr std::int64_t most_instructions = 6000;
  if (private_bytes(kernel) != 0) return 1;
  std::int64_t size = 1;
  for (const instruction& in : kernel.code) size += is_library_call(in.code) ? 40 : in.a == none ? 0 : 1;
  return std::max<std::int64_t>(most_instructions / size, 1);
}

}  // namespace

std::vector<tiling> sharing_tilings(const function& kernel, const tile_target& target) {
  constexpr id longest = 4000;
  const auto has = [&](op code) { return std::ranges::count(kernel.code, code, &instruction::code) > 0; };
  if (kernel.size() > longest || !has(op::loop_begin) || has(op::finish)) return {};
  const loop_work work = work_in_loops(keep_in_variables(kernel));
  constexpr double least_loads = 16;
  if (work.all_shared_loads() < least_loads) return {};

  using enum tiling::promise;
  // An item that does much with each element gains little from loading it less often.
  const double operations_per_load = work.own_operations / work.all_shared_loads();
  const bool is_product = work.shared_loads[by_row] > 0 && work.shared_loads[by_column] > 0 && operations_per_load <= 4;
  const std::int64_t words = std::max<std::int64_t>(work.carried_words, 1);
  constexpr std::int64_t for_the_driver = 1024;
  tiling how{.local_bytes = std::min<std::int64_t>(target.local_bytes, 40 << 10) - for_the_driver,
             .is_for_cpu = target.is_cpu};
  std::vector<tiling> found;
  const auto offer = [&](std::int64_t rows, std::int64_t columns, std::int64_t most_words, tiling::promise gain) {
    const std::int64_t items = rows * columns;
    if (items > 1 && (items * words > most_words || items > most_copies_of(kernel))) return;
    how.block = {1, rows, columns};
    how.gain = gain;
    found.push_back(how);
  };

  if (target.is_cpu) {
    how.workers = {1, 1, 16};
    const tiling::promise gain = target.vectorises_plain_code ? may_be_faster : likely_faster;
    for (std::int64_t rows = work.shared_loads[by_column] > 0 ? 4 : 1; found.empty(); rows /= 2)
      offer(rows, 1, 4, is_product && rows > 1 ? far_faster : gain);
    offer(found.front().block[row_dimension], 2, 8, may_be_faster);
  } else if (kernel.rank == 1) {
    how.workers = {1, 1, 128};
    offer(1, 1, 0, likely_faster);
    offer(1, 2, 32, may_be_faster);
    offer(1, 4, 32, may_be_faster);
  } else {
    how.workers = {1, 16, 16};
    const bool shares_lines = work.shared_loads[by_row] + work.shared_loads[by_column] > 0;
    const tiling::promise gain = shares_lines ? likely_faster : may_be_faster;
    if (is_product) offer(8, 8, 64, far_faster);
    if (operations_per_load <= 16) offer(4, 4, 64, is_product ? far_faster : gain);
    offer(2, 2, 64, gain);
    if (found.empty()) offer(1, 1, 0, gain);
  }
  return found;
}

}  // namespace yoke::ir
