#include "programs/learned_rates.hpp"

#include <fmt/format.h>

#include <set>

#include "disk_cache.hpp"
#include "host/threads.hpp"
#include "process_hooks.hpp"
#include "programs/device_rating.hpp"

namespace yoke::runtime {
namespace {

using support::entry_kind;

constexpr double worth_saving_seconds = 0.01;

struct unsaved_kernels {
  support::mutex mutex;
  std::set<learned_rates*> all;
};

/// Never destroyed: globals may be kernels.
unsaved_kernels& unsaved() {
  static auto* const kernels = new unsaved_kernels;
  return *kernels;
}

}  // namespace

learned_rates::~learned_rates() {
  {
    const std::lock_guard lock(unsaved().mutex);
    unsaved().all.erase(this);
  }
  save();
}

std::string learned_rates::key_for(const devices::device& device, std::string_view about) {
  if (digest_.empty()) digest_ = support::digest(ir::serialize(code_.kernel));
  return fmt::format("{}\n{}\n{}", digest_, device.cache_key(), about);
}

learned_rates::device_entry& learned_rates::entry_of(const devices::device& device) {
  if (device.number() >= entries_.size()) entries_.resize(device.number() + 1);
  return entries_[device.number()];
}

void learned_rates::load(const devices::device& device) {
  std::string& key = entry_of(device).key;
  if (!key.empty()) return;
  const std::size_t units = device.is_host() ? devices::host_thread_count() : device.info().units.size();
  key = key_for(device, fmt::format("{} {}", device.id(), units));
  if (const auto text = support::read_cache(entry_kind::rates, key)) history_.load(device.number(), *text);
}

double learned_rates::first_guess(const devices::device& device) {
  const std::lock_guard lock(mutex_);
  double& guess = entry_of(device).first_guess;
  if (guess == 0) guess = guess_item_seconds(device, code_.traits);
  return guess;
}

void learned_rates::note_seconds(double seconds) {
  if (unsaved_seconds_ >= worth_saving_seconds) return;
  if (unsaved_seconds_.fetch_add(seconds) + seconds < worth_saving_seconds) return;
  support::at_shutdown(support::shutdown_step::save_rates, save_all);
  const std::lock_guard lock(unsaved().mutex);
  unsaved().all.insert(this);
}

void learned_rates::save() {
  const std::lock_guard lock(mutex_);
  if (unsaved_seconds_.exchange(0) < worth_saving_seconds) return;
  for (std::size_t number = 0; number < entries_.size(); ++number) {
    if (const std::string text = history_.save(number); !text.empty() && !entries_[number].key.empty())
      support::write_cache(entry_kind::rates, entries_[number].key, text);
  }
}

void learned_rates::save_all() {
  const std::lock_guard lock(unsaved().mutex);
  for (learned_rates* kernel : unsaved().all) kernel->save();
  unsaved().all.clear();
}

bool learned_rates::was_built_for(const devices::device& device) {
  const std::lock_guard lock(mutex_);
  return support::read_cache(entry_kind::rates, key_for(device, "built")).has_value();
}

void learned_rates::note_built_for(const devices::device& device) {
  std::unique_lock lock(mutex_);
  const std::string key = key_for(device, "built");
  lock.unlock();
  support::write_cache(entry_kind::rates, key, "built");
}

}  // namespace yoke::runtime
