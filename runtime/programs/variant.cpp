#include "programs/variant.hpp"

#include <algorithm>
#include <atomic>

#include "analysis/characteristics.hpp"
#include "hashing.hpp"

namespace yoke::runtime {
namespace {

constinit std::atomic<std::uint64_t> variants_made = 0;

bool is_irregular(const ir::function& kernel, const characteristics& traits) {
  constexpr double operations_that_matter = 50;
  const auto branches = [](const ir::instruction& in) { return in.code == ir::op::if_begin && !in.is_rare(); };
  return traits.has_open_loop || (traits.operations_per_item > operations_that_matter &&
                                  std::any_of(kernel.code.begin(), kernel.code.end(), branches));
}

}  // namespace

variant::variant(ir::launch_layout for_layout, ir::function lowered, std::uint64_t of_source)
    : identity(of_source),
      serial(++variants_made),
      layout(std::move(for_layout)),
      kernel(std::move(lowered)),
      shape(kernel),
      traits(ir::characterise(kernel)),
      irregular(is_irregular(kernel, traits)),
      written(ir::written_arrays(kernel)),
      deciding_slots_{ir::slots_deciding_accesses(kernel, ir::of_arrays::all),
                      ir::slots_deciding_accesses(kernel, ir::of_arrays::written)} {}

std::uint64_t variant::hash_of_accesses(const launch_request& call, ir::of_arrays which) const {
  const auto values = call.bound.values;
  std::uint64_t hash =
      support::hash_of(values.subspan(kernel.first_size_slot), support::hash_of<ir::box>({&call.range, 1}, serial));
  for (const std::size_t slot : deciding_slots_[static_cast<std::size_t>(which)]) support::mix(hash, values[slot]);
  return hash;
}

}  // namespace yoke::runtime
