// Kernels of teams on the host, beside the same tiling in C++ on oneTBB. Neither side fuses a product with a sum.

#include <oneapi/tbb/parallel_for.h>

#include <yoke/yoke.hpp>

#include "duel.hpp"
#include "one_core_each.hpp"

namespace {

struct eight_floats {
  float lanes __attribute__((vector_size(32)));
};

std::vector<float> some_matrix(std::size_t n) {
  std::vector<float> cells = bench::random_elements<float>();
  cells.resize(n * n);
  return cells;
}

/// Calls `body(tile's row, tile's column)` for each tile of a square.
template <class Body>
void for_each_tile(std::size_t tiles, const Body& body) {
  tbb::parallel_for(std::size_t{0}, tiles * tiles, [&](std::size_t k) { body(k / tiles, k % tiles); });
}

template <std::size_t N>
void time_transpose() {
  constexpr std::size_t side = 32;
  const std::vector<float> cells = some_matrix(N);
  std::vector<float> own(N * N);
  std::vector<float> peer(N * N);
  const auto with_yoke = [&, in = yoke::view{cells}, out = yoke::view{own}] {
    yoke::parallel_for(
        yoke::teams{yoke::range2{N / side, N / side}, yoke::range2{side, side}}, [&](auto team, auto tr, auto tc) {
          yoke::team_array<float, side*(side + 1)> tile;
          team.each([&](auto r, auto c) { tile[r * (side + 1) + c] = in[(tr * side + r) * N + tc * side + c]; });
          team.each([&](auto r, auto c) { out[(tc * side + r) * N + tr * side + c] = tile[c * (side + 1) + r]; });
        });
  };
  const auto with_cpp = [&](std::size_t tr, std::size_t tc) {
    std::array<float, side*(side + 1)> tile;
    for (std::size_t r = 0; r < side; ++r) {
      for (std::size_t c = 0; c < side; ++c) tile[r * (side + 1) + c] = cells[(tr * side + r) * N + tc * side + c];
    }
    for (std::size_t r = 0; r < side; ++r) {
      for (std::size_t c = 0; c < side; ++c) peer[(tc * side + r) * N + tr * side + c] = tile[c * (side + 1) + r];
    }
  };
  bench::duel(
      fmt::format("Transpose of {0} by {0}", N), 101, with_yoke, [&] { for_each_tile(N / side, with_cpp); },
      [&] { return own == peer; });
}

template <std::size_t Side>
void time_product() {
  constexpr std::size_t n = 1024;
  const std::vector<float> cells = some_matrix(n);
  std::vector<float> own(n * n);
  std::vector<float> peer(n * n);
  const auto with_yoke = [&, in = yoke::view{cells}, out = yoke::view{own}] {
    yoke::parallel_for(yoke::teams{yoke::range2{n / Side, n / Side}, yoke::range2{Side, Side}},
                       [&](auto team, auto tr, auto tc) {
                         yoke::team_array<float, Side * Side> left;
                         yoke::team_array<float, Side * Side> right;
                         yoke::per_member<float> sum;
                         yoke::for_(0, n, Side, [&](auto start) {
                           team.each([&](auto r, auto c) {
                             left[r * Side + c] = in[(tr * Side + r) * n + start + c];
                             right[r * Side + c] = in[(start + r) * n + tc * Side + c];
                           });
                           team.each([&](auto r, auto c) {
                             yoke::for_(0, Side, [&](auto k) { sum += left[r * Side + k] * right[k * Side + c]; });
                           });
                         });
                         team.each([&](auto r, auto c) { out[(tr * Side + r) * n + tc * Side + c] = sum; });
                       });
  };
  // A row of sums stays in vector registers, which g++ does not manage for plain loops.
  const auto with_cpp = [&](std::size_t tr, std::size_t tc) {
    using row = std::array<eight_floats, Side / 8>;
    std::array<std::array<float, Side>, Side> left;
    std::array<row, Side> right;
    std::array<row, Side> sums{};
    for (std::size_t start = 0; start < n; start += Side) {
      for (std::size_t r = 0; r < Side; ++r) {
        std::copy_n(&cells[(tr * Side + r) * n + start], Side, left[r].begin());
        std::memcpy(&right[r], &cells[(start + r) * n + tc * Side], sizeof(row));
      }
      for (std::size_t r = 0; r < Side; ++r) {
        row sum = sums[r];
        for (std::size_t k = 0; k < Side; ++k) {
          for (std::size_t c = 0; c < sum.size(); ++c) sum[c].lanes += left[r][k] * right[k][c].lanes;
        }
        sums[r] = sum;
      }
    }
    for (std::size_t r = 0; r < Side; ++r) std::memcpy(&peer[(tr * Side + r) * n + tc * Side], &sums[r], sizeof(row));
  };
  bench::duel(
      fmt::format("Product of 1024 by 1024, in tiles of {}", Side), 21, with_yoke,
      [&] { for_each_tile(n / Side, with_cpp); }, [&] { return own == peer; });
}

int run(int /*argc*/, char** /*argv*/) {
  setenv("YOKE_DEVICES", "host", 0);
  fmt::print("| ms | Yoke | C++ | Ratio |\n|---|---|---|---|\n");
  time_transpose<1024>();
  time_transpose<3072>();
  time_product<16>();
  time_product<32>();
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
