#include "algorithms/tile_kernel.hpp"

#include <bit>

namespace yoke::runtime {
namespace {

using detail::operand;

static_assert(most_tile_columns <= item_cursor::longest_leap);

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

void tile_kernel::declare(launch_inputs& inputs) {
  items_.declare(inputs, job_.users.items);
  count_ = inputs.number(level_.count);
  whole_rows_ = inputs.number(level_.count / level_.columns);
  inputs.function(job_.values);
  inputs.shape(level_.rows, level_.is_in_order, has_long_rows(), job_.results.index());
  identities_.clear();
  for (const fold_operator& op : level_.operators) {
    inputs.shape(op.kind, op.identity[0].type);
    if (op.combine() == nullptr) continue;
    inputs.function(*op.combine());
    for (const operand& leaf : op.identity) identities_.push_back(inputs.constant(leaf));
  }
  if (const auto* const* store = std::get_if<const item_function*>(&job_.results)) return inputs.function(**store);
  for (const detail::memory& array : std::get<const tile_values*>(job_.results)->arrays()) inputs.array(array);
}

// Where a row of the box ends within a row of the tile, the members before that place and those after it take turns.
// That keeps neighbours on neighbouring elements, but pays only if it is rare or the items are brief.
bool tile_kernel::has_long_rows() const {
  return walks_rows() && !level_.is_in_order &&
         items_.row_length() >= std::int64_t{level_.columns} * (job_.values.is_brief() ? 1 : 4);
}

i64 tile_kernel::first_row(const i64& tile) const { return min(tile * level_.rows, i64(whole_rows_)); }

void tile_kernel::walk_neighbours(const i64& tile, const i64& column, visitor visit) const {
  const i64 start = (tile * level_.columns + column) * level_.rows;
  item_cursor own(items_, start);
  for_(0, level_.rows, [&](const i32& pass) {
    if_(start + pass >= i64(count_), [] { break_(); });
    visit(own.indices(walks_rows() ? i64(0) : i64(pass)), start + pass, pass);
    if (walks_rows()) own.step(1);
  });
}

i32 tile_kernel::rows_in(const i64& tile) const { return min(i64(whole_rows_) - first_row(tile), level_.rows); }
i32 tile_kernel::left_over() const { return i64(count_) - i64(whole_rows_) * level_.columns; }

// The code for a brief item is written twice, so that whole rows need no masks.
void tile_kernel::walk_column(const i64& tile, const i64& column, visitor visit) const {
  const i64 start = first_row(tile) * level_.columns;
  const i32 rows = rows_in(tile);
  const i32 member = column;
  const item_cursor top(items_, start);
  const auto take_row = [&](const item_cursor& front, const i32& pass) {
    const i64 offset = column + pass * i64(level_.columns);
    if (!walks_rows()) return visit(front.indices(offset), start + offset, pass);
    item_cursor own = front;
    own.leap(member);
    visit(own.indices(), start + offset, pass);
  };
  const auto take_rows = [&](const i32& passes) {
    // Declared under any condition on the member, it is evidently the same for all that run.
    item_cursor front = top;
    for_(0, level_.rows, [&](const i32& pass) {
      if_(pass >= passes, [] { break_(); });
      take_row(front, pass);
      if (walks_rows()) front.leap(level_.columns);
    });
  };
  if (job_.values.is_brief()) {
    take_rows(rows);
    if_(rows == 0 && member < left_over(), [&] { take_row(top, 0); });
  } else {
    if_(rows > 0 || member < left_over(), [&] { take_rows(max(rows, 1)); });
  }
}

// As above, a brief item has a second copy for the passes that lie within one row of the box.
void tile_kernel::walk_long_rows(const i64& tile, const i64& column, visitor visit) const {
  const i64 columns = level_.columns;
  const i64 start = first_row(tile) * columns;
  const i32 rows = rows_in(tile);
  const i32 members = select(rows > 0, level_.columns, left_over());
  item_cursor front(items_, start);
  i32 pass = 0;
  const auto take_run = [&] {
    const i32 run = min(front.left_in_row() >> std::countr_zero(static_cast<unsigned>(level_.columns)), rows - pass);
    const i64 first = start + pass * columns;
    for_(0, i64(run), [&](const i64& k) {
      const i64 offset = column + k * columns;
      visit(front.indices(offset), first + offset, pass + i32(k));
    });
    pass += run;
    front.step(run * columns);
  };
  const auto take_turns = [&] {
    item_cursor side = front;
    for_(0, 2, [&](const i32& /*turn*/) {
      const i32 from = max(-side.place_in_row(), 0);
      const i32 to = min(side.left_in_row(), members);
      if_(i32(column) >= from && i32(column) < to,
          [&] { visit(side.indices(column), start + pass * columns + column, pass); });
      if_(side.left_in_row() >= columns, [] { break_(); });
      side.enter_next_row();
    });
    ++pass;
    front.step(columns);
  };
  while_([&] { return pass < max(rows, 1); },
         [&] {
           if (!job_.values.is_brief()) return take_turns();
           if_(rows > 0 && front.left_in_row() >= columns, take_run).else_(take_turns);
         });
}

// A column with no values has the identity in row 0, and so loses a tie to column 0, which has one there.
std::vector<tile_kernel::candidate> tile_kernel::fold_column(const i64& tile, const i64& column) const {
  std::vector<candidate> all;
  all.reserve(operators_.size());
  for (const fold_operator& op : operators_)
    all.push_back({op.start(), op.has_positions() ? i32(0).handle() : operand{}});
  const auto visit = [&](const leaves& indices, const i64& position, const i32& row) {
    const leaves produced = job_.values(indices, position);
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
  };
  if (level_.is_in_order) {
    walk_neighbours(tile, column, visit);
  } else if (has_long_rows()) {
    walk_long_rows(tile, column, visit);
  } else {
    walk_column(tile, column, visit);
  }
  return all;
}

void tile_kernel::absorb(const fold_operator& op, candidate& best, const candidate& other) const {
  if (!op.has_positions()) return assign(best.value, op.combined(best.value, other.value));
  const auto order_of = [&](const candidate& own) {
    return level_.is_in_order ? std::pair(i32(own.column), i32(own.row)) : std::pair(i32(own.row), i32(own.column));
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

tile_kernel::candidate tile_kernel::fold_members(const fold_operator& op, const team_values& of_members) const {
  const auto of_member = [&](const i32& k) {
    const leaves kept = of_members[k];
    if (!op.has_positions()) return candidate{op.converted(kept)};
    return candidate{op.converted(kept), detail::record_variable(ir::scalar::i32, kept[1]), i32(k).handle()};
  };
  candidate even = of_member(0);
  if (level_.is_in_order) {
    for_(1, level_.columns, [&](const i32& k) { absorb(op, even, of_member(k)); });
    return even;
  }
  // Two chains, since each step waits for the one before.
  candidate odd = of_member(1);
  for_(2, level_.columns, 2, [&](const i32& k) {
    absorb(op, even, of_member(k));
    absorb(op, odd, of_member(k + 1));
  });
  absorb(op, even, odd);
  return even;
}

void tile_kernel::keep_result(const i64& tile, std::span<const team_values> of_members) const {
  leaves result;
  for (std::size_t k = 0; k < operators_.size(); ++k) {
    const candidate best = fold_members(operators_[k], of_members[k]);
    result.insert(result.end(), best.value.begin(), best.value.end());
    if (!operators_[k].has_positions()) continue;
    const i32 row(best.row);
    const i32 column(best.column);
    const i64 position = level_.is_in_order ? (tile * level_.columns + column) * level_.rows + row
                                            : (first_row(tile) + row) * level_.columns + column;
    result.push_back(position.handle());
  }
  if (const auto* const* store = std::get_if<const item_function*>(&job_.results)) {
    (**store)(result);
  } else {
    assign((*std::get<const tile_values*>(job_.results))[tile], result);
  }
}

void tile_kernel::trace(const i64& tile, detail::site where) {
  operators_.assign(level_.operators.begin(), level_.operators.end());
  for (auto next = identities_.begin(); fold_operator & op : operators_) {
    if (op.combine() == nullptr) continue;
    for (operand& leaf : op.identity) leaf = *next++;
  }
  detail::record_team({1, 1, level_.columns}, where);
  const team<1> members({1, 1, level_.columns});
  std::vector<team_values> shared;
  shared.reserve(operators_.size());
  for (const fold_operator& op : operators_) shared.emplace_back(member_types(op), level_.columns);
  members.each([&](const i64& column) {
    std::vector<candidate> own = fold_column(tile, column);
    for (std::size_t k = 0; k < own.size(); ++k) {
      own[k].value.push_back(own[k].row);
      assign(shared[k][column], own[k].value);
    }
  });
  members.each([&](const i64& member) { if_(member == 0, [&] { keep_result(tile, shared); }); });
}

}  // namespace yoke::runtime
