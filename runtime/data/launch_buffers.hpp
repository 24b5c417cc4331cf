#pragma once

#include "data/buffer_state.hpp"
#include "variant.hpp"

namespace yoke::runtime {

/// The buffers among a launch's arrays.
class launch_buffers {
 public:
  /// With `only_needing_care`, those that the host may simply use are left out.
  launch_buffers(const variant& code, const launch& call, bool only_needing_care);

  [[nodiscard]] bool empty() const { return by_alias_.empty(); }
  /// Null for a view of other memory.
  [[nodiscard]] buffer_state* of(std::size_t alias) const { return empty() ? nullptr : by_alias_[alias].get(); }
  [[nodiscard]] const std::shared_ptr<buffer_state>& shared(std::size_t alias) const { return by_alias_[alias]; }

  /// Throws usage_error if the program holds a span that these accesses would break.
  void refuse_loans(const ir::footprint& regions, const launch& call) const;
  /// Whether the host has all of them.
  [[nodiscard]] bool are_home() const;

  /// Around a chunk on the host, which cannot fail, so what it is certain to overwrite is not fetched. The first throws
  /// data_lost_error.
  void before_host(const ir::footprint& regions, fetch_count& fetched) const;
  void after_host(const ir::footprint& regions) const;

 private:
  std::vector<std::shared_ptr<buffer_state>> by_alias_;
};

/// What must be up to date where a chunk runs: all that it touches, but for what it overwrites unread.
ir::interval_set needed_by(const ir::alias_footprint& regions);

/// Enters fetched bytes in the report, once its shares are complete.
void count_fetches(const fetch_count& fetched, report& outcome);

}  // namespace yoke::runtime
