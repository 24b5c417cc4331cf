#include "execution/guarded_copies.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "accelerator/chunk_run.hpp"
#include "ir/foreign.hpp"

namespace yoke::runtime {
namespace {

/// As large as the arrays, within limits, and aligned for any vector.
std::int64_t guard_zone_for(std::int64_t bytes) {
  constexpr std::int64_t least = 1 << 16;
  constexpr std::int64_t most = 1 << 24;
  return std::clamp(bytes / least * least + least, least, most);
}

std::uint64_t bits_of_one(std::optional<ir::scalar> type) {
  if (type == ir::scalar::f32) return std::bit_cast<std::uint32_t>(1.0F);
  return type == ir::scalar::f64 ? std::bit_cast<std::uint64_t>(1.0) : 1;
}

}  // namespace

guarded_copies::guarded_copies(kernel_state& code, launch& call, devices::accelerator& device)
    : kernel_(code.kernel),
      call_(call),
      link_(device.connect()),
      compiled_(static_cast<devices::accelerator_code&>(code.code_for(device, call))),
      addresses_(call.bound.arrays.size()),
      original_(addresses_.size()) {
  std::vector<ir::interval_set> arrays(addresses_.size());
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    const detail::memory& array = call.bound.arrays[k];
    if (array.count > 0)
      arrays[kernel_.arrays[k].alias].add({ir::address_of(array), ir::address_of(array) + array.count});
  }
  for (std::size_t alias = 0; alias < arrays.size(); ++alias) {
    if (arrays[alias].empty()) continue;
    const ir::interval own = arrays[alias].hull();
    const std::int64_t guard = guard_zone_for(own.size());
    addresses_[alias] = {own.first - guard, own.last + guard};
    original_[alias].resize(static_cast<std::size_t>(addresses_[alias].size()));
    std::copy_n(ir::in_host(own.first), own.size(), original_[alias].begin() + guard);
  }
  alternative_ = original_;
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    if (call.bound.arrays[k].count > 0) fill_alternative(k);
  }
}

// A kernel may use what it reads as an index, so the other values are tame: 1 for a 0, and 0 for all else.
void guarded_copies::fill_alternative(std::size_t array) {
  const std::size_t alias = kernel_.arrays[array].alias;
  const ir::foreign_parameter& given = kernel_.foreign->parameters[array];
  // Where a struct is only written, each byte must differ, since any may be padding.
  const bool is_bytewise = !given.type && given.kind == ir::foreign_parameter::role::out;
  const auto size = static_cast<std::size_t>(is_bytewise ? 1 : kernel_.foreign->element_sizes[array]);
  const std::uint64_t one = bits_of_one(given.type);
  const auto offset = static_cast<std::size_t>(ir::address_of(call_.bound.arrays[array]) - addresses_[alias].first);
  for (std::size_t at = offset % size; at + size <= original_[alias].size(); at += size) {
    std::byte* const element = &alternative_[alias][at];
    std::memset(element, 0, size);
    if (std::memcmp(element, &original_[alias][at], size) == 0) std::memcpy(element, &one, std::min(size, sizeof one));
  }
}

guarded_copies::image guarded_copies::input(std::span<const ir::interval_set> altered) const {
  image data = original_;
  for (std::size_t alias = 0; alias < altered.size(); ++alias) {
    for (const ir::interval& part : altered[alias]) {
      const std::int64_t at = part.first - addresses_[alias].first;
      std::copy_n(alternative_[alias].begin() + at, part.size(), data[alias].begin() + at);
    }
  }
  return data;
}

guarded_copies::image guarded_copies::run(image data, const ir::interval_set& items) const {
  std::vector<detail::memory> arrays(call_.bound.arrays.begin(), call_.bound.arrays.end());
  devices::chunk_plan plan{items.hull(), ir::footprint(arrays.size())};
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    const std::size_t alias = kernel_.arrays[k].alias;
    if (arrays[k].count > 0)
      arrays[k].data = data[alias].data() + (ir::address_of(arrays[k]) - addresses_[alias].first);
    ir::alias_footprint& regions = plan.regions[k];
    if (!data[k].empty())
      regions.reads = regions.writes = {{reinterpret_cast<std::intptr_t>(data[k].data()), std::ssize(data[k])}};
    plan.transfers.push_back(devices::plan_transfers(regions, devices::place::window, false, false));
  }
  for (const ir::interval& part : items)
    std::ranges::copy(compiled_.shapes().commands_for(call_.range, part), std::back_inserter(plan.commands));
  const ir::bindings bound{call_.bound.values, arrays};
  devices::chunk_run(*link_, compiled_, plan, {}, bound).finish({});
  return data;
}

}  // namespace yoke::runtime
