// A reduction is a fixed tree of folds. The values are laid out in short rows, and a tile is some rows. Each item folds
// one column of a tile in a register, so neighbouring items read neighbouring elements. The devices share the first
// level, in which the user's kernel makes the values. The host folds its results, 64 rows at a time.

#include <fmt/format.h>

#include <cmath>
#include <yoke/control.hpp>
#include <yoke/error.hpp>
#include <yoke/maths.hpp>

#include "algorithms/item_function.hpp"
#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"
#include "tasks.hpp"

namespace yoke::detail {
namespace {

using runtime::item_function;
using runtime::varying_number;

constexpr std::int32_t upper_rows = 64;
constexpr std::int64_t no_position = std::numeric_limits<std::int64_t>::max();

/// Few rows leave items for many devices, and many leave few results: at most 2^20 up to 2^47 values. Each number is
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
  std::int64_t columns;
  std::int32_t rows;

  [[nodiscard]] std::int64_t whole_rows() const { return count / columns; }
  [[nodiscard]] std::int64_t whole_tiles() const { return (whole_rows() + rows - 1) / rows; }
  [[nodiscard]] std::int64_t tiles() const { return whole_tiles() + (count % columns == 0 ? 0 : 1); }

  /// Inside a kernel: calls `visit(position, pass)` for one item's values, and returns the first position.
  template <class Visit>
  [[nodiscard]] i64 walk(const i64& tile, const i64& column, const i64& stride, const Visit& visit) const {
    const i64 all_rows = varying_number(whole_rows());
    const i64 first_row = min(tile * rows, all_rows);
    const i32 passes = select(tile < varying_number(whole_tiles()), min(all_rows - first_row, rows), 1);
    i64 start = first_row * stride + column;
    if_(start < varying_number(count), [&] {
      for_(0, rows, [&](const i32& pass) {
        if_(pass >= passes, [] { break_(); });
        visit(start + pass * stride, pass);
      });
    });
    return start;
  }
};

/// What a level's items leave for the next.
class partial_results {
 public:
  partial_results(const level& of, scalar type, bool has_positions)
      : count(of.tiles() * of.columns),
        type_(type),
        words_(new std::uint64_t[static_cast<std::size_t>(count) * (has_positions ? 2 : 1)]) {}

  /// Inside a kernel.
  [[nodiscard]] operand value(const i64& at) const {
    return record_element(record_array({words_.get(), count, ir::size_of(type_), type_}), at.handle(), {});
  }
  [[nodiscard]] auto& position(const i64& at) const { return view(positions(), count)[at]; }

  [[nodiscard]] folded only_one(bool has_positions) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, words_.get(), ir::size_of(type_));
    return {ir::wrap(type_, bits), has_positions ? *positions() : 0};
  }

  std::int64_t count;

 private:
  [[nodiscard]] std::int64_t* positions() const { return reinterpret_cast<std::int64_t*>(words_.get()) + count; }

  scalar type_;
  std::unique_ptr<std::uint64_t[]> words_;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it.
};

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
    } else if (has_positions_ && ir::is_float(type_)) {
      identity_ = ir::evaluate(op::cast, type_, scalar::f64, to_bits(std::numeric_limits<double>::quiet_NaN()));
    } else if (effect() != op::add) {
      identity_ = ir::identity_of(effect(), type_);
    }
  }

  [[nodiscard]] folded of_nothing() const { return {identity_, 0}; }

  [[nodiscard]] partial_results fold_values(std::int64_t count, runtime::function_ref<operand(const i64&)> produce,
                                            std::uintptr_t producer, const options& settings, site where) const {
    const level first{count, columns_, rows_per_tile(count)};
    partial_results results(first, type_, has_positions_);
    const auto body = [&](const i64& tile, const i64& column) {
      operand best = start();
      i32 best_pass;
      const i64 from = first.walk(tile, column, columns_, [&](const i64& position, const i32& pass) {
        const operand value = produce(position);
        if (!has_positions_) return record_assignment(best, combined(best, value));
        const boolean better = beats(value, best);
        record_assignment(best, record(op::select, type_, better.handle(), value, best));
        best_pass = select(better, pass, best_pass);
      });
      const i64 own = tile * columns_ + column;
      operand place = results.value(own);
      record_assignment(place, best);
      if (has_positions_)
        results.position(own) = select(from < varying_number(count), from + best_pass * columns_, no_position);
    };
    runtime::launch_tiles(first.tiles(), first.columns, count, producer + static_cast<std::uintptr_t>(first.rows), body,
                          settings, where);
    return results;
  }

  [[nodiscard]] folded fold_results(partial_results below, const options& settings, site where) const {
    const options on_host{.name = settings.name + (settings.name.empty() ? "" : ", ") + "last folds",
                          .devices = "host"};
    while (below.count > 1) {
      const level upper{below.count, below.count > upper_rows ? columns_ : 1, upper_rows};
      partial_results results(upper, type_, has_positions_);
      const auto body = [&](const i64& tile, const i64& column) { fold_column(upper, tile, column, below, results); };
      runtime::launch_tiles(upper.tiles(), upper.columns, below.count,
                            combine_ ? combine_->identity : static_cast<std::uintptr_t>(kind_), body, on_host, where);
      below = std::move(results);
    }
    return below.only_one(has_positions_);
  }

 private:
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

  void fold_column(const level& upper, const i64& tile, const i64& column, const partial_results& below,
                   const partial_results& results) const {
    const i64 columns = varying_number(upper.columns);
    operand best = start();
    i64 best_position = no_position;
    std::ignore = upper.walk(tile, column, columns, [&](const i64& at, const i32& /*pass*/) {
      const operand value = record_variable(type_, below.value(at));
      if (!has_positions_) return record_assignment(best, combined(best, value));
      const i64 position = below.position(at);
      const boolean better = beats(value, best) || (!beats(best, value) && position < best_position);
      record_assignment(best, record(op::select, type_, better.handle(), value, best));
      best_position = select(better, position, best_position);
    });
    const i64 own = tile * columns + column;
    operand place = results.value(own);
    record_assignment(place, best);
    if (has_positions_) results.position(own) = best_position;
  }

  fold_kind kind_;
  scalar type_;
  std::int64_t columns_;  ///< As many as four of the widest vector registers hold.
  bool has_positions_;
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
  return body({indices.data(), items.rank});
}

std::uint64_t quotient(std::uint64_t total, scalar type, std::int64_t count) {
  const ir::standard_float_mode mode;
  const std::uint64_t ratio =
      ir::evaluate(op::divide, scalar::f64, scalar::f64, ir::evaluate(op::cast, scalar::f64, type, total),
                   ir::evaluate(op::cast, scalar::f64, scalar::i64, static_cast<std::uint64_t>(count)));
  return type == scalar::f32 ? ir::evaluate(op::cast, type, scalar::f64, ratio) : ratio;
}

}  // namespace

folded reduce(const index_space& items, const fold& how, traced_function produce, const options& settings, site where) {
  runtime::launch whole = runtime::open_launch(items, settings, where);
  runtime::wait_for_events(settings.after);
  const std::int64_t count = whole.range.items();
  const reducer tree(how, whole.source);
  if (count == 0) {
    if (how.kind == fold_kind::mean || how.kind == fold_kind::argmin || how.kind == fold_kind::argmax) {
      throw usage_error(whole.source.prefix() +
                        " has an empty range, which has no mean, argmin or argmax.\nCheck for that case first.");
    }
    runtime::carry_out(whole, [] {});
    return tree.of_nothing();
  }

  const item_function body(produce, how.type, whole.source);
  body.refuse_out_of_bounds(whole);
  const auto value = [&](const i64& position) { return value_at(body, whole, position); };
  folded result = tree.fold_results(tree.fold_values(count, value, body.identity, settings, where), settings, where);
  if (items.rank == 1) result.index += items.first.back();
  if (how.kind == fold_kind::mean) result.bits = quotient(result.bits, how.type, count);
  return result;
}

}  // namespace yoke::detail
