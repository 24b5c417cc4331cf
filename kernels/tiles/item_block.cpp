#include "tiles/item_block.hpp"

namespace yoke::ir {
namespace {

id both_or_none(builder& out, id a, id b) {
  if (a == none || b == none) return a == none ? b : a;
  return out.apply(op::logical_and, a, b);
}

}  // namespace

item_block::item_block(tile_builder& out, const function& kernel, const outline& shape, const tile_variation& varies,
                       id plane, std::span<const line> rows, std::span<const line> columns, id is_whole)
    : out_(out), kernel_(kernel), shape_(shape), varies_(varies), columns_(columns.size()), is_whole_(is_whole) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      items_.push_back({row,
                        column,
                        {plane, rows[row].index, columns[column].index},
                        both_or_none(out, rows[row].is_inside, columns[column].is_inside),
                        std::vector<id>(kernel.size(), none)});
    }
  }
}

void item_block::define(id at, support::function_ref<id(const item&)> make) {
  const variation differs = varies_.of[at];
  for (item& own : items_) {
    const std::size_t row = (differs & by_row) != 0 ? own.row : 0;
    const item& alike = items_[row * columns_ + ((differs & by_column) != 0 ? own.column : 0)];
    own.renamed[at] = &alike == &own ? make(own) : alike.renamed[at];
  }
}

id item_block::copy_for(const item& own, id at) {
  const instruction& in = kernel_[at];
  return in.code == op::index ? own.indices[in.immediate] : out_.add(translated(in, own.renamed));
}

void item_block::copy_apart(item& own, id construct) {
  const auto copy_from = [&](id first) {
    for (id at = first; at <= shape_.end(construct); ++at) own.renamed[at] = copy_for(own, at);
  };
  if (kernel_[construct].code == op::if_begin && shape_.middle(construct) + 1 == shape_.end(construct)) {
    instruction branch = kernel_[construct];
    branch.a = both_or_none(out_, own.renamed[branch.a], own.is_inside);
    out_.add(branch);
    copy_from(construct + 1);
  } else if (own.is_inside == none) {
    copy_from(construct);
  } else {
    out_.if_holds(own.is_inside, [&] { copy_from(construct); });
  }
}

id item_block::access_if_inside(const item& own, id at) {
  instruction in = translated(kernel_[at], own.renamed);
  if (in.code == op::load) in.b = both_or_none(out_, in.b, own.is_inside);
  if (in.code == op::load || own.is_inside == none) return out_.add(in);
  const id result = out_.variable(out_.constant(in.type, 0));
  out_.if_holds(own.is_inside, [&] {
    const id made = out_.add(in);
    if (is_atomic(in.code)) out_.set(result, made);
  });
  return out_.get(result);
}

void item_block::copy_where_inside(id at) {
  if (is_whole_ == none) return define(at, [&](const item& own) { return access_if_inside(own, at); });
  const instruction& in = kernel_[at];
  // Until the end, each item's result is a variable.
  define(at, [&](const item& /*own*/) { return out_.variable(out_.constant(in.type, 0)); });
  const auto keep = [&](const item& own, id made) {
    if (has_result(in.code)) out_.set(own.renamed[at], made);
  };
  out_.add({.code = op::if_begin, .a = is_whole_});
  for (const item& own : items_) keep(own, copy_for(own, at));
  out_.add({op::else_begin});
  for (const item& own : items_) keep(own, access_if_inside(own, at));
  out_.add({op::if_end});
  define(at, [&](const item& own) { return out_.get(own.renamed[at]); });
}

id item_block::copy(id at) {
  if (varies_.is_apart[at]) {
    for (item& own : items_) copy_apart(own, at);
    return shape_.end(at);
  }
  if (is_access(kernel_[at].code) && varies_.of[at] == by_history) {
    copy_where_inside(at);
  } else {
    define(at, [&](const item& own) { return copy_for(own, at); });
  }
  return at;
}

}  // namespace yoke::ir
