#pragma once

#include <map>
#include <optional>
#include <vector>

#include "passes/passes.hpp"

namespace yoke::simd {

/// A store whose vectors are worth aligning, by starting a row's main loop some items late.
struct aligned_store {
  std::size_t array = 0;
  ir::function index;  ///< As a formula.
  unsigned bytes = 0;
  std::int64_t shortest_row = 0;
  bool is_only_written = false;
};

/// How a kernel's items map onto vectors.
struct lane_plan {
  /// Columns in flight together: several registers' worth, to hide latency. 1 means scalar code.
  unsigned lanes = 1;
  /// The lanes of one register, and of the code that finishes a row.
  unsigned tail_lanes = 1;
  /// The last few items of a row run one by one, and not in a masked vector.
  bool scalar_tail = false;
  /// The width of a mask's lanes, which is that of most values that it selects.
  unsigned mask_bits = 32;
  /// Rows in flight together in `jammed`, and its lanes.
  unsigned rows = 1;
  unsigned jammed_lanes = 1;
  std::optional<ir::function> jammed{};
  /// Takes the kernel's place, if some of its loads are staged, its loops split, or its members spread over lanes.
  std::optional<ir::function> rewritten{};
  /// For scalar code: the lanes with which LLVM is to vectorise some loops. Such a request also lets it reorder
  /// floating-point sums, even those kept in memory, so these loops have no floating point.
  std::map<ir::id, unsigned> loop_lanes{};
  /// If set, the main loop runs these, and only the items between runs take the kernel itself.
  std::optional<ir::steady_runs> steady{};
  std::optional<aligned_store> aligned{};
  /// The main loop prefetches, and writes whole lines past the caches where the kernel reads nothing of the array.
  bool streams = false;
  /// If not 0, a box is run in strips of so many columns.
  std::int64_t strip_columns = 0;
  /// By array, if not empty: for a field of structs, its bytes from its alias set's first array.
  std::vector<std::optional<std::int64_t>> field_offsets{};
  /// If not empty, the code is only for boxes with just these columns.
  support::interval columns{};
  /// In about the time that LLVM takes over one operation. Longer code is cut into pieces: see long_code.hpp.
  std::size_t heaviest_block = 4000;
  /// The estimated instructions for an item, and the items that they take at once.
  double cost = 0;
  unsigned items_at_once = 1;
};

/// Where a plan departs from the estimates. No choice changes a result.
struct plan_choices {
  unsigned registers = 0;  ///< For each value, if not 0.
  unsigned rows = 0;       ///< In flight together, if not 0.
  bool is_scalar = false;
  bool ignores_runs = false;
  bool streams = false;
  bool ignores_strips = false;

  bool operator==(const plan_choices&) const = default;
};

/// Chooses for a legalized kernel, on a CPU with vector registers of `vector_bits`.
lane_plan plan_lanes(const ir::function& kernel, unsigned vector_bits, const plan_choices& choices = {});

/// Roughly, for a legalized kernel and any plan.
double seconds_to_compile(const ir::function& kernel);

/// The choices that are worth timing beside the `usual` plan of a kernel.
std::vector<plan_choices> rival_choices(const ir::function& kernel, const lane_plan& usual);

/// The first store that fills whole vectors at an index that is a formula. Only its `array` and `index` are set.
std::optional<aligned_store> store_to_align(const ir::function& kernel);

/// For each array, whether the kernel reads any array of its alias set.
std::vector<bool> read_arrays(const ir::function& kernel);

/// Whether an item may run twice, since it changes nothing that any item reads.
bool is_repeatable(const ir::function& kernel);

/// Makes the plan's lanes the workers of a kernel's teams.
void spread_over_lanes(lane_plan& plan, const ir::function& kernel);

/// Longer kernels are planned and optimised for the sake of their compile time.
inline constexpr ir::id longest_ordinary_kernel = 2000;

/// Of a cache.
inline constexpr unsigned bytes_in_a_line = 64;

/// The widest stride, in elements, at which a load still reads whole vectors and picks its lanes from them.
inline constexpr std::int64_t widest_shuffled_stride = 8;

}  // namespace yoke::simd
