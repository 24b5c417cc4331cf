#pragma once

// Each kind of tiling: the ones that suit a kernel, and their code.

#include "tiles/tiling.hpp"

namespace yoke::ir {

std::vector<tiling> sharing_tilings(const function& kernel, const tile_target& target);
function share_in_tiles(const function& kernel, const tiling& how);

std::vector<tiling> accumulating_tilings(const function& kernel, const tile_target& target);
function accumulate_in_tiles(const function& kernel, const tiling& how);

std::vector<tiling> streaming_tilings(const function& kernel, const tile_target& target);
function stream_in_tiles(const function& kernel, const tiling& how);

}  // namespace yoke::ir
