#include "algorithms/fold_tree.hpp"

#include "hashing.hpp"
#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"

namespace yoke::runtime {
namespace {

using detail::operand;

boolean compare(ir::op code, operand a, operand b) { return boolean(detail::record(code, a.type, a, b)); }
boolean is_nan(operand x) { return ir::is_float(x.type) ? compare(ir::op::not_equal, x, x) : boolean(false); }

/// Any number beats a NaN.
boolean beats(const fold_operator& op, operand value, operand best) {
  const boolean beyond =
      op.effect() == ir::op::min ? compare(ir::op::less, value, best) : compare(ir::op::less, best, value);
  return beyond || (is_nan(best) && !is_nan(value));
}

void replace_if(const boolean& condition, operand& variable, operand value) {
  detail::record_assignment(variable,
                            detail::record(ir::op::select, variable.type, condition.handle(), value, variable));
}

/// What a member leaves for the team: its value, and for an argmin or argmax the row.
leaves member_types(const fold_operator& op) {
  leaves types = op.identity;
  if (op.has_positions()) types.push_back(detail::operand_of(std::int32_t{0}));
  return types;
}

}  // namespace

// Few rows leave items for many devices, and many leave few results: at most 2^15 up to 2^47 values. Each number is
// compiled apart, so there are only a few.
std::int32_t rows_per_tile(std::int64_t values) {
  constexpr std::array<std::int32_t, 8> by_size{1, 8, 64, 128, 1 << 12, 1 << 17, 1 << 22, 1 << 27};
  std::size_t size = 0;
  for (std::int64_t left = (values - 1) >> 12; left > 0 && size + 1 < by_size.size(); left >>= 5) ++size;
  return by_size[size];
}

fold_level::fold_level(std::span<const fold_operator> operators, std::int64_t count, std::int32_t rows, bool is_brief)
    : operators_(operators), count_(count), rows_(rows), is_brief_(is_brief) {
  for (const fold_operator& op : operators) {
    is_in_order_ = is_in_order_ || !op.commutes;
    for (const operand& leaf : op.identity) {
      if (ir::size_of(leaf.type) == 8) columns_ = most_tile_columns / 2;
    }
  }
}

std::int64_t fold_level::tiles() const {
  if (is_in_order_ || count_ == 0) return (count_ - 1) / tile_size() + 1;
  return whole_tiles() + (count_ % columns_ == 0 ? 0 : 1);
}

std::uint64_t fold_level::fold_directly(support::function_ref<std::uint64_t(std::int64_t)> value,
                                        std::int64_t tile) const {
  const fold_operator& op = operators_[0];
  const ir::standard_float_mode mode;
  const auto absorb_bits = [effect = op.effect(), type = op.identity[0].type](std::uint64_t& so_far,
                                                                              std::uint64_t more) {
    so_far = ir::evaluate(effect, type, type, so_far, more);
  };
  std::array<std::uint64_t, most_tile_columns> columns{};
  columns.fill(op.identity[0].payload);
  const std::int64_t whole = whole_rows() * columns_;
  const std::int64_t first = std::min(tile * tile_size(), whole);
  const std::int64_t last = first == whole ? count_ : std::min(first + tile_size(), whole);
  for (std::int64_t at = first; at < last; ++at)
    absorb_bits(columns[static_cast<std::size_t>(at & (columns_ - 1))], value(at));
  // An identity changes nothing.
  const auto used = static_cast<std::size_t>(std::min<std::int64_t>(last - first, columns_));
  for (std::size_t k = 2; k < used; ++k) absorb_bits(columns[k % 2], columns[k]);
  absorb_bits(columns[0], columns[1]);
  return columns[0];
}

leaves fold_level::result_types() const {
  leaves types;
  for (const fold_operator& op : operators_) {
    types.insert(types.end(), op.identity.begin(), op.identity.end());
    if (op.has_positions()) types.push_back(detail::operand_of(std::int64_t{0}));
  }
  return types;
}

i64 fold_level::first_row(const i64& tile) const { return min(tile * rows_, varying_number(whole_rows())); }

// Calls `visit(position, row in the tile)` for one member's values.
void fold_level::walk(const i64& tile, const i64& column,
                      support::function_ref<void(const i64&, const i32&)> visit) const {
  if (is_in_order_) {
    const i64 start = (tile * columns_ + column) * rows_;
    for_(0, rows_, [&](const i32& pass) {
      if_(start + pass >= varying_number(count_), [] { break_(); });
      visit(start + pass, pass);
    });
    return;
  }
  const i64 top = first_row(tile);
  const i64 start = top * columns_ + column;
  const auto down_the_column = [&](const i32& passes) {
    for_(0, rows_, [&](const i32& pass) {
      if_(pass >= passes, [] { break_(); });
      visit(start + pass * i64(columns_), pass);
    });
  };
  const i32 rows = min(varying_number(whole_rows()) - top, rows_);
  const boolean is_in_last_row = i32(column) < i32(varying_number(count_ % columns_));
  if (is_brief_) {
    down_the_column(rows);
    if_(rows == 0 && is_in_last_row, [&] { visit(start, 0); });
  } else {
    if_(rows > 0 || is_in_last_row, [&] { down_the_column(max(rows, 1)); });
  }
}

// A column with no values has the identity in row 0, and so loses a tie to column 0, which has one there.
std::vector<fold_level::candidate> fold_level::fold_column(producer produce, const i64& tile, const i64& column) const {
  std::vector<candidate> all;
  all.reserve(operators_.size());
  for (const fold_operator& op : operators_)
    all.push_back({op.start(), op.has_positions() ? i32(0).handle() : operand{}});
  walk(tile, column, [&](const i64& position, const i32& row) {
    const leaves produced = produce(position);
    std::span rest(produced);
    for (auto best = all.begin(); const fold_operator& op : operators_) {
      const leaves value = op.converted(rest);
      if (op.has_positions()) {
        const boolean better = beats(op, value[0], best->value[0]);
        replace_if(better, best->value[0], value[0]);
        replace_if(better, best->row, row.handle());
      } else {
        assign(best->value, op.combined(best->value, value));
      }
      rest = rest.subspan(value.size());
      ++best;
    }
  });
  return all;
}

void fold_level::absorb(const fold_operator& op, candidate& best, const candidate& other) const {
  if (!op.has_positions()) return assign(best.value, op.combined(best.value, other.value));
  const auto order_of = [&](const candidate& own) {
    return is_in_order_ ? std::pair(i32(own.column), i32(own.row)) : std::pair(i32(own.row), i32(own.column));
  };
  const auto [major, minor] = order_of(other);
  const auto [best_major, best_minor] = order_of(best);
  const boolean is_earlier = major < best_major || (major == best_major && minor < best_minor);
  const boolean better =
      beats(op, other.value[0], best.value[0]) || (!beats(op, best.value[0], other.value[0]) && is_earlier);
  replace_if(better, best.value[0], other.value[0]);
  replace_if(better, best.row, other.row);
  replace_if(better, best.column, other.column);
}

fold_level::candidate fold_level::fold_members(const fold_operator& op, const team_values& of_members) const {
  const auto of_member = [&](const i32& k) {
    const leaves kept = of_members[k];
    if (!op.has_positions()) return candidate{op.converted(kept)};
    return candidate{op.converted(kept), detail::record_variable(ir::scalar::i32, kept[1]), i32(k).handle()};
  };
  candidate even = of_member(0);
  if (is_in_order_) {
    for_(1, columns_, [&](const i32& k) { absorb(op, even, of_member(k)); });
    return even;
  }
  // Two chains, since each step waits for the one before.
  candidate odd = of_member(1);
  for_(2, columns_, 2, [&](const i32& k) {
    absorb(op, even, of_member(k));
    absorb(op, odd, of_member(k + 1));
  });
  absorb(op, even, odd);
  return even;
}

report fold_level::run(range tiles, const users_checks& users, std::uint64_t identity, producer produce,
                       support::function_ref<void(const i64&, const leaves&)> keep, const options& settings,
                       detail::site where) const {
  const auto fold_tile = [&](const team<1>& members, const i64& tile) {
    std::vector<team_values> shared;
    shared.reserve(operators_.size());
    for (const fold_operator& op : operators_) shared.emplace_back(member_types(op), columns_);
    members.each([&](const i64& column) {
      std::vector<candidate> own = fold_column(produce, tile, column);
      for (std::size_t k = 0; k < own.size(); ++k) {
        own[k].value.push_back(own[k].row);
        assign(shared[k][column], own[k].value);
      }
    });
    const auto fold_all = [&] {
      leaves result;
      for (std::size_t k = 0; k < shared.size(); ++k) {
        const candidate best = fold_members(operators_[k], shared[k]);
        result.insert(result.end(), best.value.begin(), best.value.end());
        if (!operators_[k].has_positions()) continue;
        const i32 row(best.row);
        const i32 column(best.column);
        const i64 position =
            is_in_order_ ? (tile * columns_ + column) * rows_ + row : (first_row(tile) + row) * columns_ + column;
        result.push_back(position.handle());
      }
      keep(tile, result);
    };
    members.each([&](const i64& member) { if_(member == 0, fold_all); });
  };
  for (const fold_operator& op : operators_) support::mix(identity, op.name(), rows_);
  return launch_tiles({tiles, columns_, users, identity}, fold_tile, settings, where);
}

}  // namespace yoke::runtime
