#pragma once

// The passes, in the order in which they run. Each returns a new function, which `to_string` can print.

#include <cstdint>
#include <optional>
#include <vector>

#include "interval.hpp"
#include "ir/function.hpp"
#include "trace/trace.hpp"

namespace yoke::ir {

/// Where an array lies in relation to the others.
struct array_layout {
  std::uint32_t stride = 0;
  std::uint32_t alias = 0;
  /// For a field of structs: its bytes from the field that is its alias set's first array, within one stride.
  std::uint32_t phase = 0;

  bool operator==(const array_layout&) const = default;
};

/// The facts about a launch, other than its constants, that code is compiled for.
struct launch_layout {
  unsigned rank = 1;
  bool compact = false;
  std::vector<array_layout> arrays;

  bool operator==(const launch_layout&) const = default;
};

/// Works out the layout of a launch. Arrays whose bytes overlap, directly or through others, form an alias set.
void find_layout(launch_layout& into, unsigned rank, const box& range, std::span<const detail::memory> arrays);

/// Makes conversions, loads and stores explicit, and keeps as variables only those that control flow assigns. The first
/// `layout.rank` parameters become indices. A constant whose slot is set in `changing` becomes an argument. Throws
/// usage_error for a value that is used outside its block.
function lower(const trace& recorded, const std::vector<bool>& changing, const launch_layout& layout,
               const origin& source);

/// Drops what no store and no control depends on.
function remove_dead_code(const function& kernel);

/// Gives a guard to each load that is used only under one side of select, logical_and or logical_or.
function guard_loads(const function& kernel);

/// Marks the arrays that are accumulators.
function find_accumulators(function kernel, const launch_layout& layout);

/// The four above: the function whose accesses are checked against a launch's arrays.
function to_function(const trace& recorded, const std::vector<bool>& changing, const launch_layout& layout,
                     const origin& source);

/// Guards the accesses that are `wanted`, by instruction: an item that would leave its array there ends instead, and
/// reports as faults.hpp describes. The result is what runs, also if none is wanted.
function guard_accesses(const function& kernel, const std::vector<bool>& wanted, bool has_long_faults);

/// Replaces library calls with their definitions. The interpreter runs the result.
function expand_maths(const function& kernel);

/// After expand_maths, for the code generators: no division by 0 or -1, no shift by the width or more, no conversion of
/// a float that is out of range, and no ordering of booleans is left.
function legalize(const function& kernel);

/// Respells the comparisons of floats from which a device's compiler might draw a wrong conclusion.
function respell_misread_comparisons(const function& kernel);

/// The three above, for code that runs one item in each thread. A guard that fails ends the thread at once, if it can.
function prepare_for_accelerator(const function& kernel);

/// How at most `most` workers, such as a group's work-items, divide a team's dimensions.
point workers_for(const function& kernel, std::int64_t most);

/// For the code generators: what one of a team's workers runs. It has `worker` and `barrier` in place of the loops over
/// members, and a per_member is an array of the worker's own. With one worker, it is an ordinary item's code.
function spread_members(const function& kernel, const point& workers);

/// For a GPU, which has only 32-bit integer units, after legalize: computes in 32 bits the numbers that are known to be
/// small, and the indices of small arrays.
function narrow_integers(const function& kernel);

// The rest are for the host, where a masked or scattered access costs many times a plain one.

/// Drops each load whose element an earlier load or store, in or around its block, still holds, and each store that is
/// overwritten before anything can read it.
function share_loads(const function& kernel);

/// Where both sides of a branch end by storing to one element, stores once after the branch.
function merge_stores(function kernel);

/// Writes out each nest of loops that makes the same few passes for every item.
function unroll_short_loops(const function& kernel);

/// expand_maths, legalize and the three above.
function prepare_for_host(const function& kernel);

/// The bytes of private arrays up to which loads are staged.
inline constexpr std::int64_t most_staged_bytes = std::int64_t{16} * 1024;

/// Those of the `wanted` loads that read the same elements, in an inner loop of fixed length, on every pass of an
/// outer.
std::vector<id> stageable_loads(const function& kernel, const std::vector<bool>& wanted);

/// Copies the elements of each such load into a private array on the first pass, and reads them from there.
function stage_loads(function kernel, std::vector<id> loads);

/// Makes several loops of each that carries more than `most_sums` vectors, if those are independent and share little
/// work. Each keeps the order of its operations. Empty if there is no such loop.
std::optional<function> split_loops(const function& kernel, unsigned most_sums);

/// One item does the work of `rows` consecutive rows, which share what does not depend on the row. Empty
/// if control flow depends on the row, or if no load in a loop would be shared.
std::optional<function> jam_rows(const function& kernel, unsigned rows);

// The next two are for a range with just these `columns`. They take one dimension off it: its planes become rows.

/// The new column is a row's number, and one item does the whole row. Empty if control flow depends on the column.
std::optional<function> jam_columns(const function& kernel, support::interval columns);

/// The new column is a row's number × the number of columns + the place in the row. It must not be negative.
function flatten_columns(const function& kernel, support::interval columns);

/// A result as a function of its own, whose last instruction it is. Empty if it depends on memory or a variable.
std::optional<function> formula_of(const function& kernel, id result);

/// A *run* is a stretch of a row in which no index wraps or is clamped, and no condition on the indices changes.
struct steady_runs {
  function kernel;  ///< For the items of one run.
  function length;  ///< The formula for the number of its items, which may be 0, or reach beyond the row.
};
/// In both, `index` of this dimension is the column at which the run starts.
inline constexpr unsigned run_start = dimensions;

/// For a legalized kernel. Empty unless runs make some access or branch even across lanes. What is known to wrap in
/// fewer than `shortest_period` items ends no run.
std::optional<steady_runs> find_steady_runs(const function& kernel, std::uint64_t shortest_period);

}  // namespace yoke::ir
