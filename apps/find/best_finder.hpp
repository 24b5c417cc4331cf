#pragma once

#include "find/finder.hpp"

namespace find {

/// Opaque pixels in one row of a fragment, from `left` up to but not including `right`.
struct opaque_run {
  int y;
  int left;
  int right;
};

/// So that a score and a position fit one word.
inline constexpr std::int64_t most_pixels_for_best = std::int64_t{1} << 20;

/// Finds each fragment's place with the least sum of squared differences, exactly. A tie goes to the highest and then
/// the leftmost place.
class best_finder {
 public:
  explicit best_finder(std::span<const fragment> fragments);

  /// One match for each fragment that fits in the frame. Throws std::runtime_error if such a one is beyond the limit.
  findings search(const screen& frame);

 private:
  /// A fragment, with its colours less 128.
  struct pattern {
    explicit pattern(const fragment& wanted);

    std::string name;
    std::int64_t width;
    std::int64_t height;
    std::int64_t energy = 0;  ///< The sum of its squares.
    /// Its columns, each channel by channel, with zeros above and below and where it is not opaque.
    yoke::buffer<float> columns;
    yoke::buffer<opaque_run> opaque_runs;
  };

  void prepare(const screen& frame);
  match best_place(const screen& frame, std::size_t number);

  finder exact_;
  std::vector<pattern> patterns_;
  std::int64_t pitch_ = 0;
  /// The frame less 128: each row channel by channel, and rows of zeros below.
  yoke::buffer<float> planes_;
  /// The sum of those squared over all earlier pixels. It wraps, and differences within a run are right.
  yoke::buffer<std::uint32_t> energies_;
  yoke::buffer<std::uint64_t> keys_;
};

}  // namespace find
