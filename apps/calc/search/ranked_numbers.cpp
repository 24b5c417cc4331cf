#include "calc/search/ranked_numbers.hpp"

namespace calc {
namespace {

f64 number_with_key(const i64& key) { return yoke::bit_cast<double>(flipped(key)); }

}  // namespace

ranked_numbers::ranked_numbers(call& c) : call_(c) {
  for (operand_set& operands : c.operands()) {
    list& next = lists_.emplace_back(list{std::move(operands)});
    const expression& member = *next.operands.members[0];
    const range_index* index = c.within().prepared().index_of(member);
    if (index == nullptr || !index->order) continue;
    next.order = &*index->order;
    next.places = index->places_in(c.within().area_of(member));
  }
  if (lists_.size() == 1 && lists_[0].order != nullptr) {
    const list& only = lists_[0];
    count = only.order->count_below(only.places, empty);
    if (!only.order->has_errors()) return;
    const i64 others = only.order->count_below(only.places, first_error);
    c.pass_on(select(others <= only.places.high - only.places.low, only.order->key_at(only.places, others), 0));
    return;
  }
  c.check_lists();
  c.for_each_number([&](const boolean& is_on, const f64& x) {
    count += select(is_on, 1, 0);
    least_ = min(least_, select(is_on, x, least_));
    most_ = max(most_, select(is_on, x, most_));
  });
}

std::pair<i64, i64> ranked_numbers::counts_up_to(const f64& x) const {
  i64 less;
  i64 at_most;
  for (const list& each : lists_) {
    if (each.order != nullptr) {
      const i64 key = min(flipped(yoke::bit_cast<cell>(x)), empty - 1);
      less += each.order->count_below(each.places, key);
      at_most += each.order->count_below(each.places, key + 1);
      continue;
    }
    call_.within().for_each_cell(each.operands, [&](const value& content) {
      less += select(content.is_number() && content.number < x, 1, 0);
      at_most += select(content.is_number() && content.number <= x, 1, 0);
    });
  }
  return {less, at_most};
}

std::pair<f64, f64> ranked_numbers::pair_at(const i64& k) const {
  if (lists_.size() == 1 && lists_[0].order != nullptr) {
    const auto number = [&](const i64& before) {
      return number_with_key(lists_[0].order->key_at(lists_[0].places, max(min(before, count - 1), 0)));
    };
    return {number(k), number(k + 1)};
  }
  // Each pass counts the numbers up to a cut, and closes in on the two.
  f64 low = least_;
  f64 high = most_;
  boolean is_between = false;
  yoke::while_([&] { return low < high && !is_between; },
               [&] {
                 const f64 middle = low / 2 + high / 2;
                 const f64 cut = select(middle >= low && middle < high, middle, low);
                 i64 last_up_to_cut = -1;
                 f64 below = low;
                 f64 above = high;
                 call_.for_each_number([&](const boolean& is_on, const f64& x) {
                   last_up_to_cut += select(is_on && x <= cut, 1, 0);
                   below = max(below, select(is_on && x <= cut, x, low));
                   above = min(above, select(is_on && x > cut, x, high));
                 });
                 is_between = last_up_to_cut == k;
                 low = select(is_between, below, select(last_up_to_cut < k, above, low));
                 high = select(is_between, above, select(last_up_to_cut > k, below, high));
               });
  return {low, high};
}

}  // namespace calc
