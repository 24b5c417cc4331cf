// Most kernels give each item a place of its own, which the steps of their accesses show at once. For the others, some
// items are rehearsed with their neighbours, and then those that the steps point to as touching the same elements.

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/certain_faults.hpp"
#include "analysis/item_places.hpp"
#include "analysis/rehearsal.hpp"

namespace yoke::ir {
namespace {

class race_search {
 public:
  explicit race_search(const analysed_launch& launch)
      : launch_(launch), kernel_(launch.kernel), is_in_doubt_(kernel_.arrays.size()) {
    const std::vector<bool> written = written_arrays(kernel_);
    for (std::uint32_t alias = 0; alias < written.size(); ++alias) {
      const array_info& first = kernel_.arrays[alias];
      is_in_doubt_[alias] =
          written[alias] && first.alias == alias && !first.is_private() && !first.is_accumulator() && !is_apart(alias);
    }
  }

  void run() {
    if (std::ranges::count(is_in_doubt_, true) == 0) return;
    rehearsal stage(kernel_, launch_.shape, launch_.bound);
    for (const point& item : likely_items()) follow(stage, item);
    const std::vector<sure_access> leads = touches_;
    // Of many pairs, an even spread is tried.
    const std::size_t pairs = leads.size() * launch_.accesses.size();
    const std::size_t step = pairs / most_pairs | 1;
    for (std::size_t pair = 0; pair < pairs && followed_.size() < most_items; pair += step) {
      const sure_access& lead = leads[pair / launch_.accesses.size()];
      const access& other = launch_.accesses[pair % launch_.accesses.size()];
      if (can_race(lead.at, other.at)) follow(stage, item_touching(lead, other));
    }
    if (!find_race()) return;
    // Two stores may yet be of the same value.
    rehearsal with_values(kernel_, launch_.shape, launch_.bound, rehearsal::following::values);
    touches_.clear();
    for (const point& item : std::exchange(followed_, {})) follow(with_values, item);
    knows_values_ = true;
    if (const auto race = find_race()) {
      const auto& [earlier, later] = *race;
      throw_race(kernel_, launch_.bound, launch_.source, later.element, {later.at, later.item},
                 {earlier.at, earlier.item});
    }
  }

 private:
  static constexpr std::size_t most_items = 96;
  static constexpr std::size_t most_touches = 2048;
  static constexpr std::size_t most_pairs = 512;

  [[nodiscard]] const detail::memory& memory_of(id access) const {
    return launch_.bound.arrays[kernel_[access].immediate];
  }
  [[nodiscard]] std::int64_t place_of(const sure_access& touch) const {
    return address_of(memory_of(touch.at)) + touch.element * memory_of(touch.at).stride;
  }
  [[nodiscard]] bool counts(id access) const {
    return is_in_doubt_[kernel_.array_of(access).alias] && !memory_of(access).vouched_racy;
  }
  [[nodiscard]] bool can_race(id a, id b) const {
    const op one = kernel_[a].code;
    const op other = kernel_[b].code;
    return counts(a) && counts(b) && kernel_.array_of(a).alias == kernel_.array_of(b).alias &&
           (is_write(one) || is_write(other)) && !(is_atomic(one) && is_atomic(other));
  }

  /// Whether no two items meet in what is written of the alias set.
  [[nodiscard]] bool is_apart(std::uint32_t alias) const {
    std::optional<value_range> written;
    std::vector<item_place> places;
    for (const access& found : launch_.accesses) {
      if (kernel_.array_of(found.at).alias != alias) continue;
      const item_place place = ir::place_of(kernel_, launch_.bound, found);
      if (place.writes) written = written.value_or(place.bytes).hull(place.bytes);
      if (!memory_of(found.at).vouched_racy) places.push_back(place);
    }
    if (!written) return true;
    std::erase_if(places, [&](const item_place& place) { return place.bytes.meet(*written).empty(); });
    return keep_items_apart(places, launch_.items);
  }

  /// The distances after which an index that is divided or masked may repeat.
  [[nodiscard]] std::set<wide> periods() const {
    constexpr std::size_t most_periods = 5;
    std::set<wide> found{1};
    for (const instruction& in : kernel_.code) {
      if ((in.code != op::remainder && in.code != op::bit_and) || found.size() == most_periods) continue;
      const instruction* by = &kernel_[in.b];
      while (by->code == op::cast) by = &kernel_[by->a];
      if ((by->code != op::constant && by->code != op::argument) || !is_integer(by->type)) continue;
      const wide number =
          number_of(by->type, by->code == op::constant ? by->immediate : launch_.bound.values[by->immediate]);
      found.insert(in.code == op::remainder ? number : number + 1);
    }
    return found;
  }

  [[nodiscard]] std::vector<point> likely_items() const {
    constexpr std::int64_t few_items = 32;
    constexpr std::size_t most_bases = 8;
    const box& items = launch_.items;
    std::vector<point> chosen;
    for (std::int64_t k = 0; k < items.items() && items.items() <= few_items; ++k) chosen.push_back(items.item_at(k));
    if (!chosen.empty()) return chosen;

    point middle = items.first;
    for (unsigned d = 0; d < dimensions; ++d) middle[d] += items.extent(d) / (d + 2);
    std::set<point> bases{items.first, items.item_at(1), middle, items.item_at(items.items() - 1)};
    for (const access& found : launch_.accesses) {
      if (counts(found.at) && bases.size() < most_bases) bases.insert(found.lowest_item);
    }
    chosen.assign(bases.begin(), bases.end());
    for (const wide period : periods()) {
      for (const point& base : bases) {
        for (unsigned d = 0; d < dimensions; ++d) {
          if (period <= 0 || base[d] + period >= items.last[d] || chosen.size() == most_items / 2) continue;
          chosen.push_back(base);
          chosen.back()[d] += static_cast<std::int64_t>(period);
        }
      }
    }
    return chosen;
  }

  /// The item whose access `other` comes nearest to the place of `lead`, if its steps are to be believed.
  [[nodiscard]] point item_touching(const sure_access& lead, const access& other) const {
    const box& items = launch_.items;
    const detail::memory& array = memory_of(other.at);
    // From the item at which the access is lowest, each dimension takes as many steps as fit.
    wide left = divide_down(place_of(lead) - address_of(array), array.stride) - other.offsets.low;
    point item = lead.item;
    for (unsigned d = 0; d < dimensions; ++d) {
      if (other.steps[d] != 0) item[d] = other.steps[d] > 0 ? items.first[d] : items.last[d] - 1;
      left -= other.steps[d] * item[d];
    }
    const auto order = by_step(other.steps);
    for (unsigned k = dimensions; k-- > 0;) {
      const wide step = other.steps[order[k]];
      if (step == 0) break;
      const wide taken = std::clamp<wide>(left / magnitude(step), 0, items.extent(order[k]) - 1);
      item[order[k]] += static_cast<std::int64_t>(step > 0 ? taken : -taken);
      left -= taken * magnitude(step);
    }
    return item;
  }

  void follow(rehearsal& stage, const point& item) {
    constexpr std::size_t most_of_one_item = most_touches / 16;
    if (touches_.size() >= most_touches || !followed_.insert(item).second) return;
    std::vector<sure_access> made;
    stage.follow(item, made);
    std::erase_if(made, [&](const sure_access& touch) { return !counts(touch.at); });
    made.resize(std::min(made.size(), most_of_one_item));
    touches_.insert(touches_.end(), made.begin(), made.end());
  }

  [[nodiscard]] bool are_racing(const sure_access& a, const sure_access& b) const {
    if (a.item == b.item || !can_race(a.at, b.at)) return false;
    const instruction& one = kernel_[a.at];
    const instruction& other = kernel_[b.at];
    return !knows_values_ || one.code != op::store || other.code != op::store || one.type != other.type ||
           a.value != b.value;
  }

  /// The access of the lower item comes first.
  [[nodiscard]] std::optional<std::pair<sure_access, sure_access>> find_race() const {
    std::vector<std::pair<std::int64_t, const sure_access*>> by_place;
    by_place.reserve(touches_.size());
    for (const sure_access& touch : touches_) by_place.emplace_back(place_of(touch), &touch);
    std::ranges::sort(by_place);
    for (auto one = by_place.begin(); one != by_place.end(); ++one) {
      const sure_access& a = *one->second;
      for (auto other = one + 1; other != by_place.end() && other->first < one->first + size_of(kernel_[a.at].type);
           ++other) {
        const sure_access& b = *other->second;
        if (are_racing(a, b)) return a.item < b.item ? std::pair(a, b) : std::pair(b, a);
      }
    }
    return std::nullopt;
  }

  const analysed_launch& launch_;
  const function& kernel_;
  std::vector<bool> is_in_doubt_;  ///< By alias set.
  bool knows_values_ = false;
  std::set<point> followed_;
  std::vector<sure_access> touches_;
};

}  // namespace

void refuse_races(const analysed_launch& launch) {
  if (launch.items.items() > 1) race_search(launch).run();
}

}  // namespace yoke::ir
