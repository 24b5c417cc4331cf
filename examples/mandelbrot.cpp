// A lambda with a loop whose length differs from item to item. Try it with YOKE_DEVICES=all.

#include <iostream>
#include <string_view>
#include <yoke/yoke.hpp>

int main() try {
  constexpr int height = 31;
  constexpr int width = 78;
  constexpr int limit = 256;

  yoke::buffer<int> steps(height * width);
  const yoke::report report = yoke::parallel_for(yoke::range2{height, width}, [&](auto row, auto col) {
    const yoke::f32 cx = yoke::cast<float>(col) * (3.0F / width) - 2.1F;
    const yoke::f32 cy = yoke::cast<float>(row - height / 2) * (2.4F / height);
    yoke::f32 zx = 0.0F;
    yoke::f32 zy = 0.0F;
    yoke::i32 k = 0;
    yoke::while_([&] { return k < limit && zx * zx + zy * zy < 4.0F; },
                 [&] {
                   const auto t = zx * zx - zy * zy + cx;
                   zy = 2.0F * zx * zy + cy;
                   zx = t;
                   k += 1;
                 });
    steps[row * width + col] = k;
  });

  constexpr std::string_view shades = "  .:-=+*";
  int printed = 0;
  for (const int k : steps.to_vector()) {
    std::cout << (k == limit ? '#' : shades[std::min(static_cast<std::size_t>(k / 3), shades.size() - 1)]);
    if (++printed % width == 0) std::cout << '\n';
  }
  std::cout << to_string(report);
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
