#pragma once

#include <optional>
#include <vector>

#include "ir/launch.hpp"
#include "ir/outline.hpp"

namespace yoke::ir {

/// An access that an item makes whatever the arrays hold.
struct sure_access {
  id at;
  point item;
  std::int64_t element;
  /// For a store, if values are followed: equal for two that are certain to store the same value.
  std::uint64_t value;
  std::optional<point> member{};
  std::int64_t phase = 0;  ///< How many its team has begun.
};

/// Follows single items through a kernel without touching memory. What depends on an element's value is unknown, and a
/// branch or a loop that depends on that is skipped, as is a loop after its first few passes. So it misses accesses,
/// but every one that it lists does happen.
class rehearsal {
 public:
  /// Following what is stored as well as where takes many times as long. With `members`, that is done for a team's
  /// middle and last members too.
  enum class following : std::uint8_t { places, values, members };

  rehearsal(const function& kernel, const outline& shape, const bindings& bound, following what = following::places);

  /// Appends the item's accesses to `found`, up to one that is out of bounds, which it returns.
  std::optional<fault> follow(const point& item, std::vector<sure_access>& found);

 private:
  /// A value's bits or, if it is not known, a hash of how it is computed.
  struct value {
    std::uint64_t bits = 0;
    bool is_known = true;
  };

  [[nodiscard]] value of(id at) const { return at == none ? value{} : values_[at]; }
  [[nodiscard]] value compute(id at) const;
  [[nodiscard]] value own_to_item(id at) const;
  std::optional<fault> touch(id at, std::vector<sure_access>& found);
  id control(id at);
  id skip(id construct);
  void step_member(id loop);
  [[nodiscard]] std::optional<point> member_at(id at) const;

  const function& kernel_;
  const outline& shape_;
  const bindings& bound_;
  const bool follows_values_;
  const bool follows_members_;
  std::vector<id> next_needed_;  ///< For each instruction, the first from there on that matters.
  std::vector<value> values_;    ///< A loop's is its count of passes.
  point item_{};
  std::int64_t phases_ = 0;
};

}  // namespace yoke::ir
