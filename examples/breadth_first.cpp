// A breadth-first search, with one launch for each level: how many moves a knight needs from a corner of a large board.

#include <iostream>
#include <utility>
#include <yoke/yoke.hpp>

int main() try {
  constexpr int side = 200;
  constexpr int unseen = -1;
  const yoke::table<int> down{1, 2, 2, 1, -1, -2, -2, -1};
  const yoke::table<int> across{2, 1, -1, -2, -2, -1, 1, 2};

  yoke::buffer<int> moves(side * side);
  yoke::parallel_for(moves.size(), [&](auto square) { moves[square] = yoke::select(square == 0, 0, unseen); });
  yoke::buffer<int> frontier(side * side);
  yoke::buffer<int> next(side * side);

  for (int level = 1, count = 1; count > 0; ++level) {
    yoke::buffer<int> found(1);
    yoke::parallel_for(count, [&](auto i) {
      yoke::for_(0, 8, [&](auto move) {
        const auto row = frontier[i] / side + down[move];
        const auto col = frontier[i] % side + across[move];
        yoke::if_(row < 0 || row >= side || col < 0 || col >= side, [] { yoke::continue_(); });
        // Several items may reach a square, and just one of them claims it.
        yoke::if_(yoke::atomic_compare_exchange(moves[row * side + col], unseen, level) == unseen,
                  [&] { next[yoke::atomic_add(found[0], 1)] = row * side + col; });
      });
    });
    count = found.to_vector()[0];
    std::swap(frontier, next);
  }

  const auto [furthest, mean] =
      yoke::parallel_reduce(moves.size(), std::tuple{yoke::max, yoke::mean},
                            [&](auto square) { return std::tuple{moves[square], moves[square]}; });
  std::cout << "furthest " << furthest << ", mean " << mean << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
