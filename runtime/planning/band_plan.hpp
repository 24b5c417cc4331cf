#pragma once

// How the host runs a chain of launches on more data than its caches hold. Each launch's range is cut into the same
// number of *bands*, and a band runs as soon as those that it depends on have, while their data is still near.
//
// Each thread first goes through a stretch of neighbouring bands, as far as those depend on no other stretch. With each
// launch of a stencil that is one band less at either end. The wedges that remain between the stretches run afterwards.

#include <memory>

#include "programs/variant.hpp"

namespace yoke::runtime {

/// What each band of a launch touches of buffers.
struct band_regions {
  /// `unit` is the number of items that bands should be multiples of.
  band_regions(const variant& code, const launch_request& call, std::int32_t bands, std::int64_t unit);

  struct piece {
    ir::interval bytes;
    std::int32_t band;
    std::int64_t reach = 0;  ///< The end of the piece that ends last, among this one and those before it.
  };

  std::vector<std::int64_t> cuts;  ///< The position at which each band begins, and the range's end.
  /// In the order of their first bytes.
  std::vector<piece> reads;
  std::vector<piece> writes;
  ir::interval_set all;
};

struct band_step {
  std::int32_t launch;
  std::int32_t band;
};

struct band_plan {
  std::size_t launches = 0;  ///< How many of the first it is for.
  /// Each list runs in order, and the lists of one phase may run at once.
  std::array<std::vector<std::vector<band_step>>, 2> phases;
};

/// For as many of the first launches as mostly find their data among the last `cache_bytes` that their thread touched.
band_plan plan_bands(std::span<const band_regions* const> launches, std::int32_t stretches, std::int64_t cache_bytes);

}  // namespace yoke::runtime
