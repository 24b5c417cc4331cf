// The program of docs/tutorial.md, in each of its versions: heat spreads into a plate from its top edge.
//
//   plate VERSION   runs one of loop, views, buffers, reduction and batch
//   plate           runs them all, and checks that they agree

#include <algorithm>
#include <iostream>
#include <string_view>
#include <vector>
#include <yoke/yoke.hpp>

namespace {

constexpr std::size_t n = 2048;

std::vector<float> first_plate() {
  std::vector<float> cells(n * n, 20);
  std::fill_n(cells.begin(), n, 100);
  return cells;
}

std::vector<float> with_a_loop() {
  std::vector<float> now = first_plate();
  std::vector<float> next = now;
  for (int step = 0; step < 400; ++step) {
    for (std::size_t row = 1; row < n - 1; ++row) {
      for (std::size_t col = 1; col < n - 1; ++col) {
        const std::size_t at = row * n + col;
        next[at] = 0.25F * (now[at - n] + now[at + n] + now[at - 1] + now[at + 1]);
      }
    }
    std::swap(now, next);
  }
  return now;
}

void spread(yoke::view<const float> now, yoke::view<float> next) {
  const yoke::range inside{1, n - 1};
  yoke::parallel_for(yoke::range2{inside, inside}, [&](auto row, auto col) {
    const auto at = row * n + col;
    next[at] = 0.25F * (now[at - n] + now[at + n] + now[at - 1] + now[at + 1]);
  });
}

std::vector<float> with_views() {
  std::vector<float> now = first_plate();
  std::vector<float> next = now;
  for (int step = 0; step < 400; ++step) {
    spread(now, next);
    std::swap(now, next);
  }
  return now;
}

std::vector<float> with_buffers() {
  yoke::buffer<float> now(first_plate());
  yoke::buffer<float> next(first_plate());
  for (int step = 0; step < 400; ++step) {
    spread(now, next);
    std::swap(now, next);
  }
  return now.to_vector();
}

float largest_change(yoke::view<const float> a, yoke::view<const float> b) {
  return yoke::parallel_reduce(n * n, yoke::max, [&](auto at) { return yoke::abs(a[at] - b[at]); });
}

std::vector<float> with_a_reduction() {
  yoke::buffer<float> now(first_plate());
  yoke::buffer<float> next(first_plate());
  do {
    for (int step = 0; step < 100; ++step) {
      spread(now, next);
      std::swap(now, next);
    }
  } while (largest_change(now, next) > 0.06F);
  return now.to_vector();
}

std::vector<float> with_a_batch() {
  yoke::buffer<float> now(first_plate());
  yoke::buffer<float> next(first_plate());
  do {
    const yoke::report report = yoke::batch([&] {
      for (int step = 0; step < 100; ++step) {
        spread(now, next);
        std::swap(now, next);
      }
    });
    std::cout << to_string(report);
  } while (largest_change(now, next) > 0.06F);
  return now.to_vector();
}

}  // namespace

int main(int count, char** arguments) try {
  const std::string_view wanted = count > 1 ? arguments[1] : "";
  std::vector<float> first_result;
  for (const auto& [name, version] : {std::pair{"loop", &with_a_loop},
                                      {"views", &with_views},
                                      {"buffers", &with_buffers},
                                      {"reduction", &with_a_reduction},
                                      {"batch", &with_a_batch}}) {
    if (!wanted.empty() && wanted != name) continue;
    const std::vector<float> cells = version();
    std::cout << name << ": " << cells[10 * n + n / 2] << " degrees, ten cells from the edge\n";
    if (first_result.empty()) first_result = cells;
    if (cells != first_result) throw std::runtime_error("That plate differs from the plain loop's.");
  }
  if (first_result.empty()) throw std::runtime_error("Usage: plate [loop|views|buffers|reduction|batch]");
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
