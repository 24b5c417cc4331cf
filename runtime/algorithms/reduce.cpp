// The levels of a reduction, and where each runs. The devices share the first, in which the user's kernel makes the
// values. The host folds the tiles' results, unless the total is to stay on a device.

#include <yoke/error.hpp>
#include <yoke/parallel_reduce.hpp>

#include "algorithms/fold_tree.hpp"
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

constexpr std::int32_t upper_rows = 64;
/// A launch would take longer than folding this many results one by one.
constexpr std::int64_t few_tiles = 300;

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

leaves value_at(const item_function& body, const runtime::launch& items, const i64& position) {
  std::array<operand, ir::dimensions> indices;
  i64 left = position;
  for (unsigned k = items.rank; k-- > 0;) {
    const unsigned d = ir::dimensions - items.rank + k;
    indices[k] = ((k == 0 ? left : left % items.range.extent(d)) + items.range.first[d]).handle();
    if (k > 0) left /= items.range.extent(d);
  }
  return body({indices.data(), items.rank}, position);
}

std::uint64_t quotient(std::uint64_t total, scalar type, std::int64_t count) {
  const ir::standard_float_mode mode;
  const std::uint64_t ratio =
      ir::evaluate(op::divide, scalar::f64, scalar::f64, ir::evaluate(op::cast, scalar::f64, type, total),
                   ir::evaluate(op::cast, scalar::f64, scalar::i64, static_cast<std::uint64_t>(count)));
  return type == scalar::f32 ? ir::evaluate(op::cast, type, scalar::f64, ratio) : ratio;
}

/// Of tiles of integers: the sum's low 64 bits or, for a mean, the whole sum as a double.
std::uint64_t total_of(const fold_operator& op, const tile_values& values, std::size_t leaf, std::int64_t tiles) {
  ir::wide total = 0;
  for (std::int64_t k = 0; k < tiles; ++k) total += ir::number_of(op.identity[0].type, values.bits(leaf, k));
  const ir::standard_float_mode mode;
  return op.kind == fold_kind::mean ? to_bits(static_cast<double>(total)) : static_cast<std::uint64_t>(total);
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
    std::vector<fold_operator> of_tiles = operators_;
    const item_function body(
        call_.produce,
        [&](std::size_t leaf, scalar own) {
          auto op = of_tiles.begin();
          for (; leaf >= op->identity.size(); ++op) leaf -= op->identity.size();
          return op->identity[leaf].type = type_of_tiles(*op, leaf, own, count_);
        },
        whole_.source);
    const fold_level first(of_tiles, count_, runtime::rows_per_tile(count_), body.is_brief());
    const bool stays_away = call_.store != nullptr && call_.fill == nullptr;
    const tile_values tiles(first.result_types(), first.tiles(),
                            stays_away ? tile_values::place::buffer : tile_values::place::host);
    const report done = call_.fill != nullptr ? fold_plain_values(first, body, tiles) : fold_items(first, body, tiles);
    if (call_.store != nullptr) return store_total(tiles, first.tiles(), beside(done));
    finish(of_tiles, tiles, first.tiles(), results);
  }

 private:
  static auto keeping_in(const tile_values& tiles) {
    return [&tiles](const i64& tile, const leaves& result) { runtime::assign(tiles[tile], result); };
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

  [[nodiscard]] runtime::users_checks checks_of(std::int64_t values) const {
    return {{{.last = {1, 1, values}}}, arrays_of_operators_};
  }

  report fold_items(const fold_level& first, const item_function& body, const tile_values& tiles) {
    std::vector<memory> in_doubt = count_ == 0 ? std::vector<memory>() : body.arrays_in_doubt(whole_);
    in_doubt.insert(in_doubt.end(), arrays_of_operators_.begin(), arrays_of_operators_.end());
    const auto produce = [&](const i64& position) { return value_at(body, whole_, position); };
    return first.run({0, first.tiles()}, {{whole_.range, whole_.rank}, in_doubt}, body.identity, produce,
                     keeping_in(tiles), settings_, whole_.source.where);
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
      const auto produce = [&](const i64& position) {
        return read(std::array{(position - runtime::varying_number(start)).handle()});
      };
      const runtime::ranks::scoped_role by_each(runtime::ranks::role::repeated);
      first.run({start / first.tile_size(), end == count_ ? first.tiles() : end / first.tile_size()}, checks_of(slab),
                read.identity, produce, keeping_in(tiles), on_host, whole_.source.where);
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

  /// There is one operator, and it has no positions.
  void store_total(const tile_values& values, std::int64_t count, const options& there) const {
    const fold_level level(operators_, count, upper_rows);
    const auto run = [&](support::function_ref<void(const i64&, const leaves&)> keep) {
      level.run(
          {0, level.tiles()}, checks_of(count), 0, [&](const i64& at) { return values[at]; }, keep, there,
          whole_.source.where);
    };
    if (level.tiles() == 1)
      return run([&](const i64& /*tile*/, const leaves& total) { call_.store(call_.target, total); });
    const tile_values tiles(level.result_types(), level.tiles(), tile_values::place::buffer);
    run(keeping_in(tiles));
    store_total(tiles, level.tiles(), there);
  }

  void launch_on_host(const fold_level& level, const tile_values& values, std::size_t first_leaf, std::int64_t count,
                      const tile_values& tiles) const {
    // Every rank has all of these few results.
    const runtime::ranks::scoped_role by_each(runtime::ranks::role::repeated);
    const auto produce = [&](const i64& at) {
      leaves all = values[at];
      all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(first_leaf));
      return all;
    };
    level.run({0, level.tiles()}, checks_of(count), 0, produce, keeping_in(tiles), for_tiles("host"),
              whole_.source.where);
  }

  /// Gives the leaves of the total of those tiles. Tiles lie in order, so a tie goes to the lowest position on every
  /// level.
  void fold_on_host(const fold_operator& op, const tile_values& values, std::size_t first_leaf, std::int64_t count,
                    std::span<folded> total) const {
    if (count == 1) {
      for (std::size_t leaf = 0; leaf < total.size(); ++leaf) total[leaf].bits = values.bits(first_leaf + leaf, 0);
    } else {
      const fold_level level({&op, 1}, count, upper_rows);
      tile_values tiles(level.result_types(), level.tiles());
      if (count <= few_tiles && op.kind != fold_kind::custom && !op.has_positions()) {
        const auto value = [&](std::int64_t at) { return values.bits(first_leaf, at); };
        for (std::int64_t tile = 0; tile < level.tiles(); ++tile)
          tiles.set_bits(0, tile, level.fold_directly(value, tile));
      } else {
        launch_on_host(level, values, first_leaf, count, tiles);
      }
      fold_on_host(op, tiles, 0, level.tiles(), total);
    }
    if (op.has_positions()) total[0].index = static_cast<std::int64_t>(values.bits(first_leaf + 1, total[0].index));
  }

  void finish(std::span<const fold_operator> of_tiles, const tile_values& values, std::int64_t tiles,
              std::span<folded> results) const {
    std::size_t leaf = 0;
    for (const fold_operator& op : of_tiles) {
      const std::span total = results.first(op.identity.size());
      if (op.adds_integers()) {
        total[0].bits = total_of(op, values, leaf, tiles);
      } else {
        fold_on_host(op, values, leaf, tiles, total);
      }
      if (whole_.rank == 1) total[0].index += whole_.range.first.back();
      if (op.kind == fold_kind::mean)
        total[0].bits = quotient(total[0].bits, op.adds_integers() ? scalar::f64 : op.identity[0].type, count_);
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
