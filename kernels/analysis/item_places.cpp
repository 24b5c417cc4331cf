#include "analysis/item_places.hpp"

#include <algorithm>

namespace yoke::ir {

item_place place_of(const function& kernel, const bindings& bound, const access& found) {
  const detail::memory& array = bound.arrays[kernel[found.at].immediate];
  const auto bytes_of = [&](const value_range& elements) {
    return value_range{address_of(array) + elements.low * array.stride,
                       address_of(array) + elements.high * array.stride + size_of(array.type) - 1};
  };
  const value_range elements = found.bounds.meet({0, array.count - 1});
  item_place place{.bytes = elements.empty() ? value_range{0, -1} : bytes_of(elements),
                   .writes = is_write(kernel[found.at].code)};
  for (unsigned d = 0; d < dimensions; ++d) place.steps[d] = found.steps[d] * array.stride;
  if (found.offsets.within({-(wide{1} << 70), wide{1} << 70})) place.offsets = bytes_of(found.offsets);
  return place;
}

std::array<unsigned, dimensions> by_step(const std::array<wide, dimensions>& steps) {
  std::array<unsigned, dimensions> order{0, 1, 2};
  std::ranges::sort(order, {}, [&](unsigned d) { return magnitude(steps[d]); });
  return order;
}

bool keep_items_apart(std::span<const item_place> places, const box& items) {
  std::optional<value_range> offsets;
  for (const item_place& place : places) {
    if (!place.offsets || place.steps != places[0].steps) return false;
    offsets = offsets.value_or(*place.offsets).hull(*place.offsets);
  }
  if (!offsets) return true;
  wide width = offsets->high - offsets->low + 1;
  for (const unsigned d : by_step(places[0].steps)) {
    const wide step = magnitude(places[0].steps[d]);
    if (items.extent(d) > 1 && (step < width || step > wide{1} << 62)) return false;
    width += step * (items.extent(d) - 1);
  }
  return true;
}

std::vector<item_place> find_item_places(const function& kernel, const outline& shape, const bindings& bound,
                                         const box& items) {
  std::vector<item_place> places;
  for (const access& found : find_accesses(kernel, shape, bound, items)) {
    if (!kernel.array_of(found.at).is_private()) places.push_back(place_of(kernel, bound, found));
  }
  return places;
}

bool depend_item_by_item(std::span<const item_place> earlier, std::span<const item_place> later, const box& items) {
  return std::ranges::all_of(earlier, [&](const item_place& one) {
    return std::ranges::all_of(later, [&](const item_place& other) {
      return (!one.writes && !other.writes) || one.bytes.meet(other.bytes).empty() ||
             keep_items_apart(std::array{one, other}, items);
    });
  });
}

}  // namespace yoke::ir
