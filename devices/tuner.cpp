#include "tuner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>
#include <yoke/error.hpp>

#include "disk_cache.hpp"
#include "environment.hpp"

namespace yoke::devices {
namespace {

constexpr double share_for_trials = 1.0 / 32;
/// An earlier program's choice may have been for other data, but is seldom worth doubting.
constexpr double share_for_doubts = share_for_trials / 16;

unsigned size_class(std::int64_t items) {
  return static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(items))) / 2;
}

/// Whether the challenger has won, if that can be told yet. Noise moves single ratios far, so they are only counted.
std::optional<bool> verdict_of(const std::vector<double>& ratios) {
  const auto below = [&](double limit) { return std::ranges::count_if(ratios, [&](double r) { return r < limit; }); };
  const auto pairs = std::ssize(ratios);
  if (pairs >= 2 && below(1.2) == 0) return false;
  if (pairs >= 4 && below(0.9) == pairs) return true;
  if (pairs - below(1) > 2) return false;
  if (pairs >= 10) return 2 * below(0.98) > pairs;
  return std::nullopt;
}

}  // namespace

bool tuning_is_on() {
  const std::string_view setting = support::variable("YOKE_TUNE");
  if (setting.empty() || setting == "0" || setting == "1") return setting != "0";
  throw usage_error(fmt::format("YOKE_TUNE is \"{}\".\nSet it to 0 or 1, or unset it.", setting));
}

tuner::tuner(std::string key, std::size_t candidates, double seconds_to_prepare)
    : key_(std::move(key)),
      candidates_(tuning_is_on() ? candidates : 1),
      seconds_to_prepare_(seconds_to_prepare),
      has_run_(candidates_),
      withdrawn_(candidates_) {}

std::string tuner::key_for(std::int64_t items) const { return fmt::format("{}\n{}", size_class(items), key_); }

tuner::contest& tuner::contest_for(std::int64_t items) {
  const auto [entry, is_new] = contests_.try_emplace(size_class(items));
  contest& state = entry->second;
  if (!is_new) return state;
  state.share = share_for_trials;
  if (!key_.empty() && candidates_ > 1) {
    const std::string kept = support::read_cache(support::entry_kind::tuning, key_for(items)).value_or("");
    std::size_t choice = candidates_;
    std::from_chars(kept.data(), kept.data() + kept.size(), choice);
    if (choice < candidates_ && !withdrawn_[choice]) {
      state.champion = state.first_champion = choice;
      state.share = share_for_doubts;
    }
  }
  call_challenger(state, 0);
  return state;
}

void tuner::call_challenger(contest& state, std::size_t from) const {
  while (from < candidates_ && (from == state.first_champion || withdrawn_[from])) ++from;
  state.challenger = from;
  state.has_begun = false;
  state.of_champion = state.of_challenger = std::nullopt;
  state.ratios.clear();
}

std::size_t tuner::next(std::int64_t items) {
  const std::lock_guard lock(mutex_);
  contest& state = contest_for(items);
  if (state.challenger == candidates_ || state.usual_seconds_per_item == 0) return state.champion;
  if (!state.has_begun) {
    const double likely_loss = state.usual_seconds_per_item * static_cast<double>(items) / 2;
    state.has_begun = state.credit >= likely_loss + (has_run_[state.challenger] ? 0 : seconds_to_prepare_);
  }
  if (!state.has_begun || state.credit < 0 || state.of_challenger) return state.champion;
  // The order within pairs has no period, so a kernel whose work alternates favours neither side.
  const bool goes_first = std::popcount(state.ratios.size()) % 2 == 1;
  return goes_first || state.of_champion ? state.challenger : state.champion;
}

void tuner::note(std::size_t candidate, std::int64_t items, double seconds) {
  if (items <= 0 || seconds <= 0 || candidate >= candidates_) return;
  const std::lock_guard lock(mutex_);
  contest& state = contest_for(items);
  const bool is_first = !has_run_[candidate];
  has_run_[candidate] = true;
  const run now{items, seconds / static_cast<double>(items)};
  if (candidate != state.champion) {
    state.credit -= std::max(0.0, seconds - state.usual_seconds_per_item * static_cast<double>(items));
    if (candidate == state.challenger && !is_first) state.of_challenger = now;
  } else if (!is_first) {
    state.credit += state.share * seconds;
    state.usual_seconds_per_item = now.seconds_per_item;
    state.of_champion = now;
  }
  if (state.of_champion && state.of_challenger) judge_pair(state, items);
}

void tuner::judge_pair(contest& state, std::int64_t items) const {
  const run held = *std::exchange(state.of_champion, std::nullopt);
  const run tried = *std::exchange(state.of_challenger, std::nullopt);
  // Per item, a smaller run is slower by its fixed costs, or faster by its caches.
  if (4 * std::abs(held.items - tried.items) <= held.items)
    state.ratios.push_back(tried.seconds_per_item / held.seconds_per_item);
  const std::optional<bool> has_won = verdict_of(state.ratios);
  if (!has_won) return;
  if (*has_won) state.champion = state.challenger;
  call_challenger(state, state.challenger + 1);
  if (!key_.empty() && (*has_won || state.challenger == candidates_))
    support::write_cache(support::entry_kind::tuning, key_for(items), std::to_string(state.champion));
}

void tuner::withdraw(std::size_t candidate) {
  if (candidate == 0 || candidate >= candidates_) return;
  const std::lock_guard lock(mutex_);
  withdrawn_[candidate] = true;
  for (auto& [size, state] : contests_) {
    if (state.champion == candidate) {
      state.champion = state.first_champion = 0;
      call_challenger(state, 0);
    } else if (state.challenger == candidate) {
      call_challenger(state, candidate);
    }
  }
}

std::size_t tuner::best(std::int64_t items) {
  const std::lock_guard lock(mutex_);
  return contest_for(items).champion;
}

bool tuner::is_settled(std::int64_t items) {
  const std::lock_guard lock(mutex_);
  return contest_for(items).challenger == candidates_;
}

}  // namespace yoke::devices
