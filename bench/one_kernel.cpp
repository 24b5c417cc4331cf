// The smallest user of Yoke. It prints the seconds that its first launch took.

#include <chrono>
#include <cstdio>
#include <vector>
#include <yoke/yoke.hpp>

int main() {
  std::vector<float> xs(1024, 1);
  std::vector<float> ys(1024, 1);
  const yoke::view x{xs};
  const yoke::view y{ys};
  const auto start = std::chrono::steady_clock::now();
  yoke::parallel_for(xs.size(), [&](auto i) { y[i] = 2.0F * x[i] + y[i]; });
  std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return ys.back() == 3 ? 0 : 1;
}
