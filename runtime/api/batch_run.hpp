#pragma once

#include "api/launching.hpp"

namespace yoke::runtime {

/// A launch that a batch holds back.
struct batched_launch : held_launch {
  bool joins_previous = false;  ///< One kernel can do both.
  std::int64_t stands_for = 1;  ///< How many of the user's launches: a reduction may do a chain's work too.
  report result{};              ///< Once it has run.
};

/// Runs a batch's launches in order, and together where that pays: fused, band by band on the host, or as a sequence on
/// an accelerator. One thread at a time may use it.
class batch_run {
 public:
  /// If a launch throws, the later ones do not run.
  void run(std::span<const std::unique_ptr<batched_launch>> all);

  /// How many launches of the latest call have ended with no error, or fewer if those were fused with the one that
  /// threw.
  std::size_t ended = 0;
  report total;  ///< Of all calls.

 private:
  /// One kernel, for one launch or for several.
  struct unit {
    held_launch* own;
    std::span<const std::unique_ptr<batched_launch>> launches;

    [[nodiscard]] std::int64_t count() const;
  };

  void find_units(std::span<const std::unique_ptr<batched_launch>> all);
  void add_chain(std::span<const std::unique_ptr<batched_launch>> chain);
  void finish(const unit& next);

  std::vector<unit> units_;
  std::vector<ready_launch*> ready_;  ///< Parallel to the units.
  std::vector<held_launch*> chain_;
  std::vector<std::unique_ptr<held_launch>> fused_;
  std::size_t fused_in_use_ = 0;
};

}  // namespace yoke::runtime
