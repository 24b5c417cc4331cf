#include "tiles/staged_loops.hpp"

#include <algorithm>
#include <cstdlib>

#include "analysis/characteristics.hpp"
#include "analysis/index_steps.hpp"

namespace yoke::ir {
namespace {

/// Fewer passes would not pay for their barrier.
constexpr std::int64_t least_depth = 4;
/// A worker holds what it fetches for the next passes in registers, while it computes these.
constexpr std::int64_t most_fetched_words = 16;

class staging_planner {
 public:
  staging_planner(const function& kernel, const outline& shape, const tile_variation& varies, const tiling& how)
      : kernel_(kernel),
        shape_(shape),
        varies_(varies),
        how_(how),
        steps_(steps_in_loops(kernel, shape)),
        runs_(estimate_frequencies(kernel, shape)),
        room_(how.local_bytes) {}

  /// The last loops come first, so that inner ones get the room.
  std::map<id, staged_loop> run() {
    std::map<id, staged_loop> found;
    for (id loop = kernel_.size(); loop-- > 0;) {
      if (kernel_[loop].code != op::loop_begin || varies_.is_apart[loop]) continue;
      const std::optional<rising_loop> counting = as_rising_loop(kernel_, shape_, loop);
      if (!counting || (!found.empty() && shape_.contains(loop, found.begin()->first))) continue;
      staged_loop staged{.counting = *counting, .loads = stageable_in(loop, counting->counter)};
      fit(staged, loop);
      room_ -= bytes_of(staged);
      if (!staged.loads.empty()) found.emplace(loop, std::move(staged));
    }
    return found;
  }

 private:
  [[nodiscard]] std::vector<staged_load> stageable_in(id loop, id counter) const {
    std::vector<staged_load> loads;
    std::vector<bool> is_formula(shape_.middle(loop));
    std::vector<bool> changes(shape_.middle(loop));
    for (id at = 0; at < shape_.middle(loop); ++at) {
      const instruction& in = kernel_[at];
      const variation differs = varies_.of[at];
      const bool is_plain_load = in.code == op::load && in.b == none && differs != by_history;
      changes[at] = at > loop && in.code == op::get && in.a == counter;
      is_formula[at] = changes[at] || (at < loop && differs == 0 && has_result(in.code));
      if (is_formula[at] || !(is_pure(in.code) || is_plain_load)) continue;
      is_formula[at] = std::ranges::all_of(in.operands(), [&](id other) { return other == none || is_formula[other]; });
      changes[at] = std::ranges::any_of(in.operands(), [&](id other) { return other != none && changes[other]; });
      if (!is_plain_load || !is_formula[at] || !changes[at] || shape_.parent(at) != loop) continue;

      // A step that is not known is most often a matrix's row.
      constexpr std::int64_t sector = 32;
      const bool runs_along_loop = std::abs(steps_[in.a].value_or(sector)) * kernel_.array_of(at).stride < sector;
      if (differs == 0) loads.push_back({at, 1, true});
      if (differs == by_row) loads.push_back({at, how_.extent(row_dimension), runs_along_loop});
      // In a tile of one row, no other item wants the element. But staging turns scattered loads into runs.
      if (differs == by_column && (how_.extent(row_dimension) > 1 || runs_along_loop))
        loads.push_back({at, how_.extent(column_dimension), runs_along_loop});
    }
    return loads;
  }

  /// Each array has two halves, so that one barrier is enough for each step.
  [[nodiscard]] std::int64_t bytes_of(const staged_loop& staged) const {
    std::int64_t bytes = 0;
    for (const staged_load& load : staged.loads)
      bytes += 2 * staged.depth * load.pitch() * std::max(size_of(kernel_[load.at].type), 4U);
    return bytes;
  }

  [[nodiscard]] std::int64_t fetched_words(const staged_loop& staged) const {
    std::int64_t words = 0;
    for (const staged_load& load : staged.loads)
      words += ((staged.depth * load.width - 1) / how_.all_workers() + 1) * (size_of(kernel_[load.at].type) + 3) / 4;
    return words;
  }

  /// Chooses the depth, and drops the loads for which there is no room.
  void fit(staged_loop& staged, id loop) const {
    const id around = shape_.loop_of(loop);
    const bool is_fixed = kernel_.is_constant(staged.counting.bound);
    const double passes = runs_.of[loop] / (around == none ? 1 : runs_.of[around]);
    // A large block of items leaves fewer registers.
    const std::int64_t most_words =
        how_.block[row_dimension] * how_.block[column_dimension] >= 16 ? most_fetched_words / 2 : most_fetched_words;
    for (; !staged.loads.empty(); staged.loads.pop_back()) {
      for (staged.depth = how_.all_workers(); staged.depth >= least_depth; staged.depth /= 2) {
        const std::int64_t words = staged.depth > 2 * least_depth ? most_words : most_fetched_words;
        const bool is_short = is_fixed && static_cast<double>(2 * staged.depth) > passes;
        if (!is_short && bytes_of(staged) <= room_ && fetched_words(staged) <= words) return;
      }
    }
  }

  const function& kernel_;
  const outline& shape_;
  const tile_variation& varies_;
  const tiling& how_;
  const std::vector<index_step> steps_;
  const frequencies runs_;
  std::int64_t room_;
};

}  // namespace

std::map<id, staged_loop> find_staged_loops(const function& kernel, const outline& shape, const tile_variation& varies,
                                            const tiling& how) {
  if (how.is_for_cpu) return {};
  return staging_planner(kernel, shape, varies, how).run();
}

}  // namespace yoke::ir
