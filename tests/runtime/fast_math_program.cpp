// Built and linked with -ffast-math, which flushes subnormals in every thread of the process.

#include <algorithm>
#include <bit>
#include <cstdio>
#include <yoke/yoke.hpp>

namespace {

unsigned twice_the_least_float() {
  const volatile auto least = std::bit_cast<float>(1U);
  return std::bit_cast<unsigned>(least + least);
}

}  // namespace

int main() {
  const unsigned before = twice_the_least_float();
  std::vector<unsigned> bits(300000, 1);
  const yoke::view floats = yoke::view{bits}.as<float>();
  yoke::parallel_for(bits.size(), [&](auto i) { floats[i] += floats[i]; }, {.devices = "host,opencl:0"});
  std::printf("plain C++ gives %u, kernels give %u, plain C++ gives %u\n", before, std::ranges::min(bits),
              twice_the_least_float());
}
