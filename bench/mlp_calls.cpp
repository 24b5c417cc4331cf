// The network library behind C functions, for versus_mlp_peers.py.

#include "mlp/training.hpp"

/// Trains a network with 128 hidden units for three epochs at batch 128, and returns the seconds of the last.
extern "C" double epoch_seconds(const float* values, const float* labels, std::size_t rows, std::size_t columns) {
  const tabular::column digit{"", columns, true, 0, std::vector<std::string>(10)};
  tabular::dataset data{"",
                        {std::vector<tabular::column>(columns), digit, columns + 1},
                        {values, values + rows * columns},
                        {labels, labels + rows}};
  return mlp::train(std::move(data), {.batch = 128, .epochs = 3}).history.back().seconds;
}

/// c = a b, for square matrices. Every call must have the same arguments.
extern "C" void multiply(const float* a, const float* b, float* c, std::int64_t n) {
  const auto matrix = [n](auto* elements) {
    return yoke::view2(yoke::view(elements, static_cast<std::size_t>(n * n)), n, n);
  };
  static const mlp::product product(
      "product", {n, n, n}, matrix(a), matrix(b),
      [&](auto row, auto col, auto value, auto /*parameter*/) { matrix(c)(row, col) = value; });
  product();
}
