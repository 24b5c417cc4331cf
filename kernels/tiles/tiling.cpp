#include "tiles/tiling.hpp"

#include <algorithm>
#include <iterator>
#include <stdexcept>

#include "tiles/kinds.hpp"

namespace yoke::ir {

std::vector<tiling> tilings_for(const function& kernel, const tile_target& target) {
  std::vector<tiling> found;
  if (kernel.foreign || kernel.has_teams()) return found;
  // On a CPU the workers of a tile are one work-item.
  const auto fits = [&](const tiling& how) { return target.is_cpu || how.all_workers() <= target.most_workers; };
  for (const auto of_kind : {accumulating_tilings, sharing_tilings, streaming_tilings})
    std::ranges::copy_if(of_kind(kernel, target), std::back_inserter(found), fits);
  return found;
}

function to_tiles(const function& kernel, const tiling& how) {
  if (how.is == tiling::kind::sharing) return share_in_tiles(kernel, how);
  return how.is == tiling::kind::accumulating ? accumulate_in_tiles(kernel, how) : stream_in_tiles(kernel, how);
}

id place_in_run(const function& kernel, id access) {
  const auto place = static_cast<id>(kernel[kernel[access].c].immediate);
  for (id k = 0; k < run_length(kernel[access].type); ++k) {
    const instruction& in = kernel.code.at(access - place + k);
    if (in.code != kernel[access].code || in.a != kernel[access].a || in.c == none || kernel[in.c].immediate != k)
      throw std::logic_error("a pass has broken up a run of accesses");
  }
  return place;
}

bool is_tiled(const function& kernel) { return kernel.has_teams() && std::ranges::any_of(kernel.code, is_tile_value); }

}  // namespace yoke::ir
