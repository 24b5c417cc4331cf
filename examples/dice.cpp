// Random numbers, a histogram and two reductions: a million throws of two dice, with the same results on any devices.

#include <iomanip>
#include <iostream>
#include <yoke/yoke.hpp>

int main() try {
  constexpr int throws = 1'000'000;
  const auto spots = [](const yoke::i64& number) {
    yoke::random_stream random(2024, number);
    const yoke::u32 first = random.below(6);
    return first + random.below(6) + 2;
  };
  std::cout << "mean " << std::fixed << std::setprecision(1) << yoke::parallel_reduce(throws, yoke::mean, spots)
            << '\n';

  yoke::buffer<int> counts(13);
  yoke::parallel_for(throws, [&](auto i) { yoke::atomic_add(counts[spots(i)], 1); });
  const auto likeliest = yoke::parallel_reduce(counts.size(), yoke::argmax, [&](auto k) { return counts[k]; });
  std::cout << "likeliest " << likeliest.index << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
