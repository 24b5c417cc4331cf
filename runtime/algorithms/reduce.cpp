// The levels of a reduction, and where each runs. The devices share the first, in which the user's kernel makes the
// values. The host folds the tiles' results, unless the total is to stay on a device. Of a few values it folds all.

#include <yoke/error.hpp>
#include <yoke/parallel_reduce.hpp>

#include "algorithms/fold_tiles.hpp"
#include "algorithms/host_fold.hpp"
#include "execution/host_run.hpp"
#include "execution/tasks.hpp"
#include "host/threads.hpp"
#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"
#include "ranks/ranks.hpp"

namespace yoke::detail {
namespace {

using runtime::fold_level;
using runtime::fold_operator;
using runtime::item_function;
using runtime::leaves;
using runtime::tile_values;

/// Whole tiles, and few enough values to stay in the cache.
std::int64_t values_per_slab(std::int64_t count) {
  return std::max(std::int64_t{runtime::rows_per_tile(count)} * runtime::most_tile_columns, std::int64_t{1} << 17);
}

/// What a tile is folded in. Narrow integers are added in 32 bits if a whole tile's sum fits, which is twice as fast.
scalar type_of_tiles(const fold_operator& op, std::size_t leaf, scalar of_values, std::int64_t count) {
  if (!op.adds_integers()) return op.identity[leaf].type;
  const ir::wide most = (ir::highest_of(of_values) + 1) * runtime::most_tile_columns * runtime::rows_per_tile(count);
  return most <= ir::highest_of(scalar::i32) ? scalar::i32 : op.identity[leaf].type;
}

std::uint64_t quotient(std::uint64_t total, scalar type, std::int64_t count) {
  const ir::standard_float_mode mode;
  const std::uint64_t ratio =
      ir::evaluate(op::divide, scalar::f64, scalar::f64, ir::evaluate(op::cast, scalar::f64, type, total),
                   ir::evaluate(op::cast, scalar::f64, scalar::i64, static_cast<std::uint64_t>(count)));
  return type == scalar::f32 ? ir::evaluate(op::cast, type, scalar::f64, ratio) : ratio;
}

class reducer {
 public:
  reducer(const index_space& items, const reduce_call& call, const options& settings, site where)
      : call_(call),
        settings_(settings),
        whole_(runtime::open_launch(items, settings, where)),
        count_(whole_.range.items()) {
    runtime::wait_for_events(settings.after);
    operators_.reserve(call.folds.size());
    for (const fold& how : call.folds) {
      const fold_operator& op = operators_.emplace_back(how, whole_.source);
      arrays_of_operators_.insert(arrays_of_operators_.end(), op.arrays().begin(), op.arrays().end());
      if (count_ > 0 || (op.kind != fold_kind::mean && !op.has_positions())) continue;
      throw usage_error(whole_.source.prefix() +
                        " has an empty range, which has no mean, argmin or argmax.\nCheck for that case first.");
    }
  }

  void run(std::span<folded> results) {
    if (count_ == 0 && call_.store == nullptr) {
      runtime::carry_out(whole_, [] {});
      for (auto next = results.begin(); const fold_operator& op : operators_) {
        for (const operand& leaf : op.identity) next++->bits = leaf.payload;
      }
      return;
    }
    item_function body(
        call_.produce,
        [&](std::size_t leaf, scalar own) {
          auto op = operators_.begin();
          for (; leaf >= op->identity.size(); ++op) leaf -= op->identity.size();
          return op->identity[leaf].type = type_of_tiles(*op, leaf, own, count_);
        },
        whole_.source, whole_.wanted.check);
    if (call_.fill != nullptr || !arrays_of_operators_.empty()) return fold_all(body, results);
    runtime::fold_with_batch(body, whole_, [&] { fold_all(body, results); });
  }

 private:
  void fold_all(const item_function& body, std::span<folded> results) {
    const fold_level first(operators_, count_, runtime::rows_per_tile(count_));
    if (first.rows == 1 && call_.store == nullptr && call_.fill == nullptr &&
        std::ranges::all_of(operators_, &fold_operator::is_plain))
      return fold_few_items(first, body, results);
    const bool stays_away = call_.store != nullptr && call_.fill == nullptr;
    const tile_values tiles(first.result_types(), first.tiles(),
                            stays_away ? tile_values::place::buffer : tile_values::place::host);
    const report done = call_.fill != nullptr ? fold_plain_values(first, body, tiles) : fold_items(first, body, tiles);
    if (call_.store == nullptr) return finish(tiles, results);
    // A whole sum may not fit the type of its tiles.
    if (operators_[0].adds_integers()) operators_[0].identity[0].type = call_.folds[0].type;
    store_total(tiles, beside(done));
  }

  [[nodiscard]] options for_tiles(std::string devices) const {
    return {.name = settings_.name + (settings_.name.empty() ? "" : ", ") + "tiles",
            .devices = std::move(devices),
            .allow_inexact = settings_.allow_inexact};
  }

  /// For a launch on the device that did all of another, and otherwise on the host. Ranks must agree on that.
  [[nodiscard]] options beside(const report& done) const {
    const bool is_one = done.shares.size() == 1 && runtime::ranks::thread_role() == runtime::ranks::role::alone;
    return for_tiles(is_one ? done.shares[0].device : "host");
  }

  /// For a function that reads the values from an array, in which the level's position 0 would have that index.
  [[nodiscard]] runtime::users_checks checks_of(std::int64_t values, std::int64_t first = 0) const {
    return {{{{0, 0, first}, {1, 1, first + values}}}, arrays_of_operators_};
  }

  report fold_items(const fold_level& first, const item_function& body, const tile_values& tiles) {
    std::vector<memory> in_doubt = arrays_of_operators_;
    const ir::named_items items =
        count_ == 0 ? ir::named_items{whole_.range, whole_.rank} : runtime::examine_items(body, whole_, in_doubt);
    return runtime::fold_tiles({first, body, {items, in_doubt}, &tiles}, {0, first.tiles()}, settings_,
                               whole_.source.where);
  }

  /// A team for one row would do little but wait for its first member. So the values are stored, as by any loop.
  void fold_few_items(const fold_level& first, const item_function& body, std::span<folded> results) {
    leaves types(results.size());
    for (auto next = types.begin(); const fold_operator& op : operators_)
      next = std::ranges::copy(op.identity, next).out;
    const tile_values values(types, count_);
    runtime::store_values(body, whole_, values);
    for (std::size_t at = 0; const fold_operator& op : operators_) {
      for (std::size_t leaf = 0; leaf < op.identity.size(); ++leaf, ++at)
        results[at] = concluded(op, runtime::fold_to_root(op, leaf, first, values.arrays()[at]));
    }
  }

  /// A leaf of a plain operator's result, from the root of its tree.
  [[nodiscard]] folded concluded(const fold_operator& op, folded root) const {
    if (whole_.rank == 1) root.index += whole_.range.first.back();
    if (op.kind == fold_kind::mean)
      root.bits = quotient(root.bits, op.adds_integers() ? scalar::f64 : op.identity[0].type, count_);
    return root;
  }

  /// The host's threads make a slab of values, and then fold its tiles.
  report fold_plain_values(const fold_level& first, const item_function& read, const tile_values& tiles) {
    const std::int64_t slab = values_per_slab(count_);
    const options on_host = for_tiles("host");
    const auto fold_slab = [&](std::int64_t start) {
      const std::int64_t end = std::min(start + slab, count_);
      devices::run_on_host_threads(end - start, 1, [&](std::int64_t from, std::int64_t to) {
        ir::for_each_box(whole_.range, start + from, start + to, [&](const ir::box& part) {
          call_.fill(call_.slab, {whole_.rank, part.first, part.last}, std::exchange(from, from + part.items()));
        });
      });
      const runtime::ranks::scoped_role by_each(runtime::ranks::role::repeated);
      runtime::fold_tiles({first, read, checks_of(slab, -start), &tiles},
                          {start / first.tile_size(), end == count_ ? first.tiles() : end / first.tile_size()}, on_host,
                          whole_.source.where);
    };
    runtime::launch slabs =
        runtime::open_launch(range(0, (count_ - 1) / slab + 1).space(), settings_, whole_.source.where);
    slabs.users_items = count_;
    return runtime::carry_out(slabs, [&] {
      runtime::ranks::run_on_each(slabs, [&] {
        runtime::run_in_parts(slabs, [&](std::int64_t from, std::int64_t to) {
          for (std::int64_t k = from; k < to; ++k) fold_slab(k * slab);
        });
      });
      if (!slabs.wanted.only_host())
        runtime::leave_out_accelerators(slabs.outcome, "a plain C++ lambda runs only on the host");
    });
  }

  /// Launches a level above the first, whose values are those leaves of the results below.
  void fold_results(const fold_level& level, const tile_values& below, std::size_t first_leaf,
                    decltype(runtime::fold_job::results) results, const options& there) const {
    const auto read = [&] {
      const leaves all = below[i64(record_index())];
      const std::span own = std::span(all).subspan(first_leaf, level.operators[0].identity.size());
      return leaves(own.begin(), own.end());
    };
    const item_function values(read, whole_.source);
    runtime::fold_tiles({level, values, checks_of(level.count), results}, {0, level.tiles()}, there,
                        whole_.source.where);
  }

  /// There is one operator, and it has no positions.
  void store_total(const tile_values& values, const options& there) const {
    const fold_level level(operators_, values.count(), runtime::upper_rows);
    if (level.tiles() > 1) {
      const tile_values tiles(level.result_types(), level.tiles(), tile_values::place::buffer);
      fold_results(level, values, 0, &tiles, there);
      return store_total(tiles, there);
    }
    const auto assign_total = [&] {
      leaves total = level.result_types();
      for (operand& leaf : total) leaf = record_parameter(leaf.type);
      call_.store(call_.target, total);
      return leaves();
    };
    const item_function store(assign_total, whole_.source);
    fold_results(level, values, 0, &store, there);
  }

  /// Gives the leaves of the total of those tiles, for an operator that is not plain.
  void fold_on_host(const fold_operator& op, const tile_values& values, std::size_t first_leaf,
                    std::span<folded> total) const {
    if (values.count() == 1) {
      for (std::size_t leaf = 0; leaf < total.size(); ++leaf) total[leaf].bits = values.bits(first_leaf + leaf, 0);
      return;
    }
    // Every rank has all of these few results.
    const runtime::ranks::scoped_role by_each(runtime::ranks::role::repeated);
    const fold_level level({&op, 1}, values.count(), runtime::upper_rows);
    const tile_values tiles(level.result_types(), level.tiles());
    fold_results(level, values, first_leaf, &tiles, for_tiles("host"));
    fold_on_host(op, tiles, 0, total);
  }

  void finish(const tile_values& values, std::span<folded> results) const {
    std::size_t leaf = 0;
    for (const fold_operator& op : operators_) {
      const std::span total = results.first(op.identity.size());
      if (!op.is_plain) fold_on_host(op, values, leaf, total);
      for (std::size_t k = 0; k < total.size() && op.is_plain; ++k) {
        const fold_level second({&op, 1}, values.count(), runtime::upper_rows);
        folded root = runtime::fold_to_root(op, k, second, values.arrays()[leaf + k]);
        // Tiles lie in order, so a tie goes to the lowest position.
        if (op.has_positions()) root.index = static_cast<std::int64_t>(values.bits(leaf + 1, root.index));
        total[k] = concluded(op, root);
      }
      leaf += total.size() + (op.has_positions() ? 1 : 0);
      results = results.subspan(total.size());
    }
  }

  const reduce_call& call_;
  const options& settings_;
  runtime::launch whole_;
  const std::int64_t count_;
  std::vector<fold_operator> operators_;
  std::vector<memory> arrays_of_operators_;
};

}  // namespace

std::size_t slab_size(const index_space& items, site where) {
  const std::int64_t count = runtime::checked_range(items, {"", where}).items();
  return static_cast<std::size_t>(std::min(count, values_per_slab(count)));
}

void reduce(const index_space& items, const reduce_call& call, std::span<folded> results, const options& settings,
            site where) {
  runtime::ranks::telling_others([&] { reducer(items, call, settings, where).run(results); });
}

}  // namespace yoke::detail
