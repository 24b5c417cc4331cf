#include "calc/search/lookup.hpp"

namespace calc {
namespace {

bool is_modern(const expression& call) { return is_call_of(call, "XMATCH") || is_call_of(call, "XLOOKUP"); }

/// The argument that says how keys are compared, if it is plain.
std::optional<double> mode_of(const expression& call) {
  const std::size_t k = call.callee->last_range == 1 ? 2 : 4;
  if (k < call.arguments.size()) return plain_number(call.arguments[k]);
  return is_modern(call) ? 0 : 1;
}

}  // namespace

lookup_ways ways_of_lookup(const expression& call) {
  const std::optional<double> mode = mode_of(call);
  if (is_modern(call)) return {.seeks_nearest = mode != 0 && mode != 2};
  return {.scans = mode.value_or(0) == 0, .bisects = mode != 0};
}

criteria_rules rules_of_lookup(const expression& call, criteria_rules of_book) {
  using enum text_rules::patterns;
  const lookup_ways ways = ways_of_lookup(call);
  if (is_modern(call))
    return {mode_of(call).value_or(2) == 2 ? wildcards : none, true, true, true, false, ways.seeks_nearest};
  if (!ways.scans) return {none, true, true, true, false, true};
  of_book.are_sought = true;
  of_book.need_order = ways.bisects;
  return of_book;
}

cell_line::cell_line(tracer& within, const operand_set& operands)
    : shape(within.area_of(*operands.ranges[0])), tracer_(within), member_(*operands.members[0]) {
  const boolean fits = within.have_one_shape(operands);
  is_line = fits && (shape.height == 1 || shape.width == 1);
  length = select(is_line, shape.height * shape.width, 0);
  end_of_data = select(shape.width == 1, within.end_of_data(nullptr, operands, false).value_or(length), length);
}

value cell_line::at(const i64& position) const {
  const i64 inside = max(min(position, length - 1), 0);
  return tracer_.cell_in(member_, select(shape.width == 1, inside, 0), select(shape.width == 1, 0, inside));
}

lookup::lookup(call& c, bool seeks_empty)
    : sought_(is_joined(c.argument(0)) ? c.within().trace(operand_of_criterion(c.argument(0))) : c.checked(0)),
      keys_(c.within(), c.operands()[0]),
      table_(c.within().prepared().criteria.at(&c.argument(0))),
      index_(c.within().prepared().index_of(c.argument(1))),
      is_excel_(c.follows_excel()) {
  if (is_joined(c.argument(0))) c.pass_on(select(sought_.is_error(), sought_.tag, 0));
  if (seeks_empty || is_joined(c.argument(0))) return;
  if (!is_excel_) is_nowhere_ = sought_.is_empty();
  sought_.tag = select(sought_.is_empty(), 0, sought_.tag);
}

lookup::hits lookup::meeting(const criterion& test) const {
  hits found;
  const auto add = [&](const key_span& keys, const key_span& positions) {
    found.keys = {min(found.keys.low, keys.low), max(found.keys.high, keys.high)};
    found.positions = {min(found.positions.low, positions.low), max(found.positions.high, positions.high)};
  };
  if (index_ == nullptr || !index_->tree) {
    yoke::for_(0, min(keys_.length, keys_.end_of_data + 1), [&](const i64& position) {
      const i64 key = table_.key_of(keys_.at(position));
      yoke::if_(test.is_met_by_key(key), [&] { add({key, key}, {position, position}); });
    });
    return found;
  }
  const match_tree& tree = *index_->tree;
  const key_span places = index_->places_in(keys_.shape);
  const match_tree::test only{0, test};
  tree.search(
      {&only, 1}, places,
      [&](const i64& node) {
        const key_span under = tree.places_under(node);
        add(tree.keys_under(node, 0), {under.low - places.low, under.high - places.low});
      },
      [&](const i64& entry) {
        const i64 key = tree.key_of(entry, 0);
        const i64 position = tree.place_of(entry) - places.low;
        add({key, key}, {position, position});
      });
  return found;
}

i64 lookup::scan(const i64& side, const boolean& is_literal, const boolean& from_end) const {
  criterion test(table_, sought_, is_literal);
  yoke::if_(side != 0, [&] {
    const i64 key = select(sought_.is_empty(), 0, table_.key_of(sought_));
    const key_span kind = key_span::of_kind(key);
    const key_span found =
        meeting(criterion(table_, key_span{select(side < 0, kind.low, key), select(side < 0, key, kind.high)})).keys;
    const i64 nearest = select(found.low > found.high, key, select(side < 0, found.high, found.low));
    test = criterion(table_, key_span{nearest, nearest});
  });
  const key_span positions = meeting(test).positions;
  return select(is_nowhere_ || positions.high < 0, -1, select(from_end, positions.high, positions.low));
}

i64 lookup::after(const i64& position, const key_span& kind) const {
  if (index_ == nullptr || index_->next_of_kind.empty()) return position + 1;
  const i64 origin = index_->places_in(keys_.shape).low;
  const i64 place = origin + position + 1;
  const i64 entry = 3 * (place / range_index::block) + select(kind.low < 0, 0, select(kind.low < first_text, 1, 2));
  const boolean is_known = place % range_index::block == 0 && entry < std::ssize(index_->next_of_kind);
  return select(is_known, reading(index_->next_of_kind)[select(is_known, entry, 0)] - origin, position + 1);
}

// The probes are Excel's, so that keys out of order mostly give its results too.
i64 lookup::bisect(const boolean& falls) const {
  const i64 sought = table_.key_of(sought_);
  const key_span equal = is_excel_ ? key_span{sought, sought} : key_span::around(sought);
  const key_span kind = key_span::of_kind(sought);
  const boolean takes_first = is_excel_ ? falls : boolean(false);
  i64 low;
  i64 high = keys_.length - 1;
  i64 found = -1;
  boolean has_equal = false;
  yoke::while_([&] { return low <= high; },
               [&] {
                 const i64 middle = (low + high) >> 1;
                 const i64 last = min(high, max(middle, keys_.end_of_data));
                 i64 at = middle;
                 i64 key = empty;
                 yoke::while_([&] { return !kind.holds(key) && at <= last; },
                              [&] {
                                key = table_.key_of(keys_.at(at));
                                yoke::if_(!kind.holds(key), [&] { at = after(at, kind); });
                              });
                 const boolean is_before = kind.holds(key) && select(falls, key > equal.high, key < equal.low);
                 const boolean is_better = equal.holds(key) || (is_before && !has_equal);
                 const boolean goes_on = select(takes_first, is_before, is_better);
                 has_equal = has_equal || equal.holds(key);
                 found = select(is_better, at, found);
                 low = select(goes_on, at + 1, low);
                 high = select(goes_on, high, middle - 1);
               });
  return select(is_nowhere_, -1, found);
}

}  // namespace calc
