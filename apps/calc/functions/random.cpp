// Random numbers, which are new in each run. The last two arguments of a call are added when it is read: a number that
// no other call has, and the formula's own cell.

#include <random>
#include <yoke/yoke.hpp>

#include "calc/functions/family.hpp"

namespace calc {
namespace {

/// From 0 up to 1.
f64 draw(call& c) {
  // In an array, and not a constant, so that the next run finds its kernel in the cache.
  static const std::uint64_t seed = [] {
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>()(source);
  }();
  const i64 row = c.within().position_in(c.argument(c.count() - 1)).first;
  const i64 stream = yoke::cast<std::int64_t>(c.number(c.count() - 2)) * most_rows + row;
  return yoke::random_stream(yoke::view<const std::uint64_t>(&seed, 1)[0], yoke::cast<std::uint64_t>(stream))
      .uniform<double>();
}

value draw_between(call& c) {
  const f64 low = ceil(snapped(c.number(0)));
  const f64 high = ceil(snapped(c.number(1)));
  require(c, low <= high);
  return min(low + floor(draw(c) * (high - low + 1)), high);
}

}  // namespace

std::span<const function> random_functions() {
  static const std::vector<function> all{
      {"RAND", 0, 0, [](call& c) { return value::finite(draw(c)); }},
      {"RANDBETWEEN", 2, 2, draw_between},
  };
  return all;
}

}  // namespace calc
