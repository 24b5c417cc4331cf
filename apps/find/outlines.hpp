#pragma once

// A black icon could lie unseen anywhere on a black area, since every pixel there is as the icon would make it. Such a
// fragment is a silhouette: it is not wholly opaque, and an area of one colour would match it. It counts as found only
// where its outline shows.

#include "find/edges.hpp"
#include "find/screen.hpp"

namespace find {

YOKE_STRUCT(match, fragment, x, y, score);

/// The edges of those fragments that are silhouettes, on the devices.
class outlines {
 public:
  /// An area matches if it is within `tolerance`. Throws std::runtime_error for a fragment that is too faint to find.
  outlines(std::span<const fragment> fragments, int tolerance);

  [[nodiscard]] bool is_empty() const { return edges_.size() == 0; }
  [[nodiscard]] bool is_silhouette(std::size_t number) const { return extents_[number].width > 0; }

  /// Inside a kernel: whether, with that fragment at (x, y), most of its edges are steps in the frame that go its way,
  /// and it explains over half of those steps' squares, which grain does not do by chance. True of any fragment that is
  /// no silhouette.
  [[nodiscard]] yoke::boolean shows(const screen& frame, const yoke::i64& number, const yoke::i64& x,
                                    const yoke::i64& y) const;

  /// For each match, a number that is 0 if its outline is just as it would be on a smooth background.
  [[nodiscard]] std::vector<int> flaws(const screen& frame, std::span<const match> matches) const;
  /// A translucent silhouette may also match a little beside its place. Of one silhouette's matches, from the top and
  /// then the left, this removes those that are within half its size of one with fewer flaws.
  void drop_echoes(const screen& frame, std::vector<match>& matches) const;

 private:
  /// The size of an outline, which is 0 by 0 where there is none.
  struct extent {
    int width = 0;
    int height = 0;
  };

  std::vector<extent> extents_;
  yoke::buffer<edge> edges_;
  /// Where each fragment's edges start, and then where the last one's end.
  yoke::buffer<int> starts_;
};

}  // namespace find
