#include "calc/search/indexer.hpp"

#include <numeric>

#include "calc/functions/databases.hpp"
#include "calc/search/lookup.hpp"

namespace calc {
namespace {

/// An index costs about as much as this many walks.
constexpr std::int64_t least_searches = 24;
/// Of the indexes that are kept for other groups.
constexpr std::int64_t most_index_bytes = 256 << 20;
/// Of a range that is wider than its sheet.
constexpr std::int64_t most_empty_places = 1 << 20;

criteria_rules rules_for(const book& within, const expression& call) {
  const criteria_rules rules{within.rules.criteria, within.rules.matches_whole_cells, within.follows_excel, false,
                             within.follows_excel && is_call_of(call, record_test)};
  return call.callee->takes == reads::searches ? rules_of_lookup(call, rules) : rules;
}

/// How far below `first` a range lies, if that is so for both its ends in all rows.
std::optional<std::int64_t> shift_from(const expression& first, const expression& range) {
  if (&range == &first) return 0;
  const row_rule shift = range.target.from - first.target.from;
  const bool is_alike = !first.is_window() && !range.is_window() && range.target.width == first.target.width &&
                        shift.slope == 0 && shift == range.target.to - first.target.to;
  return is_alike ? std::optional(shift.offset) : std::nullopt;
}

std::vector<std::int32_t> next_of_each_kind(std::span<const std::int64_t> keys) {
  std::vector<std::int32_t> table(3 * (keys.size() / range_index::block + 1), INT32_MAX);
  std::array next{INT32_MAX, INT32_MAX, INT32_MAX};
  for (std::size_t place = keys.size(); place-- > 0;) {
    if (keys[place] != empty && !is_error(keys[place]))
      next[is_number(keys[place]) ? 0 : is_text(keys[place]) ? 2 : 1] = static_cast<std::int32_t>(place);
    if (place % range_index::block == 0) std::ranges::copy(next, &table[3 * (place / range_index::block)]);
  }
  return table;
}

}  // namespace

/// Designs the index for some operands, and makes it.
class indexer::builder {
 public:
  builder(indexer& owner, const expression& call, const operand_set& operands, const group& subject,
          preparations& prepared)
      : owner_(owner),
        call_(call),
        operands_(operands),
        rows_(subject.rows),
        title_(owner.book_.describe(subject)),
        prepared_(prepared),
        first_(*operands.members[0]),
        moves_(first_.is_window() || !first_.target.is_fixed()),
        keyed_(operands.members.begin(),
               operands.members.begin() + std::max<std::ptrdiff_t>(std::ssize(operands.criteria), 1)) {}

  void provide() {
    if (!is_worthwhile()) return;
    choose_axes();
    const row_span needed = with_data(first_.target.reach(rows_));
    shared_index& known = owner_.known_[signature(needed)];
    if (!known.index || known.index->rows.first > needed.first || known.index->rows.last < needed.last) {
      known.searches += searches();
      const bool was_wanted = std::exchange(known.was_wanted, true);
      if ((known.searches < least_searches && call_.callee->takes != reads::ranked) || !is_known(needed)) return;
      // Where gaps cut a column into many groups, one index of all its rows serves them.
      row_span all = with_data({0, 2 * most_rows});
      for (const expression* range : keyed_) all.first = std::max(all.first, -shift_of(*range));
      if (takes_summaries_ && operands_.has_taken())
        all.first = std::max(all.first, -shift_of(*operands_.members.back()));
      all.last = std::max(all.last, needed.last);
      known.index = build(moves_ && was_wanted && is_known(all) ? all : needed);
      known.searches = 0;
    }
    prepared_.indexes[&first_] = {known.index, axis_of_criterion_};
  }

 private:
  struct axis {
    const expression* range;
    const criteria_table* table;  ///< Null for ranks.
    bool has_equations;
  };

  [[nodiscard]] std::int64_t shift_of(const expression& range) const { return shift_from(first_, range).value_or(0); }

  [[nodiscard]] bool is_worthwhile() const {
    const auto is_alike = [&](const expression* range) {
      return range->is == expression::form::range && shift_from(first_, *range);
    };
    const reference& shape = first_.target;
    if (!std::ranges::all_of(keyed_, is_alike) || (first_.is_window() && shape.width > 1)) return false;
    const std::int64_t height = std::min(longest_span(shape, rows_), with_data(shape.reach(rows_)).size());
    if (height * (moves_ ? 1 : shape.width) <= short_range) return false;
    if (call_.callee->takes != reads::searches) return call_.callee->folds == nullptr || !is_anchored(operands_);
    const auto has_gaps = [&](const column& each) { return each.kinds_in(shape.reach(rows_)) != 0; };
    return (shape.width == 1 || is_one_row(shape)) &&
           (ways_of_lookup(call_).scans || std::ranges::any_of(columns_in(owner_.book_, shape), has_gaps));
  }

  /// Those rows of the first range, down to one in which all the ranges are empty.
  [[nodiscard]] row_span with_data(row_span rows) const {
    const reference& shape = first_.target;
    const std::int64_t lowest_top = std::min(shape.from.at(rows_.last - 1), shape.to.at(rows_.last - 1));
    std::int64_t end = rows.first;
    for (const expression* range : operands_.ranges) {
      const std::int64_t shift = shift_from(first_, *range).value_or(range->target.reach(rows_).first - lowest_top);
      end = std::max(end, data_height(owner_.book_, range->target) - shift);
    }
    return {rows.first, std::min(rows.last, end + 1)};
  }

  /// How many times the call searches.
  [[nodiscard]] std::int64_t searches() const {
    std::int64_t times = is_invariant(call_) ? 1 : rows_.size();
    if (const std::vector<const expression*> given = ranges_in(call_); !given.empty())
      times *= std::min(longest_span(given[0]->target, rows_) * given[0]->target.width, least_searches);
    return times;
  }

  /// A criterion that is the same in many rows needs no axis: the places that fail it are left out.
  void choose_axes() {
    if (operands_.criteria.empty()) axes_.push_back({&first_, nullptr, false});
    axis_of_criterion_.resize(operands_.criteria.size());
    for (const bool equations : {false, true}) {
      for (std::size_t k = 0; k < operands_.criteria.size(); ++k) {
        const expression& given = *operands_.criteria[k];
        const criteria_table& table = prepared_.criteria.at(&given);
        const bool is_lookup = call_.callee->takes == reads::searches;
        const bool is_filter = !is_lookup && is_invariant(given) && owner_.is_settled(given, rows_) &&
                               (rows_.size() >= least_searches || !given.is_reference());
        if (is_filter || equations != (is_lookup ? !ways_of_lookup(call_).seeks_nearest : table.are_equations()))
          continue;
        // Bounds from both sides share an axis.
        const auto same = std::ranges::find_if(axes_, [&](const axis& other) {
          return other.range->target == keyed_[k]->target && other.table->kind_of_keys() == table.kind_of_keys();
        });
        axis_of_criterion_[k] = same - axes_.begin();
        if (same == axes_.end()) axes_.push_back({keyed_[k], &table, equations});
      }
    }
    std::ranges::reverse(axes_);
    for (std::optional<std::size_t>& each : axis_of_criterion_) {
      if (each) each = axes_.size() - 1 - *each;
    }
    const expression& last = *operands_.members.back();
    takes_summaries_ = call_.callee->folds != nullptr && shift_from(first_, last) && owner_.is_settled(last, rows_);
  }

  /// A tree would take √n steps for that.
  [[nodiscard]] bool counts_by_order() const {
    return call_.callee->takes == reads::matches && moves_ && operands_.members.size() == 1 && axes_.size() == 1 &&
           !axes_[0].has_equations && !axes_[0].table->has_patterns();
  }

  [[nodiscard]] std::vector<std::int64_t> signature(row_span needed) const {
    const lookup_ways ways = call_.callee->takes == reads::searches ? ways_of_lookup(call_) : lookup_ways();
    std::vector<std::int64_t> words{static_cast<std::int64_t>(call_.callee->takes),
                                    moves_ ? -1 : needed.first,
                                    moves_ ? -1 : needed.last,
                                    (ways.scans ? 1 : 0) + (ways.bisects ? 2 : 0) + (counts_by_order() ? 4 : 0),
                                    takes_summaries_ ? reinterpret_cast<std::intptr_t>(call_.callee->folds) : 0,
                                    std::ssize(keyed_)};
    for (std::size_t k = 0; k < (takes_summaries_ ? operands_.members.size() : keyed_.size()); ++k) {
      const reference& range = operands_.members[k]->target;
      words.insert(words.end(), {static_cast<std::int64_t>(range.sheet), range.column, range.width,
                                 reinterpret_cast<std::intptr_t>(range.written), shift_of(*operands_.members[k])});
      if (k >= operands_.criteria.size()) continue;
      const std::optional<std::size_t> its_axis = axis_of_criterion_[k];
      words.push_back(its_axis ? static_cast<std::int64_t>(*its_axis) : -1);
      if (!its_axis) add_to_signature(words, *operands_.criteria[k], operands_);
    }
    for (const axis& each : axes_)
      words.push_back((each.has_equations ? 1 : 0) + (each.table == nullptr ? 0 : 2 * each.table->kind_of_keys()));
    return words;
  }

  /// The part of a range that lies beside those rows of the first.
  [[nodiscard]] expression beside(const expression& range, row_span rows) const {
    expression part{.is = expression::form::range, .target = range.target};
    part.target.from = {rows.first + shift_of(range), 0};
    part.target.to = {rows.last - 1 + shift_of(range), 0};
    return part;
  }

  /// Whether an index of those rows can be made now.
  [[nodiscard]] bool is_known(row_span rows) const {
    const reference& shape = first_.target;
    const bool is_too_wide = shape.width > std::ssize(columns_in(owner_.book_, shape));
    const auto is_settled = [&](const expression* range) { return owner_.is_settled(beside(*range, rows), rows_); };
    return rows.size() * shape.width <= (is_too_wide && shape.width > 1 ? most_empty_places : most_cells) &&
           std::ranges::all_of(takes_summaries_ ? operands_.members : keyed_, is_settled);
  }

  [[nodiscard]] tracer new_tracer() const { return {owner_.book_, owner_.texts_, prepared_, rows_, rows_.first}; }

  /// Fills in the keys of each axis, and returns the places that pass the other criteria.
  std::vector<std::int32_t> read_keys(const range_index& index, std::vector<std::vector<std::int64_t>>& keys) const {
    const std::int64_t count = index.rows.size() * index.width;
    for (std::vector<std::int64_t>& each : keys) each.resize(static_cast<std::size_t>(count));
    std::vector<std::int32_t> places(static_cast<std::size_t>(count));
    owner_.launch_("keys for " + title_, {0, count}, static_cast<double>(keyed_.size()), [&](const i64& place) {
      tracer cells = new_tracer();
      const auto cell_of = [&](const expression& range) {
        return cells.cell_in(beside(range, index.rows), place / index.width, place % index.width);
      };
      for (std::size_t k = 0; k < axes_.size(); ++k) {
        const value content = cell_of(*axes_[k].range);
        const yoke::view<std::int64_t> out(keys[k]);
        out[place] = axes_[k].table != nullptr ? axes_[k].table->key_of(content) : flipped(content.packed());
      }
      boolean passes = true;
      for (std::size_t k = 0; k < operands_.criteria.size(); ++k) {
        if (axis_of_criterion_[k]) continue;
        const expression& given = *operands_.criteria[k];
        const criterion test(prepared_.criteria.at(&given), cells.trace(operand_of_criterion(given)));
        const boolean is_met = test.is_met_by(cell_of(*keyed_[k]));
        passes = passes && is_met;
      }
      const yoke::view<std::int32_t> out(places);
      out[place] = yoke::cast<std::int32_t>(select(passes, place, -1));
    });
    std::erase(places, -1);
    places.shrink_to_fit();
    return places;
  }

  void summarise(range_index& index, const match_tree& tree) const {
    const fold& rule = *call_.callee->folds;
    index.summaries.resize(static_cast<std::size_t>(tree.nodes()) * summary::words(rule));
    const yoke::view<std::int64_t> array(index.summaries);
    const expression taken = beside(*operands_.members.back(), index.rows);
    const auto store = [&](const i64& node, const key_span& parts, const auto& add) {
      summary all(rule);
      yoke::for_(parts.low, parts.high + 1, [&](const i64& part) { add(all, part); });
      all.store(array, node);
    };
    const auto add_entry = [&](summary& all, const i64& entry) {
      const i64 down = tree.place_of(entry) / index.width;
      const i64 across = tree.place_of(entry) % index.width;
      const value content = operands_.has_taken() ? new_tracer().cell_in(taken, down, across) : value::finite(1.0);
      all.add({&content, 1}, down, across);
    };
    const auto add_child = [&](summary& all, const i64& child) { all.merge(summary(rule, array, child)); };
    const auto work = static_cast<double>(tree.nodes() * match_tree::leaf);
    owner_.launch_("summaries for " + title_, {0, 1}, work, [&](const i64& /*item*/) {
      tree.for_each_node([&](const i64& node, const key_span& entries) { store(node, entries, add_entry); },
                         [&](const i64& node, const key_span& children) { store(node, children, add_child); });
    });
  }

  std::shared_ptr<const range_index> build(row_span rows) {
    if (owner_.bytes_ > most_index_bytes) {
      for (auto& [words, known] : owner_.known_) known.index.reset();
      owner_.bytes_ = 0;
    }
    const auto index = std::make_shared<range_index>(range_index{rows, first_.target.width});
    std::vector<std::vector<std::int64_t>> keys(axes_.size());
    std::vector<std::int32_t> places = read_keys(*index, keys);
    if (call_.callee->takes == reads::ranked || counts_by_order()) {
      places.clear();
      places.shrink_to_fit();
      owner_.bytes_ += index->order.emplace(std::move(keys[0]), moves_, !counts_by_order()).bytes();
      return index;
    }
    const lookup_ways ways = call_.callee->takes == reads::searches ? ways_of_lookup(call_) : lookup_ways();
    if (ways.bisects) index->next_of_kind = next_of_each_kind(keys[0]);
    if (ways.scans) {
      const auto equations = static_cast<std::size_t>(std::ranges::count(axes_, true, &axis::has_equations));
      const match_tree& tree = index->tree.emplace(std::move(keys), std::move(places), equations, moves_);
      if (takes_summaries_ && tree.nodes() > 0) summarise(*index, tree);
      owner_.bytes_ += tree.bytes() + 8 * std::ssize(index->summaries);
    }
    owner_.bytes_ += 4 * std::ssize(index->next_of_kind);
    return index;
  }

  indexer& owner_;
  const expression& call_;
  const operand_set& operands_;
  row_span rows_;
  std::string title_;
  preparations& prepared_;
  const expression& first_;
  bool moves_;
  std::vector<const expression*> keyed_;  ///< The ranges that are tested or ordered.
  std::vector<axis> axes_;                ///< Those with equations first.
  std::vector<std::optional<std::size_t>> axis_of_criterion_;
  bool takes_summaries_ = false;
};

void indexer::prepare_criterion(const expression& call, const expression& given, const group& subject,
                                preparations& into) {
  const criteria_rules rules = rules_for(book_, call);
  if (rules.are_sought && is_joined(given) && (rules.need_order || !is_composed(given)))
    throw std::runtime_error("joining texts with & is supported only in an exact lookup such as A1&\"*\"");
  if (is_composed(given) && !is_settled(given, subject.rows))
    throw std::runtime_error("joining texts with & is not supported for cells that depend on the formula's own column");
  into.criteria.try_emplace(&given, book_, texts_, given, subject.rows, rules);
}

void indexer::prepare(const expression& call, const operand_set& operands, const group& subject, preparations& into) {
  for (const expression* given : operands.criteria) prepare_criterion(call, *given, subject, into);
  if (!operands.criteria.empty() || call.callee->takes == reads::ranked)
    builder(*this, call, operands, subject, into).provide();
}

bool indexer::is_settled(const expression& node, row_span rows) const {
  return std::ranges::all_of(references_in(node), [&](const reference* range) {
    return std::ranges::all_of(columns_in(book_, *range), [&](const column& each) {
      return std::ranges::all_of(book_.groups_in(each, range->reach(rows)),
                                 [&](std::size_t number) -> bool { return is_computed_[number]; });
    });
  });
}

}  // namespace calc
