// Random kernels whose indices wrap round, have colours, or come from a flat position. They may race, so their
// regions are compared with what each item touches, and they are compiled only to code that keeps the items' order.

#include <random>
#include <set>

#include "fuzz/random_expressions.hpp"
#include "fuzz/trial.hpp"
#include "host/simd_code.hpp"

namespace yoke::fuzz {
namespace {

/// Makes a kernel that reads neighbours in a grid, and stores to the same grid or to another.
class stencil_maker {
 public:
  /// `with_windows`, some neighbours are read in a loop along the row.
  stencil_maker(std::uint64_t seed, bool with_windows) : random_(seed), with_windows_(with_windows) {
    for (std::int64_t& extent : extents_) extent = one_in(3) ? 2 << below(3) : 1 + below(11);
    if (!one_in(4)) extents_[0] = 1;
    if (with_windows) extents_[2] *= 8;
    margin_ = below(2);
    const std::int64_t cells = (extents_[0] + margin_) * (extents_[1] + margin_) * (extents_[2] + margin_);
    kernel_.arrays.assign(2, {scalar::i32, cells});
    kernel_.body = below(3) == 0 ? over_a_box() : over_flat_positions();
  }

  [[nodiscard]] const random_kernel& kernel() const { return kernel_; }

 private:
  using block = std::vector<statement>;
  using kind = statement::kind;

  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(count));
  }
  bool one_in(std::int64_t count) { return below(count) == 0; }

  [[nodiscard]] expression with(op code, const expression& a, const expression& b) const {
    return make(code, type_, {a, b});
  }
  [[nodiscard]] expression with(op code, const expression& a, std::int64_t b) const { return with(code, a, number(b)); }
  [[nodiscard]] expression choose(const expression& test, const expression& a, const expression& b) const {
    return make(op::select, type_, {test, a, b});
  }

  expression declare(block& into, const expression& start) {
    into.push_back({kind::declare, kernel_.variables, {make(op::cast, type_, {start})}});
    return {op::get, type_, kernel_.variables++};
  }

  block over_a_box() {
    kernel_.rank = ir::dimensions;
    kernel_.range.last = extents_;
    for (unsigned d = 0; d < ir::dimensions; ++d) place_[d] = {op::index, scalar::i64, d};
    return sweep();
  }

  /// An item takes one position, or a tile of them in two loops, as an item of a reduction does.
  block over_flat_positions() {
    const std::int64_t count = extents_[0] * extents_[1] * extents_[2];
    const std::int64_t members = one_in(2) ? 1 : 1 + below(4);
    const std::int64_t passes = members == 1 ? 1 : 1 + below(3);
    kernel_.range.last = {1, 1, (count - 1) / (members * passes) + 1};
    const expression member{op::get, scalar::i64, kernel_.variables++};
    const expression pass{op::get, scalar::i64, kernel_.variables++};
    const expression item{op::index, scalar::i64, ir::column_dimension};
    const expression row_in_tiles = with(op::add, with(op::multiply, item, passes), pass);
    const expression position = members == 1 ? item : with(op::add, with(op::multiply, row_in_tiles, members), member);

    const expression row = with(op::divide, position, extents_[2]);
    place_[2] = one_in(3) ? with(op::subtract, position, with(op::multiply, row, extents_[2]))
                          : with(op::remainder, position, extents_[2]);
    place_[1] = extents_[0] == 1 ? row : with(op::remainder, row, extents_[1]);
    place_[0] = one_in(2) ? with(op::divide, row, extents_[1]) : with(op::divide, position, extents_[1] * extents_[2]);
    if (members == 1) return sweep();
    const statement guarded{kind::branch, 0, {with(op::less, position, count)}, {sweep()}};
    const statement inner{kind::for_loop, pass.number, {number(0), number(passes), number(1)}, {{guarded}}};
    return {{kind::for_loop, member.number, {number(0), number(members), number(1)}, {{inner}}}};
  }

  /// One of the ways to write the coordinate `step` further on, in a ring of `n`. Statements that it needs go `into`.
  expression wrapped(block& into, const expression& at, std::int64_t step, std::int64_t n) {
    const std::int64_t ahead = (step % n + n) % n;
    const expression moved = with(op::add, at, ahead);
    const expression is_beyond = with(op::less_equal, number(n), moved);
    switch (below(8)) {
      case 0: return choose(is_beyond, with(op::subtract, moved, n), moved);
      case 1: return with(op::subtract, moved, with(op::multiply, is_beyond, n));
      case 2: return with(op::remainder, with(op::add, with(op::remainder, with(op::add, at, step), n), n), n);
      case 3: return with(op::bit_and, with(op::add, at, step), n - 1);
      case 4: return choose(with(op::equal, at, n - 1), number(0), with(op::add, at, 1));
      case 5: return choose(with(op::not_equal, at, 0), with(op::subtract, at, 1), number(n - 1));
      case 6: {
        expression result = declare(into, moved);
        into.push_back(
            {kind::branch, 0, {is_beyond}, {{{kind::assign, result.number, {with(op::subtract, result, n)}}}}});
        return result;
      }
      default: return with(op::remainder, moved, n);
    }
  }

  /// The item's own cell, or one that differs in `moves` coordinates at most.
  expression cell(block& into, std::int64_t moves) {
    std::array<expression, ir::dimensions> at = place_;
    for (; moves > 0; --moves) {
      const auto d = static_cast<std::size_t>(one_in(5) ? 0 : 1 + below(2));
      at[d] = wrapped(into, at[d], one_in(4) ? below(7) - 3 : 2 * below(2) - 1, extents_[d]);
    }
    expression sum = number(0);
    for (unsigned d = 0; d < ir::dimensions; ++d)
      sum = with(op::add, with(op::multiply, sum, extents_[d] + margin_), with(op::add, at[d], margin_));
    return sum;
  }

  /// Adds up the cells of a window round the item's own, which is clamped, cut off or wrapped at the ends of the row.
  expression window_sum(block& into, std::uint64_t source) {
    expression total = declare(into, number(0));
    const expression k{op::get, one_in(2) ? scalar::i32 : scalar::i64, kernel_.variables++};
    const std::int64_t n = extents_[2];
    const expression along = with(op::add, with(one_in(3) ? op::subtract : op::add, place_[2], k), below(5));
    const expression is_inside =
        make(op::logical_and, scalar::boolean, {with(op::less_equal, number(0), along), with(op::less, along, n)});
    block body;
    const std::array ways{with(op::min, with(op::max, along, 0), n - 1), choose(is_inside, along, number(0)),
                          wrapped(body, with(op::remainder, with(op::add, along, 4 * n), n), 1, n)};
    const expression at =
        with(op::add, with(op::multiply, place_[1], n + margin_), ways[static_cast<std::size_t>(below(3))]);
    body.push_back({kind::assign, total.number, {with(op::add, total, {op::load, scalar::i32, source, {at}})}});
    const std::int64_t first = -below(7);
    into.push_back({kind::for_loop,
                    k.number,
                    {number(first, k.type), number(first + 10 + below(3), k.type), number(1, k.type)},
                    {body}});
    return total;
  }

  expression is_of_the_colour() {
    const std::int64_t colours = one_in(5) ? 3 + below(2) : 2;
    const op joins = one_in(5) ? op::bit_xor : op::add;
    const expression sum = with(joins, with(joins, place_[0], place_[1]), place_[2]);
    const expression colour = one_in(2) ? with(op::remainder, sum, colours) : with(op::bit_and, sum, colours - 1);
    expression test = with(one_in(4) ? op::not_equal : op::equal, colour, below(colours));
    if (!one_in(4)) return test;
    const expression other =
        one_in(2) ? with(op::less, place_[1], below(6)) : with(op::equal, with(op::remainder, place_[2], 2), below(2));
    return make(one_in(2) ? op::logical_and : op::logical_or, scalar::boolean, {test, other});
  }

  block sweep() {
    const bool has_colours = one_in(2);
    const auto source = static_cast<std::uint64_t>(has_colours || one_in(4) ? 0 : 1);
    block body;
    expression sum = number(1);
    for (std::int64_t left = 1 + below(3); left > 0; --left)
      sum = with(op::add, sum, {op::load, scalar::i32, source, {cell(body, one_in(4) ? 2 : 1)}});
    if (with_windows_) sum = with(op::add, sum, window_sum(body, source));
    expression target = cell(body, one_in(4) ? 1 : 0);
    body.push_back({kind::store, 0, {std::move(target), sum}});
    if (!has_colours) return body;
    if (one_in(2)) return {{kind::branch, 0, {is_of_the_colour()}, {body}}};
    body.insert(body.begin(), {kind::branch, 0, {is_of_the_colour()}, {{{kind::finish}}}});
    return body;
  }

  std::mt19937_64 random_;
  bool with_windows_;
  scalar type_ = std::array{scalar::i64, scalar::i32, scalar::u32, scalar::u64}[random_() % 4];
  ir::point extents_{};
  std::int64_t margin_ = 0;
  std::array<expression, ir::dimensions> place_;
  random_kernel kernel_;
};

/// The addresses of elements.
struct touched {
  std::set<std::int64_t> reads;
  std::set<std::int64_t> writes;

  [[nodiscard]] bool disturbs(const touched& other) const {
    return std::ranges::any_of(writes, [&](auto at) { return other.reads.contains(at) || other.writes.contains(at); });
  }
};

/// Whether the regions miss nothing, and call nothing overwritten that is not.
bool are_sound(const ir::footprint& regions, const touched& made, const detail::memory& target) {
  const auto has = [&](ir::region ir::alias_footprint::* sets, std::int64_t at) {
    return std::ranges::any_of(regions, [&](const auto& alias) { return ir::covers(alias.*sets, {at, sizeof(int)}); });
  };
  for (std::int64_t k = 0; k < target.count; ++k) {
    const std::int64_t at = ir::address_of(target) + k * target.stride;
    if (!made.writes.contains(at) && has(&ir::alias_footprint::overwritten, at)) return false;
  }
  return std::ranges::all_of(made.reads, [&](auto at) { return has(&ir::alias_footprint::reads, at); }) &&
         std::ranges::all_of(made.writes, [&](auto at) { return has(&ir::alias_footprint::writes, at); });
}

/// A kernel of stencil_maker's, with its two grids.
struct traced_stencil {
  explicit traced_stencil(std::uint64_t seed, bool with_windows = false)
      : tree(stencil_maker(seed, with_windows).kernel()),
        cells(tree.arrays[0].count),
        both(testing::counting<int>(static_cast<std::size_t>(2 * cells + 1))),
        arrays{view(both.data(), cells).memory(), view(both.data() + cells + 1, cells).memory()},
        recorded(ir::record_trace([&] { trace(tree, arrays); })) {
    ir::launch_layout layout;
    ir::find_layout(layout, tree.rank, tree.range, recorded.arrays);
    kernel = ir::to_function(recorded, std::vector<bool>(recorded.values.size(), seed % 4 == 0), layout, {});
    for (const detail::memory& array : recorded.arrays)
      recorded.values.push_back(static_cast<std::uint64_t>(array.count));
  }

  const random_kernel tree;
  const std::int64_t cells;
  std::vector<int> both;
  const std::array<detail::memory, 2> arrays;
  ir::trace recorded;
  ir::function kernel;
};

TEST(random_stencils, steady_runs_end_before_an_index_wraps) {
  std::size_t with_runs = 0;
  for (const std::uint64_t seed : seeds(40)) {
    const traced_stencil made(seed, seed % 3 != 0);
    const ir::function legal = ir::prepare_for_host(made.kernel);
    const simd::lane_plan plan{.steady = ir::find_steady_runs(legal, 1)};
    if (!plan.steady) continue;
    ++with_runs;
    const traced_stencil expected(seed, seed % 3 != 0);
    const std::int64_t items = made.tree.range.items();
    run_directly(expected.tree, expected.arrays, 0, items);
    const devices::simd_code code("", legal, plan, simd::this_cpu(), {});
    code.run_box({made.recorded.values, made.recorded.arrays}, made.tree.range,
                 [](const auto&, const auto&) { FAIL(); });
    ASSERT_EQ(made.both, expected.both) << "seed " << seed << "\n" << ir::to_string(legal);
  }
  EXPECT_GE(with_runs, seeds(40).size() / 3);
}

TEST(random_stencils, regions_miss_no_access_and_no_conflict) {
  const std::vector<std::uint64_t> tried = seeds(600);
  std::size_t split_by_colour = 0;
  for (const std::uint64_t seed : tried) {
    const traced_stencil stencil(seed);
    const auto& [tree, cells, both, arrays, recorded, kernel] = stencil;
    const std::int64_t items = tree.range.items();
    std::mt19937_64 random(seed);
    std::array<std::int64_t, 4> cuts{0, 0, 0, items};
    for (const std::size_t k : {1U, 2U}) cuts[k] = static_cast<std::int64_t>(random() >> 1) % items;
    std::ranges::sort(cuts);
    std::array<ir::footprint, 3> regions;
    std::array<touched, 3> made;
    for (std::size_t k = 0; k < regions.size(); ++k) {
      regions[k] = ir::find_footprint(kernel, ir::outline(kernel), {recorded.values, recorded.arrays}, tree.range,
                                      cuts[k], cuts[k + 1]);
      for (const touch& one : run_directly(tree, arrays, cuts[k], cuts[k + 1]))
        (one.writes ? made[k].writes : made[k].reads).insert(one.address);
      ASSERT_TRUE(are_sound(regions[k], made[k], arrays[0])) << "seed " << seed << "\n" << ir::to_string(kernel);
      for (std::size_t before = 0; before < k; ++before) {
        if (ir::find_conflict(std::array{&regions[before], &regions[k]})) continue;
        ASSERT_FALSE(made[k].disturbs(made[before]) || made[before].disturbs(made[k])) << "seed " << seed << "\n"
                                                                                       << ir::to_string(kernel);
        for (std::size_t alias = 0; alias < regions[k].size(); ++alias)
          split_by_colour += ir::may_overlap(regions[k][alias].writes, regions[before][alias].reads) ? 1U : 0U;
      }
    }
  }
  EXPECT_GE(split_by_colour, tried.size() / 200);
}

}  // namespace
}  // namespace yoke::fuzz
