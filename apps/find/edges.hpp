#pragma once

#include "find/fragment.hpp"

namespace find {

/// Two near pixels that a fragment makes unlike, of which `from` is the clearer. With the same colour behind both, each
/// channel at `to` is (its offset + slope · that at `from`) / 256.
struct edge {
  int from_x;
  int from_y;
  int to_x;
  int to_y;
  int slope;
  int red_offset;
  int green_offset;
  int blue_offset;
};

/// Those with at least half of the greatest contrast, or a sample of them, in a random order that is the same each
/// time. A fragment that is even, or very faint, has none.
std::vector<edge> edges_of(const fragment& wanted);

}  // namespace find
