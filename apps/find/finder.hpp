#pragma once

#include "find/outlines.hpp"

namespace find {

/// A fragment's size, and which of the probes are its own.
struct shape {
  int width;
  int height;
  int first_probe;
  int late_probe;  ///< Those from here on are tried only where its outline shows.
  int last_probe;
};

/// One pixel that is not clear. Its bounds are the guard bits less the lowest colour allowed, and plus the highest.
struct probe {
  int x;
  int y;
  std::uint32_t darkest;  ///< These two are without the tolerance.
  std::uint32_t lightest;
  std::uint32_t from_below;
  std::uint32_t from_above;
};

struct findings {
  /// By fragment, then from the top, then from the left.
  std::vector<match> matches;
  /// The fragments that occur more often than the limit.
  std::vector<std::size_t> cut_short;
};

/// Finds where each channel of the frame is within a tolerance of the levels that a fragment can give it, and a
/// silhouette's outline shows. The fragments stay on the devices.
class finder {
 public:
  /// `tolerance` is from 0 to 255.
  finder(std::span<const fragment> fragments, int tolerance);

  /// The first `limit` matches of each fragment.
  findings search(const screen& frame, std::size_t limit);

  [[nodiscard]] bool is_silhouette(std::size_t number) const { return outlines_.is_silhouette(number); }
  /// The first of a silhouette's matches whose outline has the fewest flaws. It must have a match.
  match cleanest(const screen& frame, std::size_t number);

 private:
  /// Inside a kernel: 1 if those probes all pass with their fragment at (x, y), and otherwise 0.
  [[nodiscard]] yoke::u32 passes(const screen& frame, const yoke::i32& first, const yoke::i32& last, const yoke::i64& x,
                                 const yoke::i64& y) const;
  void mark(const screen& frame, std::int64_t first, std::int64_t count);
  void sift_silhouettes(const screen& frame, std::int64_t first, std::int64_t count);
  /// The marked places in order. It stops when it has one more than `most`.
  static std::vector<match> collect(const screen& frame, std::size_t number, std::span<const std::uint32_t> marks,
                                    std::size_t most);
  void report(const screen& frame, std::size_t number, std::span<const std::uint32_t> marks, std::size_t limit,
              findings& into) const;
  void score(const screen& frame, std::vector<match>& matches) const;

  int tolerance_;
  bool are_all_opaque_ = true;
  outlines outlines_;
  yoke::buffer<shape> shapes_;
  yoke::buffer<probe> probes_;
  /// For each fragment, strip of 32 rows and column: a bit for each row that matches.
  yoke::buffer<std::uint32_t> marks_;
};

}  // namespace find
