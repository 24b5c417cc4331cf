// A program of scripts/check-release. The archive's library carries a part of libstdc++, and must still share the
// program's exceptions and its `new`.

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <yoke/yoke.hpp>

namespace {
std::atomic<int> allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

int main() {
  yoke::buffer<int> values(10);
  try {
    yoke::parallel_for(11, [&](auto i) { values[i] = 1; });
  } catch (const yoke::bounds_error&) {
    std::printf("caught, with %d in flight\n", std::uncaught_exceptions());
  }
  const int before = allocations;
  yoke::discover_platform();
  std::puts(allocations > before ? "one heap" : "two heaps");
}
