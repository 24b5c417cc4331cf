#include "history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>

namespace yoke::scheduler {
namespace {

constexpr int size_classes = 64;

/// How many of the two rates the device has.
int kinds_measured(const size_record& sized, std::size_t key) {
  if (key >= sized.devices.size()) return 0;
  return std::min(sized.devices[key].alone.count(), 1) + std::min(sized.devices[key].shared.count(), 1);
}

double rate_in(const device_record& record, bool shared) {
  // Sharing explains no larger gap than this. Beyond it the items' cost has changed, and the older rate is stale.
  constexpr double widest_gap = 2.5;
  const samples& latest = record.latest_was_shared ? record.shared : record.alone;
  const samples& wanted = shared ? record.shared : record.alone;
  if (wanted.count() == 0) return latest.typical();
  // A single sample may be a freak, so it overrules nothing.
  if (latest.count() == 1) return wanted.typical();
  return std::clamp(wanted.typical(), latest.typical() / widest_gap, latest.typical() * widest_gap);
}

}  // namespace

int size_class_of(std::int64_t items) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(items))); }

void samples::add(double value) {
  newest_first_ = {value, newest_first_[0], newest_first_[1]};
  count_ = std::min(count_ + 1, 3);
}

double samples::typical() const {
  const auto [a, b, c] = newest_first_;
  if (count_ < 3) return count_ == 1 ? a : std::min(a, b);
  return std::clamp(c, std::min(a, b), std::max(a, b));
}

double samples::hopeful() const { return std::min(typical(), newest_first_[0]); }

device_record& size_record::of(std::size_t key) {
  if (key >= devices.size()) devices.resize(key + 1);
  return devices[key];
}

size_record& history::at(std::int64_t items) { return sizes_[size_class_of(items)]; }

void history::add_rate(std::int64_t items, std::size_t key, bool shared, double item_seconds) {
  constexpr double least = 1e-18;  // A clock may not have ticked.
  device_record& record = at(items).of(key);
  (shared ? record.shared : record.alone).add(std::max(item_seconds, least));
  record.latest_was_shared = shared;
}

std::optional<double> history::item_seconds(std::int64_t items, std::size_t key, bool shared) const {
  const auto nearest_with = [&](int kinds) {
    const size_record* best = nullptr;
    int nearest = size_classes;
    for (const auto& [size, record] : sizes_) {
      if (std::abs(size - size_class_of(items)) > nearest) break;
      if (kinds_measured(record, key) < kinds) continue;
      best = &record;
      nearest = std::abs(size - size_class_of(items));
    }
    return best;
  };
  const size_record* near = nearest_with(1);
  if (near == nullptr) return std::nullopt;
  const double rate = rate_in(near->devices[key], shared);
  if (kinds_measured(*near, key) == 2 || near->devices[key].latest_was_shared == shared) return rate;
  // What sharing does to the device is carried over from another size.
  const size_record* both = nearest_with(2);
  return both == nullptr ? rate : rate * rate_in(both->devices[key], shared) / rate_in(both->devices[key], !shared);
}

std::optional<double> history::item_seconds_alone(std::int64_t items, std::size_t key) const {
  const auto sized = sizes_.find(size_class_of(items));
  if (sized == sizes_.end() || key >= sized->second.devices.size()) return std::nullopt;
  const device_record& own = sized->second.devices[key];
  return own.alone.count() > 0 ? std::optional(rate_in(own, false)) : std::nullopt;
}

double history::dearest_item_seconds(std::int64_t items, std::size_t key) const {
  const auto sized = sizes_.find(size_class_of(items));
  if (sized == sizes_.end() || key >= sized->second.devices.size()) return 0;
  const samples& dearest = sized->second.devices[key].dearest;
  return dearest.count() > 0 ? dearest.typical() : 0;
}

// A line for each size: its class, then each kind of sample as a count and the typical value.
std::string history::save(std::size_t key) const {
  std::string text;
  for (const auto& [size, record] : sizes_) {
    if (kinds_measured(record, key) == 0) continue;
    const device_record& own = record.devices[key];
    text += std::to_string(size);
    for (const samples& kind : {own.alone, own.shared, own.correction, key == 0 ? record.correction : samples{}})
      text += fmt::format(" {} {}", kind.count(), kind.count() > 0 ? kind.typical() : 1);
    text += '\n';
  }
  return text;
}

void history::load(std::size_t key, std::string_view text) {
  std::istringstream in{std::string(text)};
  in.imbue(std::locale::classic());
  for (int size = 0; in >> size && size >= 0 && size < size_classes;) {
    size_record& record = sizes_[size];
    device_record& own = record.of(key);
    for (samples* kind : {&own.alone, &own.shared, &own.correction, &record.correction}) {
      int count = 0;
      double value = 0;
      if (!(in >> count >> value) || value <= 0) return;
      // At most two, so that the machine as it is today soon outvotes them.
      for (int left = kind->count() == 0 ? std::min(count, 2) : 0; left > 0; --left) kind->add(value);
      if (own.alone.count() == 0) own.latest_was_shared = own.shared.count() > 0;
    }
  }
}

}  // namespace yoke::scheduler
