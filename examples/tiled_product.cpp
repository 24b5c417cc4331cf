// A matrix product in tiles. Each team brings two tiles at a time into its shared memory, where all its members use
// them.

#include <iostream>
#include <vector>
#include <yoke/yoke.hpp>

int main() try {
  constexpr std::size_t n = 256;
  constexpr std::size_t side = 16;
  std::vector<float> as(n * n);
  std::vector<float> bs(n * n);
  std::vector<float> cs(n * n);
  for (std::size_t k = 0; k < n * n; ++k) {
    as[k] = static_cast<float>(k % 7);
    bs[k] = static_cast<float>(k % 5);
  }
  const yoke::view2 a{as, n, n};
  const yoke::view2 b{bs, n, n};
  const yoke::view2 c{cs, n, n};

  const yoke::teams tiles{yoke::range2{n / side, n / side}, yoke::range2{side, side}};
  yoke::parallel_for(tiles, [&](auto team, auto tile_row, auto tile_col) {
    yoke::team_array<float, side * side> left;
    yoke::team_array<float, side * side> right;
    yoke::per_member<float> sum;
    yoke::for_(0, n, side, [&](auto start) {
      team.each([&](auto row, auto col) {
        left[row * side + col] = a(tile_row * side + row, start + col);
        right[row * side + col] = b(start + row, tile_col * side + col);
      });
      team.each([&](auto row, auto col) {
        yoke::for_(0, side, [&](auto k) { sum += left[row * side + k] * right[k * side + col]; });
      });
    });
    team.each([&](auto row, auto col) { c(tile_row * side + row, tile_col * side + col) = sum; });
  });

  std::cout << "trace " << yoke::parallel_reduce(n, yoke::sum, [&](auto k) { return c(k, k); }) << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
