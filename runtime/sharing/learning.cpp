#include "sharing/learning.hpp"

#include <fmt/format.h>

#include "disk_cache.hpp"
#include "host/threads.hpp"
#include "process_hooks.hpp"

namespace yoke::runtime {
namespace {

using support::entry_kind;

constexpr double worth_saving_seconds = 0.01;

struct unsaved_kernels {
  std::mutex mutex;
  std::set<learning*> all;
};

/// Never destroyed: globals may be kernels.
unsaved_kernels& unsaved() {
  static auto* const kernels = new unsaved_kernels;
  return *kernels;
}

}  // namespace

learning::~learning() {
  {
    const std::lock_guard lock(unsaved().mutex);
    unsaved().all.erase(this);
  }
  save();
}

const std::string& learning::digest() {
  if (digest_.empty()) digest_ = support::digest(ir::serialize(kernel_));
  return digest_;
}

void learning::load(devices::device& device) {
  if (keys_.contains(device.number())) return;
  const std::size_t units = device.number() == 0 ? devices::host_thread_count() : device.info().units.size();
  const std::string& key = keys_[device.number()] =
      fmt::format("{}\n{}\n{}\n{}", digest(), device.id(), device.identity(), units);
  if (const auto text = support::read_cache(entry_kind::rates, key)) history_.load(device.number(), *text);
}

void learning::note_seconds(double seconds) {
  {
    const std::lock_guard lock(mutex_);
    const bool was_worth_it = unsaved_seconds_ >= worth_saving_seconds;
    unsaved_seconds_ += seconds;
    if (unsaved_seconds_ < worth_saving_seconds || was_worth_it) return;
  }
  support::at_shutdown(support::shutdown_step::save_rates, save_all);
  const std::lock_guard lock(unsaved().mutex);
  unsaved().all.insert(this);
}

void learning::save() {
  const std::lock_guard lock(mutex_);
  if (unsaved_seconds_ < worth_saving_seconds) return;
  unsaved_seconds_ = 0;
  for (const auto& [number, key] : keys_) {
    if (const std::string text = history_.save(number); !text.empty())
      support::write_cache(entry_kind::rates, key, text);
  }
}

void learning::save_all() {
  const std::lock_guard lock(unsaved().mutex);
  for (learning* kernel : unsaved().all) kernel->save();
  unsaved().all.clear();
}

bool learning::was_built_before() {
  const std::lock_guard lock(mutex_);
  if (!built_before_) built_before_ = support::read_cache(entry_kind::rates, digest()).has_value();
  return *built_before_;
}

void learning::note_built() {
  const std::lock_guard lock(mutex_);
  support::write_cache(entry_kind::rates, digest(), "built");
}

}  // namespace yoke::runtime
