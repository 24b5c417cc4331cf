#pragma once

#include <cstdint>
#include <vector>

#include "analysis/strided_set.hpp"
#include "interval.hpp"

namespace yoke::ir {

using support::interval;

/// A set of integers, as sorted intervals that do not touch.
class interval_set {
 public:
  interval_set() = default;
  interval_set(interval only) { add(only); }

  void add(interval more);
  void remove(interval less);
  void clear() { parts_.clear(); }
  interval_set& operator|=(const interval_set& other);
  interval_set& operator-=(const interval_set& other);
  friend interval_set operator|(interval_set a, const interval_set& b) { return a |= b; }
  friend interval_set operator-(interval_set a, const interval_set& b) { return a -= b; }
  friend interval_set operator&(const interval_set& a, const interval_set& b) { return a - (a - b); }
  bool operator==(const interval_set&) const = default;

  [[nodiscard]] bool overlaps(const interval_set& other) const;
  [[nodiscard]] bool contains(const interval_set& other) const;
  [[nodiscard]] bool empty() const { return parts_.empty(); }
  /// How many integers it holds, and in how many intervals.
  [[nodiscard]] std::int64_t total() const;
  [[nodiscard]] std::size_t pieces() const { return parts_.size(); }
  /// From the first to the last.
  [[nodiscard]] interval hull() const {
    return empty() ? interval{} : interval{parts_.front().first, parts_.back().last};
  }
  [[nodiscard]] auto begin() const { return parts_.begin(); }
  [[nodiscard]] auto end() const { return parts_.end(); }

 private:
  std::vector<interval> parts_;
};

/// At least the region's bytes, in few intervals: a set with many runs, or with small gaps, brings its gaps along.
interval_set intervals_around(const region& sets);

/// At most the region's bytes: a set that would bring gaps along is left out.
interval_set intervals_within(const region& sets);

// NOLINTNEXTLINE(performance-no-int-to-ptr): regions are sets of addresses.
inline std::byte* in_host(wide address) { return reinterpret_cast<std::byte*>(static_cast<std::intptr_t>(address)); }

}  // namespace yoke::ir
