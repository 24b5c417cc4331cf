#include "accelerator/grouping_chooser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "accelerator/driver_set_up.hpp"

namespace yoke::devices {

grouping_chooser::grouping_chooser(const device_description& device, const ir::function& kernel,
                                   std::int64_t largest_group, listing_sink listings)
    : all(device, kernel, largest_group), kernel_(kernel), listings_(std::move(listings)), usages_(all.count()) {}

grouping_chooser::~grouping_chooser() {
  if (!drivers_are_out_of_reach()) unload();
}

void grouping_chooser::unload() {
  const std::shared_ptr<connection> link = std::exchange(link_, {}).lock();
  for (usage& each : usages_) {
    if (link && each.tiled != nullptr) link->unload(*each.tiled);
    each = {};
  }
}

void grouping_chooser::build(connection& link, std::size_t tiling) {
  const ir::tiling& how = all.tilings()[tiling];
  const ir::function code = ir::to_tiles(kernel_, how);
  listing_sink listings;
  if (listings_) {
    listings = [&](std::string_view extension, std::string_view text) {
      listings_(fmt::format("tiling{}.{}", tiling + 1, extension), text);
    };
    listings("ir", ir::to_string(code));
  }
  usage& own = usages_[tiling];
  try {
    own.tiled = &link.load(code, listings);
  } catch (const device_error&) {
    own.has_failed = true;
  }
}

grouping_choice grouping_chooser::take(connection& link, std::size_t grouping) {
  if (link_.lock().get() != &link) {
    unload();
    link_ = link.weak_from_this();
  }
  grouping_choice choice{grouping};
  if (grouping < all.as_planned() && usages_[grouping].tiled == nullptr && !usages_[grouping].has_failed) {
    const support::clock::time_point began = support::clock::now();
    build(link, grouping);
    choice.seconds_to_build = support::seconds_between(began, support::clock::now());
  }
  if (usages_[grouping].has_failed) choice.grouping = all.as_planned();
  choice.tiled = usages_[choice.grouping].tiled;
  return choice;
}

tuner& grouping_chooser::tuner_on(const device_info& info) {
  // A GPU's driver takes any shape of group with the code that it has.
  const double seconds_to_prepare = all.tilings().empty() && info.type != device_type::cpu ? 0 : 0.2;
  if (!tuner_) {
    tuner_.emplace(fmt::format("groupings\n{}\n{}\n{}", cache_key_of(info), info.units.size(), ir::serialize(kernel_)),
                   1 + all.count(), seconds_to_prepare);
  }
  return *tuner_;
}

// A candidate that does not suit this box runs as the guess does, and so loses its trial at no cost.
grouping_choice grouping_chooser::choose(connection& link, std::span<const launch_shape> commands,
                                         const ir::bindings& bound, bool is_timed) {
  const auto items_of = [](const launch_shape& command) { return command.items.items(); };
  std::int64_t items = 0;
  for (const launch_shape& command : commands) items += items_of(command);
  if (!pinned_ && !all.matters_for(items)) return {all.as_planned()};
  const std::lock_guard lock(mutex_);
  if (pinned_) return take(link, *pinned_);

  const ir::box& largest = std::ranges::max_element(commands, {}, items_of)->items;
  tuner& trials = tuner_on(link.device.info);
  const bool is_trial = is_timed && !trials.is_settled(items);
  const std::size_t candidate = is_trial ? trials.next(items) : trials.best(items);
  const std::size_t guessed = all.guess(largest, bound);
  const std::size_t wanted =
      candidate > 0 && all.is_worth_trying(candidate - 1, largest, bound) ? candidate - 1 : guessed;
  grouping_choice choice = take(link, wanted);
  if (choice.grouping != wanted && wanted != guessed) {
    trials.withdraw(candidate);
    choice = take(link, guessed);
  } else if (is_trial) {
    choice.candidate = candidate;
  }
  choice.is_first_use = !std::exchange(usages_[choice.grouping].was_used, true);
  return choice;
}

void grouping_chooser::note(const grouping_choice& choice, std::int64_t items, double seconds) {
  if (choice.candidate && tuner_) tuner_->note(*choice.candidate, items, seconds + choice.seconds_to_build);
}

void grouping_chooser::prepare(connection& link, const ir::box& range) {
  if (!all.matters_for(range.items())) return;
  const std::lock_guard lock(mutex_);
  take(link, all.guess(range, {}));
}

}  // namespace yoke::devices
