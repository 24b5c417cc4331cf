// A yoke::kernel, traced once and launched many times: heat spreads along a rod whose ends are held at 0 and 100.

#include <iomanip>
#include <iostream>
#include <vector>
#include <yoke/yoke.hpp>

int main() try {
  const yoke::kernel step{
      [](const yoke::i64& i, const yoke::f64& rate, yoke::span<const double> now, yoke::span<double> next) {
        next[i] = now[i] + rate * (now[i - 1] - 2 * now[i] + now[i + 1]);
      }};

  std::vector<double> start(21);
  start.back() = 100;
  yoke::buffer<double> now(start);
  yoke::buffer<double> next(start);
  for (int time = 0; time < 2000; ++time) {
    yoke::parallel_for(yoke::range{1, start.size() - 1}, step(0.4, now, next));
    std::swap(now, next);
  }

  for (const double degrees : now.to_vector()) std::cout << std::setprecision(4) << degrees << ' ';
  std::cout << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
