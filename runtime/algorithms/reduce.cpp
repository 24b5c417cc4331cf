// A reduction is a fixed tree of folds. The values are laid out in short rows, and a tile is some rows. An item is a
// team that folds one tile. Each member folds a column in a register, so neighbours read neighbouring elements, and the
// last member folds what they leave in the team's array, which on an OpenCL device is local memory. The devices share
// the first level, in which the user's kernel makes the values. The host folds the tiles' results in the same way.
//
// That takes values out of their order. For an operator that may not commute, a member's values are neighbours instead.

#include <cmath>
#include <yoke/choice.hpp>
#include <yoke/error.hpp>
#include <yoke/maths.hpp>

#include "algorithms/item_function.hpp"
#include "algorithms/steps.hpp"
#include "algorithms/users_operator.hpp"
#include "execution/tasks.hpp"
#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"
#include "ranks/ranks.hpp"

namespace yoke::detail {
namespace {

using runtime::item_function;
using runtime::varying_number;
using producer = support::function_ref<operand(const i64&)>;

constexpr std::int32_t upper_rows = 64;

/// Few rows leave items for many devices, and many leave few results: at most 2^15 up to 2^47 values. Each number is
/// compiled apart, so there are only a few.
std::int32_t rows_per_tile(std::int64_t values) {
  constexpr std::array<std::int32_t, 8> by_size{1, 8, 64, 128, 1 << 12, 1 << 17, 1 << 22, 1 << 27};
  std::size_t size = 0;
  for (std::int64_t left = (values - 1) >> 12; left > 0 && size + 1 < by_size.size(); left >>= 5) ++size;
  return by_size[size];
}

/// One level of the tree. The values that do not fill a row are a tile of their own.
struct level {
  std::int64_t count;
  std::int32_t columns;
  std::int32_t rows;
  bool is_in_order;

  [[nodiscard]] std::int64_t whole_rows() const { return count / columns; }
  [[nodiscard]] std::int64_t whole_tiles() const { return runtime::tiles_for(whole_rows(), rows); }
  [[nodiscard]] std::int64_t tiles() const {
    if (is_in_order) return runtime::tiles_for(count, std::int64_t{rows} * columns);
    return whole_tiles() + (count % columns == 0 ? 0 : 1);
  }

  /// Inside a kernel.
  [[nodiscard]] i64 first_row(const i64& tile) const { return min(tile * rows, varying_number(whole_rows())); }

  /// Inside a kernel: calls `visit(position, row in the tile)` for one member's values.
  template <class Visit>
  void walk(const i64& tile, const i64& column, const Visit& visit) const {
    if (is_in_order) {
      const i64 start = (tile * columns + column) * rows;
      for_(0, rows, [&](const i32& pass) {
        if_(start + pass >= varying_number(count), [] { break_(); });
        visit(start + pass, pass);
      });
      return;
    }
    const i64 top = first_row(tile);
    const i32 passes = select(tile < varying_number(whole_tiles()), min(varying_number(whole_rows()) - top, rows), 1);
    const i64 start = top * columns + column;
    if_(start < varying_number(count), [&] {
      for_(0, rows, [&](const i32& pass) {
        if_(pass >= passes, [] { break_(); });
        visit(start + pass * i64(columns), pass);
      });
    });
  }
};

/// A value for each tile of a level and, for argmin and argmax, its position among the level's values.
struct tile_results {
  tile_results(std::int64_t tiles, bool has_positions)
      : words(static_cast<std::size_t>(tiles)), positions(has_positions ? words.size() : 0) {}

  /// Inside a kernel.
  [[nodiscard]] operand value(scalar type, const i64& tile) {
    return record_element(record_array({words.data(), std::ssize(words), ir::size_of(type), type}), tile.handle(), {});
  }

  std::vector<std::uint64_t> words;
  std::vector<std::int64_t> positions;
};

bool adds_integers(fold_kind kind, scalar type) {
  return (kind == fold_kind::sum || kind == fold_kind::mean) && !ir::is_float(type);
}

/// What a tile is folded in. Narrow integers are added in 32 bits if a whole tile's sum fits, which is twice as fast.
scalar type_of_tiles(const fold& how, scalar of_values, std::int64_t count) {
  constexpr ir::wide columns = 64;
  if (!adds_integers(how.kind, how.type)) return how.type;
  const ir::wide most = (ir::highest_of(of_values) + 1) * columns * rows_per_tile(count);
  return most <= ir::highest_of(scalar::i32) ? scalar::i32 : how.type;
}

class reducer {
 public:
  reducer(const fold& how, const ir::origin& source)
      : kind_(how.kind),
        type_(how.type),
        columns_(ir::size_of(type_) == 8 ? 32 : 64),
        has_positions_(kind_ == fold_kind::argmin || kind_ == fold_kind::argmax) {
    const ir::standard_float_mode mode;
    if (kind_ == fold_kind::custom) {
      combine_.emplace(how.combine, type_, source);
      identity_ = ir::evaluate(op::cast, type_, how.identity.type, how.identity.payload);
      is_in_order_ = !runtime::examine_operator(*combine_, type_, identity_, source);
    } else if (has_positions_ && ir::is_float(type_)) {
      identity_ = ir::evaluate(op::cast, type_, scalar::f64, to_bits(std::numeric_limits<double>::quiet_NaN()));
    } else if (effect() != op::add) {
      identity_ = ir::identity_of(effect(), type_);
    }
  }

  [[nodiscard]] folded of_nothing() const { return {identity_, 0}; }

  /// `in_doubt` are the arrays that `produce` may leave.
  [[nodiscard]] folded fold_values(const ir::named_items& items, std::vector<memory> in_doubt, producer produce,
                                   std::uintptr_t identity, const options& settings, site where) const {
    if (combine_) in_doubt.insert(in_doubt.end(), combine_->arrays().begin(), combine_->arrays().end());
    const std::int64_t count = items.range.items();
    const level first{count, columns_, rows_per_tile(count), is_in_order_};
    return fold_level(first, {items, in_doubt}, produce, identity, settings, where);
  }

 private:
  /// Tiles lie in order, so a tie goes to the lowest position on every level.
  [[nodiscard]] folded fold_level(const level& at, const runtime::users_checks& users, producer produce,
                                  std::uintptr_t identity, const options& settings, site where) const {
    tile_results results(at.tiles(), has_positions_);
    const auto body = [&](const i64& tile, const i64& member) { fold_tile(at, produce, tile, member, results); };
    runtime::launch_tiles(at.tiles(), 1, users, identity + static_cast<std::uintptr_t>(at.rows), body, settings, where);
    if (adds_integers(kind_, type_)) return {total_of(results.words), 0};
    folded best{ir::wrap(type_, results.words[0]), 0};
    if (at.tiles() > 1) {
      // Every rank has all of these few results.
      const runtime::ranks::scoped_role by_each(runtime::ranks::role::repeated);
      const options on_host{.name = settings.name + (settings.name.empty() ? "" : ", ") + "tiles", .devices = "host"};
      const runtime::users_checks of_tiles{{{.last = {1, 1, at.tiles()}}},
                                           combine_ ? combine_->arrays() : std::span<const memory>()};
      best = fold_level(
          {at.tiles(), columns_, upper_rows, is_in_order_}, of_tiles,
          [&](const i64& tile) { return results.value(type_, tile); },
          combine_ ? combine_->identity : static_cast<std::uintptr_t>(kind_), on_host, where);
    }
    if (has_positions_) best.index = results.positions[static_cast<std::size_t>(best.index)];
    return best;
  }

  /// Of tiles of integers: the sum's low 64 bits or, for a mean, the whole sum as a double.
  [[nodiscard]] std::uint64_t total_of(const std::vector<std::uint64_t>& tiles) const {
    ir::wide total = 0;
    for (std::size_t k = 0; k < tiles.size(); ++k) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, reinterpret_cast<const std::byte*>(tiles.data()) + k * ir::size_of(type_), ir::size_of(type_));
      total += ir::number_of(type_, ir::wrap(type_, bits));
    }
    const ir::standard_float_mode mode;
    return kind_ == fold_kind::mean ? to_bits(static_cast<double>(total)) : static_cast<std::uint64_t>(total);
  }

  [[nodiscard]] op effect() const {
    if (kind_ == fold_kind::min || kind_ == fold_kind::argmin) return op::min;
    return kind_ == fold_kind::max || kind_ == fold_kind::argmax ? op::max : op::add;
  }

  [[nodiscard]] operand start() const { return record_variable(type_, {identity_, 0, type_}); }

  [[nodiscard]] operand combined(operand so_far, operand value) const {
    return combine_ ? (*combine_)(std::array{so_far, value}) : record(effect(), type_, so_far, value);
  }

  [[nodiscard]] boolean compare(op code, operand a, operand b) const { return boolean(record(code, type_, a, b)); }
  [[nodiscard]] boolean is_nan(operand x) const {
    return ir::is_float(type_) ? compare(op::not_equal, x, x) : boolean(false);
  }

  /// Any number beats a NaN.
  [[nodiscard]] boolean beats(operand value, operand best) const {
    const boolean beyond = effect() == op::min ? compare(op::less, value, best) : compare(op::less, best, value);
    return beyond || (is_nan(best) && !is_nan(value));
  }

  /// A variable and, if that is wanted, where in the tile its value is from.
  struct candidate {
    operand value;
    i32 row;
    i32 column;
  };

  void absorb(candidate& best, const candidate& other) const {
    if (!has_positions_) return record_assignment(best.value, combined(best.value, other.value));
    const boolean is_earlier = other.row < best.row || (other.row == best.row && other.column < best.column);
    const boolean better = beats(other.value, best.value) || (!beats(best.value, other.value) && is_earlier);
    record_assignment(best.value, record(op::select, type_, better.handle(), other.value, best.value));
    best.row = select(better, other.row, best.row);
    best.column = select(better, other.column, best.column);
  }

  /// A column with no values has the identity in row 0, and so loses a tie to column 0, which has one there.
  [[nodiscard]] candidate fold_column(const level& at, producer produce, const i64& tile, const i64& column) const {
    candidate best{start(), 0, column};
    at.walk(tile, column, [&](const i64& position, const i32& row) {
      const operand value = record_variable(type_, produce(position));
      if (!has_positions_) return record_assignment(best.value, combined(best.value, value));
      const boolean better = beats(value, best.value);
      record_assignment(best.value, record(op::select, type_, better.handle(), value, best.value));
      best.row = select(better, row, best.row);
    });
    return best;
  }

  void fold_tile(const level& at, producer produce, const i64& tile, const i64& member, tile_results& results) const {
    const auto members = static_cast<ir::id>(columns_);
    const array_handle values = ir::record_team_array(type_, members);
    const span<std::int32_t> rows(ir::record_team_array(scalar::i32, members));
    const auto store = [](operand place, operand value) { record_assignment(place, value); };
    const candidate own = fold_column(at, produce, tile, member);
    store(record_element(values, member.handle(), {}), own.value);
    if (has_positions_) rows[member] = own.row;

    const auto of_member = [&](const i32& k) {
      return candidate{record_variable(type_, record_element(values, k.handle(), {})), rows[k], k};
    };
    if_(member == columns_ - 1, [&] {
      candidate even = of_member(0);
      if (is_in_order_) {
        for_(1, columns_, [&](const i32& k) { absorb(even, of_member(k)); });
      } else {
        // Two chains, since each step waits for the one before.
        candidate odd = of_member(1);
        for_(2, columns_, 2, [&](const i32& k) {
          absorb(even, of_member(k));
          absorb(odd, of_member(k + 1));
        });
        absorb(even, odd);
      }
      store(results.value(type_, tile), even.value);
      if (has_positions_) view(results.positions)[tile] = (at.first_row(tile) + even.row) * columns_ + even.column;
    });
  }

  fold_kind kind_;
  scalar type_;
  std::int32_t columns_;  ///< As many as four of the widest vector registers hold.
  bool has_positions_;
  bool is_in_order_ = false;
  std::optional<item_function> combine_;
  std::uint64_t identity_ = 0;
};

operand value_at(const item_function& body, const runtime::launch& items, const i64& position) {
  std::array<operand, ir::dimensions> indices;
  i64 left = position;
  for (unsigned k = items.rank; k-- > 1;) {
    const std::int64_t extent = items.range.extent(ir::dimensions - items.rank + k);
    indices[k] = (left % extent).handle();
    left /= extent;
  }
  indices[0] = (left + items.range.first[ir::dimensions - items.rank]).handle();
  return body({indices.data(), items.rank}, position);
}

std::uint64_t quotient(std::uint64_t total, scalar type, std::int64_t count) {
  const ir::standard_float_mode mode;
  const std::uint64_t ratio =
      ir::evaluate(op::divide, scalar::f64, scalar::f64, ir::evaluate(op::cast, scalar::f64, type, total),
                   ir::evaluate(op::cast, scalar::f64, scalar::i64, static_cast<std::uint64_t>(count)));
  return type == scalar::f32 ? ir::evaluate(op::cast, type, scalar::f64, ratio) : ratio;
}

folded reduce_items(const index_space& items, const fold& how, traced_function produce, const options& settings,
                    site where) {
  runtime::launch whole = runtime::open_launch(items, settings, where);
  runtime::wait_for_events(settings.after);
  const std::int64_t count = whole.range.items();
  if (count == 0) {
    if (how.kind == fold_kind::mean || how.kind == fold_kind::argmin || how.kind == fold_kind::argmax) {
      throw usage_error(whole.source.prefix() +
                        " has an empty range, which has no mean, argmin or argmax.\nCheck for that case first.");
    }
    runtime::carry_out(whole, [] {});
    return reducer(how, whole.source).of_nothing();
  }

  const item_function body(produce, [&](scalar own) { return type_of_tiles(how, own, count); }, whole.source);
  const reducer tree({how.kind, body.type(), how.combine, how.identity}, whole.source);
  const auto value = [&](const i64& position) { return value_at(body, whole, position); };
  folded result =
      tree.fold_values({whole.range, whole.rank}, body.arrays_in_doubt(whole), value, body.identity, settings, where);
  if (items.rank == 1) result.index += items.first.back();
  if (how.kind == fold_kind::mean)
    result.bits = quotient(result.bits, ir::is_float(how.type) ? how.type : scalar::f64, count);
  return result;
}

}  // namespace

folded reduce(const index_space& items, const fold& how, traced_function produce, const options& settings, site where) {
  return runtime::ranks::telling_others([&] { return reduce_items(items, how, produce, settings, where); });
}

}  // namespace yoke::detail
