#pragma once

#include <optional>

#include "find/finder.hpp"

namespace find {

/// Opaque pixels in one row of a fragment, from `left` up to but not including `right`.
struct opaque_run {
  int y;
  int left;
  int right;
};

/// A channel of a partly clear pixel, and its levels less 128.
struct blended_level {
  int x;
  int row;  ///< 3 y + channel.
  float lowest;
  float highest;
};

/// How poor a fragment's best place may be.
struct threshold {
  std::int64_t score = INT64_MAX;
  /// The root of the mean squared difference of a channel, where a pixel counts by its opacity.
  int difference = 255;
};

/// An item scores this many places, one below the other, so that each value of the frame serves them all.
inline constexpr std::int64_t stacked = 8;

/// So that a score and a position fit one word.
inline constexpr std::int64_t most_pixels_for_best = std::int64_t{1} << 20;

/// Finds each fragment's place with the least score, exactly. A silhouette's is among those where its outline shows,
/// and if several of those score 0, it is the cleanest. Any other tie goes to the highest and then the leftmost place.
class best_finder {
 public:
  explicit best_finder(std::span<const fragment> fragments, const threshold& limit = {});

  /// One match for each fragment that has a place within the threshold. Throws std::runtime_error if one that fits in
  /// the frame has too many pixels.
  findings search(const screen& frame);

 private:
  /// A fragment, with its colours less 128.
  struct pattern {
    pattern(const fragment& wanted, const threshold& limit);

    std::string name;
    std::int64_t width;
    std::int64_t height;
    std::int64_t most_score;
    std::int64_t energy = 0;  ///< The sum of its opaque squares.
    /// Its columns, each channel by channel, with zeros above and below and where it is not opaque.
    yoke::buffer<float> columns;
    yoke::buffer<opaque_run> opaque_runs;
    yoke::buffer<blended_level> blended;
  };

  using stack_scores = std::array<yoke::i64, stacked>;

  void prepare(const screen& frame);
  /// Inside a kernel, these two add to the scores of the places from (x, top) downwards.
  void add_opaque(const screen& frame, const pattern& wanted, const yoke::i64& x, const yoke::i64& top,
                  stack_scores& scores) const;
  void add_blended(const pattern& wanted, const yoke::i64& x, const yoke::i64& top, stack_scores& scores) const;
  std::optional<match> best_place(const screen& frame, std::size_t number);

  finder exact_;
  outlines outlines_;
  std::vector<pattern> patterns_;
  std::int64_t pitch_ = 0;
  /// The frame less 128: each row channel by channel, and rows of zeros below.
  yoke::buffer<float> planes_;
  /// The sum of those squared over all earlier pixels. It wraps, and differences within a run are right.
  yoke::buffer<std::uint32_t> energies_;
  yoke::buffer<std::uint64_t> keys_;
};

}  // namespace find
