#pragma once

// What has been measured of one kernel. Its size is bounded, however many launches it has seen.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::scheduler {

/// The last three measurements of a time, which one freak among them does not move.
class samples {
 public:
  void add(double value);

  [[nodiscard]] int count() const { return count_; }
  /// The median, or the lower of two. There must be one.
  [[nodiscard]] double typical() const;
  /// As above, or the latest if that is lower: good news is acted on at once.
  [[nodiscard]] double hopeful() const;

 private:
  std::array<double, 3> newest_first_{};
  int count_ = 0;
};

struct device_record {
  /// Seconds of computing for an item. Devices slow each other where they share memory or cores, so there are two.
  samples alone;
  samples shared;
  /// A launch's time over the model's, with this device alone.
  samples correction;
  samples dearest;  ///< An item's seconds in the slowest chunk of a shared launch.
  bool latest_was_shared = false;
};

/// For launches whose items are within a factor of two, since caches and launch costs make rates depend on size.
struct size_record {
  std::vector<device_record> devices;  ///< By key.
  samples correction;                  ///< Of shared launches.
  double seconds_since_trial = 0;
  std::int64_t trials = 0;

  device_record& of(std::size_t key);
};

/// Launches whose items are within a factor of two have the same class, from 0 to 63.
int size_class_of(std::int64_t items);

class history {
 public:
  size_record& at(std::int64_t items);

  void add_rate(std::int64_t items, std::size_t key, bool shared, double item_seconds);
  /// From launches of the nearest size that the device has run.
  [[nodiscard]] std::optional<double> item_seconds(std::int64_t items, std::size_t key, bool shared) const;
  /// Only from launches of that size which the device ran alone.
  [[nodiscard]] std::optional<double> item_seconds_alone(std::int64_t items, std::size_t key) const;

  /// From launches of that size, or 0.
  [[nodiscard]] double dearest_item_seconds(std::int64_t items, std::size_t key) const;

  /// One device's records as text. The host's include those of shared launches.
  [[nodiscard]] std::string save(std::size_t key) const;
  /// Fills in what has not been measured yet. It stops at anything that it does not understand.
  void load(std::size_t key, std::string_view text);

 private:
  std::map<int, size_record> sizes_;
};

}  // namespace yoke::scheduler
