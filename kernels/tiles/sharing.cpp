// Each worker runs a block of items in step, so what it loads for one row or column serves several. A staged loop runs
// twice: first in steps of whole depths, whose elements the group has fetched into local memory, and then as it was,
// for the passes that are left. So no worker reads an element that no item would.
//
// A worker's rows are neighbours. Its columns lie the workers' width apart, so that accesses to arrays coalesce, but in
// local memory they are side by side, where one wide load gets four.

#include <algorithm>
#include <iterator>

#include "passes/passes.hpp"
#include "tiles/item_block.hpp"
#include "tiles/kinds.hpp"
#include "tiles/staged_loops.hpp"

namespace yoke::ir {
namespace {

class tile_sharing {
 public:
  tile_sharing(const function& kernel, const tiling& how)
      : kernel_(kernel),
        shape_(kernel),
        how_(how),
        varies_(find_variation(kernel, shape_)),
        staged_(find_staged_loops(kernel, shape_, varies_, how)),
        run_(std::min<std::int64_t>(how.block[column_dimension], 4)),
        out_(kernel, how),
        block_(make_block()) {}

  function run() {
    half_ = out_.variable(out_.offset(0));
    for (id at = 0; at < kernel_.size(); ++at) {
      if (const auto staged = staged_.find(at); staged != staged_.end()) run_staged_passes(at, staged->second);
      at = block_.copy(at);
    }
    return remove_dead_code(out_.finish());
  }

 private:
  /// One of the elements of a staged load that this worker fetches in each step.
  struct fetch {
    id load;
    std::uint64_t array;
    std::int64_t pitch;
    id pass;       ///< Within the step.
    id place;      ///< Among that pass's elements.
    id is_needed;  ///< A step may have fewer elements than there are workers.
    id variable;
  };

  id worker_in(unsigned dimension) {
    if (how_.workers[row_dimension] == 1) return dimension == row_dimension ? out_.offset(0) : out_.worker();
    const std::int64_t width = how_.workers[column_dimension];
    return dimension == row_dimension ? out_.quotient(out_.worker(), width) : out_.remainder(out_.worker(), width);
  }

  /// A row or column of the tile. Beyond the box, the box's last stands in. That would scatter a CPU's lanes, so there
  /// the last tile moves back, and the columns that it then has in common with its neighbour are not its own.
  item_block::line line_at(unsigned dimension, id within) {
    const id start = out_.tile_start(dimension);
    if (how_.extent(dimension) == 1) return {out_.index_at(dimension, start)};
    const id extent = out_.of_box(tile_value::kind::extent, dimension);
    if (how_.is_for_cpu && dimension == column_dimension) {
      const id at = out_.apply(op::add, out_.apply(op::min, start, out_.plus(extent, -how_.extent(dimension))), within);
      return {out_.index_at(dimension, at), out_.apply(op::less_equal, start, at)};
    }
    const id at = out_.apply(op::add, start, within);
    const id nearest = out_.apply(op::min, at, out_.plus(extent, -1));
    return {out_.index_at(dimension, nearest), out_.apply(op::less, at, extent)};
  }

  id is_whole_in(unsigned dimension) {
    const id end = out_.plus(out_.tile_start(dimension), how_.extent(dimension));
    return out_.apply(op::less_equal, end, out_.of_box(tile_value::kind::extent, dimension));
  }

  item_block make_block() {
    std::vector<item_block::line> rows;
    std::vector<item_block::line> columns;
    rows.reserve(static_cast<std::size_t>(how_.block[row_dimension]));
    columns.reserve(static_cast<std::size_t>(how_.block[column_dimension]));
    for (std::int64_t k = 0; k < how_.block[row_dimension]; ++k)
      rows.push_back(line_at(row_dimension, place_of(by_row, k)));
    for (std::int64_t k = 0; k < how_.block[column_dimension]; ++k)
      columns.push_back(
          line_at(column_dimension, out_.plus(worker_in(column_dimension), k * how_.workers[column_dimension])));
    // Lanes that test for themselves whether they are inside would run one after another.
    id is_whole = none;
    if (how_.is_for_cpu) {
      const id has_all_rows = is_whole_in(row_dimension);
      is_whole = out_.apply(op::logical_and, has_all_rows, is_whole_in(column_dimension));
    }
    return {out_, kernel_, shape_, varies_, out_.index_at(0, out_.tile_start(0)), rows, columns, is_whole};
  }

  /// Where the element for the worker's row or column `k` lies among those of one pass.
  id place_of(variation differs, std::int64_t k) {
    if (differs == 0) return out_.offset(k);
    if (differs == by_row) return out_.plus(out_.times(worker_in(row_dimension), how_.block[row_dimension]), k);
    return out_.plus(out_.times(worker_in(column_dimension), run_),
                     k / run_ * run_ * how_.workers[column_dimension] + k % run_);
  }

  /// The reverse, as a column of the tile.
  id column_at(id place) {
    const std::int64_t width = how_.workers[column_dimension];
    const id runs_before = out_.times(out_.quotient(place, run_ * width), run_);
    const id k = out_.apply(op::add, runs_before, out_.remainder(place, run_));
    const id worker = out_.remainder(out_.quotient(place, run_), width);
    return out_.apply(op::add, worker, out_.times(k, width));
  }

  /// The workers take a load's elements in the order in which they lie in memory.
  std::vector<fetch> plan_fetches(const staged_loop& staged) {
    std::vector<fetch> fetches;
    for (const staged_load& load : staged.loads) {
      const scalar type = kernel_[load.at].type;
      const std::uint64_t array = out_.add_local_array(type, 2 * staged.depth * load.pitch());
      const std::int64_t count = staged.depth * load.width;
      const std::int64_t side_by_side = load.runs_along_loop ? staged.depth : load.width;
      for (std::int64_t first = 0; first < count; first += how_.all_workers()) {
        id pass = out_.plus(out_.remainder(out_.worker(), side_by_side), first % side_by_side);
        id place = out_.plus(out_.quotient(out_.worker(), side_by_side), first / side_by_side);
        if (!load.runs_along_loop) std::swap(pass, place);
        const id is_needed = count < how_.all_workers() ? out_.is_below(out_.worker(), count) : none;
        fetches.push_back(
            {load.at, array, load.pitch(), pass, place, is_needed, out_.variable(out_.constant(type, 0))});
      }
    }
    return fetches;
  }

  void where_needed(const fetch& element, support::function_ref<void()> body) {
    if (element.is_needed == none) return body();
    out_.if_holds(element.is_needed, body);
  }

  /// Computes a formula of the staged loop's again. `known` starts empty.
  id recompute(id at, id loop, id index, id count, std::map<id, id>& known) {
    if (at == none) return none;
    instruction in = kernel_[at];
    if (at < loop && varies_.of[at] == 0) return block_.items().front().renamed[at];
    if (in.code == op::index) return varies_.of[at] == 0 ? block_.items().front().indices[in.immediate] : index;
    if (in.code == op::get) return count;
    if (const auto found = known.find(at); found != known.end()) return found->second;
    if (in.code == op::load) in.c = none;
    for (id* operand : {&in.a, &in.b, &in.c}) *operand = recompute(*operand, loop, index, count, known);
    return known[at] = out_.add(in);
  }

  /// For the step that starts when the counter is `first`.
  void fetch_step(const std::vector<fetch>& fetches, id loop, const rising_loop& counting, id first) {
    for (const fetch& element : fetches) {
      where_needed(element, [&] {
        id index = none;
        if (varies_.of[element.load] == by_row) index = line_at(row_dimension, element.place).index;
        if (varies_.of[element.load] == by_column) index = line_at(column_dimension, column_at(element.place)).index;
        const id further = out_.times(out_.cast(out_.type_of(first), element.pass), counting.step);
        std::map<id, id> known;
        out_.set(element.variable, recompute(element.load, loop, index, out_.apply(op::add, first, further), known));
      });
    }
  }

  /// What the worker's rows or columns read in one pass. Or, for a load that all have in common, in `passes` from that
  /// one on.
  std::vector<id> read_staged(const fetch& staged, id pass, std::int64_t passes) {
    const variation differs = varies_.of[staged.load];
    const std::int64_t count = differs == 0 ? passes : how_.block[differs == by_row ? row_dimension : column_dimension];
    const std::int64_t length = run_length(kernel_[staged.load].type);
    std::vector<id> values;
    while (std::ssize(values) < count) {
      const id index = out_.apply(op::add, out_.times(pass, staged.pitch), place_of(differs, std::ssize(values)));
      if (count < length) {
        values.push_back(out_.load(staged.array, index));
      } else {
        std::ranges::copy(out_.load_run(staged.array, index), std::back_inserter(values));
      }
    }
    return values;
  }

  /// Copies of the loop's body, for the passes from number `first` of both halves of the local arrays.
  void unroll(id loop, const std::vector<fetch>& fetches, id first, std::int64_t passes) {
    std::map<id, std::vector<id>> read;
    for (std::int64_t k = 0; k < passes; ++k) {
      for (id at = loop + 1; at < shape_.end(loop); ++at) {
        const auto staged = std::ranges::find(fetches, at, &fetch::load);
        if (staged == fetches.end()) {
          if (at != shape_.test(loop) && at != shape_.middle(loop)) at = block_.copy(at);
          continue;
        }
        const variation differs = varies_.of[at];
        const std::int64_t at_once = differs == 0 ? std::min<std::int64_t>(passes, run_length(kernel_[at].type)) : 1;
        if (k % at_once == 0) read[at] = read_staged(*staged, out_.plus(first, k), at_once);
        block_.define(at, [&](const item_block::item& own) {
          if (differs == 0) return read[at][static_cast<std::size_t>(k % at_once)];
          return read[at][differs == by_row ? own.row : own.column];
        });
      }
    }
  }

  /// Passes are unrolled as far as the code stays within the cache for instructions.
  void copy_passes(id loop, const staged_loop& staged, const std::vector<fetch>& fetches, id first) {
    constexpr std::int64_t most_passes_at_once = 8;
    constexpr std::int64_t most_instructions = 1024;
    std::int64_t size = 0;
    for (id at = loop; at < shape_.end(loop); ++at) {
      const instruction& in = kernel_[at];
      const bool works = varies_.of[at] != 0 && in.code != op::get && in.code != op::set;
      const bool is_each_items = how_.extent(row_dimension) == 1 || varies_.of[at] >= (by_row | by_column);
      if (works && is_each_items) size += is_library_call(in.code) ? 32 : 1;
      if (in.code == op::clear) size += most_instructions;
    }
    std::int64_t unrolled = std::min(staged.depth, most_passes_at_once);
    while (unrolled > 1 && unrolled * size * std::ssize(block_.items()) > most_instructions) unrolled /= 2;
    const auto copy_from = [&](id pass) { unroll(loop, fetches, pass, unrolled); };
    if (unrolled == staged.depth) return copy_from(first);
    out_.count(out_.offset(0), out_.offset(staged.depth / unrolled), 1,
               [&](id turn) { copy_from(out_.apply(op::add, first, out_.times(turn, unrolled))); });
  }

  void run_staged_passes(id loop, const staged_loop& staged) {
    const std::vector<id>& renamed = block_.items().front().renamed;
    const rising_loop& counting = staged.counting;
    const id counter = renamed[counting.counter];
    const id bound = out_.copy_formula(kernel_, counting.bound, loop, renamed);
    const auto has_passes_left = [&](std::int64_t passes) {
      const id count = out_.get(counter);
      const id left = out_.cast(unsigned_of(out_.type_of(count)), out_.apply(op::subtract, bound, count));
      const id is_short = out_.is_below(left, (passes - 1) * counting.step + 1);
      const id goes_on = out_.apply(op::less, count, bound);
      return out_.apply(op::logical_and, goes_on, out_.apply(op::logical_not, is_short));
    };
    const std::vector<fetch> fetches = plan_fetches(staged);
    const auto fetch_ahead = [&](std::int64_t passes) {
      out_.if_holds(has_passes_left(passes + staged.depth),
                    [&] { fetch_step(fetches, loop, counting, out_.plus(out_.get(counter), passes * counting.step)); });
    };
    const auto step = [&] {
      const id first = out_.times(out_.get(half_), staged.depth);
      for (const fetch& element : fetches) {
        const id at =
            out_.apply(op::add, out_.times(out_.apply(op::add, first, element.pass), element.pitch), element.place);
        where_needed(element, [&] { out_.store(element.array, at, out_.get(element.variable)); });
      }
      out_.barrier();
      fetch_ahead(staged.depth);
      copy_passes(loop, staged, fetches, first);
    };
    fetch_ahead(0);
    out_.repeat([&] { return has_passes_left(staged.depth); }, step,
                [&] { out_.set(half_, out_.remainder(out_.plus(out_.get(half_), 1), 2)); });
  }

  const function& kernel_;
  const outline shape_;
  const tiling how_;
  const tile_variation varies_;
  const std::map<id, staged_loop> staged_;
  const std::int64_t run_;  ///< How many of a worker's columns are side by side in local memory.
  tile_builder out_;
  item_block block_;
  /// Which half of the local arrays the next step takes. It goes on from loop to loop, so a worker never stores into
  /// a half before a barrier has followed all reads of it.
  id half_ = none;
};

}  // namespace

function share_in_tiles(const function& kernel, const tiling& how) {
  return tile_sharing(keep_in_variables(kernel), how).run();
}

}  // namespace yoke::ir
