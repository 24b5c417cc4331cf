// An item sums a few rows of one column in registers, so each element of b that it loads serves them all. The columns
// are cut into panels, so that a panel of b stays in a core's cache while all of a passes.

#include "mlp/product.hpp"

namespace mlp {
namespace {

using yoke::f32;
using yoke::i64;

constexpr std::int64_t widest_panel = 128;
/// With two vectors for each, that fills twelve of AVX2's sixteen registers.
constexpr std::int64_t most_tile_rows = 6;

std::int64_t parts_in(std::int64_t whole, std::int64_t part) { return (whole + part - 1) / part; }

}  // namespace

product::product(std::string name, const shape& size, const element& a, const element& b, const consumer& finish)
    : settings_{.name = std::move(name)},
      size_(size),
      panels_(parts_in(size.cols, widest_panel)),
      panel_width_(panels_ == 1 ? size.cols : parts_in(size.cols, 32 * panels_) * 32),
      tile_rows_(std::min(size.rows, most_tile_rows)) {
  // A copy in which each panel is contiguous pays if many rows use it.
  if (size.rows > 4 * most_tile_rows && (panels_ > 1 || size.b_is_transposed)) {
    packed_ = yoke::buffer<float>(panels_ * size.depth * panel_width_);
    pack_.emplace([&](i64 panel, i64 k, i64 lane) {
      const i64 col = panel * panel_width_ + lane;
      packed_[(panel * size.depth + k) * panel_width_ + lane] = select(col < size.cols, b(k, col), 0.0F);
    });
  }
  multiply_.emplace([&](i64 panel, i64 tile, i64 lane, f32 parameter) {
    const i64 col = panel * panel_width_ + lane;
    if (panels_ * panel_width_ > size.cols) yoke::if_(col >= size.cols, [] { yoke::return_(); });
    std::vector<f32> sums(static_cast<std::size_t>(tile_rows_));
    yoke::for_(0, size.depth, [&](auto k) {
      const f32 right = pack_ ? packed_[(panel * size.depth + k) * panel_width_ + lane] : b(k, col);
      for (std::int64_t row = 0; f32 & total : sums)
        total = fma(a(min(tile * tile_rows_ + row++, size.rows - 1), k), right, total);
    });
    for (std::int64_t row = 0; const f32& total : sums) {
      const i64 own = tile * tile_rows_ + row++;
      yoke::if_(own < size.rows, [&] { finish(own, col, total, parameter); });
    }
  });
}

void product::operator()(float parameter) const {
  if (pack_) yoke::parallel_for(yoke::range3{panels_, size_.depth, panel_width_}, (*pack_)(), {.name = "pack"});
  yoke::parallel_for(yoke::range3{panels_, parts_in(size_.rows, tile_rows_), panel_width_}, (*multiply_)(parameter),
                     settings_);
}

}  // namespace mlp
