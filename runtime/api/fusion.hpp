#pragma once

// Neighbouring launches over one range become one kernel if each item depends only on the same item of those before.
// The kernel is their traces one after another, so each value is computed and stored as it would have been.

#include "analysis/item_places.hpp"
#include "api/launching.hpp"

namespace yoke::runtime {

/// A reduction's function of an item, and a launch that only makes its values.
struct fold_values {
  const ir::trace& recorded;
  const launch_request& call;
  /// It still has the loads whose results only the reduction uses, which `code` has not.
  const checked_kernel& whole;
  const variant& code;
};

/// The latest launches of a batch, as far as one kernel can do them all.
class fusion_chain {
 public:
  /// Adds the launch and returns true, or else begins anew with it. It must stay until the chain is cleared.
  bool extend(held_launch& next);
  void clear() { members_.clear(); }
  /// Whether a reduction could end the chain.
  bool may_end_with(const fold_values& values);

  [[nodiscard]] std::span<held_launch* const> members() const { return members_; }

 private:
  [[nodiscard]] bool has_room_for(const held_launch& next) const;
  bool depends_item_by_item(const ir::function& kernel, const launch_request& call);

  std::vector<held_launch*> members_;
  std::uint64_t key_ = 0;  ///< Of all that their accesses depend on.
  /// Of the first `placed_` members. They are found only when a verdict is not remembered.
  std::vector<ir::item_place> places_;
  std::size_t placed_ = 0;
};

/// Records a kernel that does each item of the chain's launches and then, if given, of `last`, with whose last node it
/// ends. Returns a number that tells it from others, or nothing if it has not yet earned its compilation.
std::optional<std::uint64_t> record_fused(ir::trace& into, std::span<held_launch* const> chain,
                                          const ir::trace* last = nullptr);

/// Makes `fused` the launch that does the chain's work. False if it has not yet earned its compilation.
bool fuse(std::span<held_launch* const> chain, held_launch& fused);

}  // namespace yoke::runtime
