#include "algorithms/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <yoke/error.hpp>

#include "accelerator/driver_set_up.hpp"
#include "api/foreign_launch.hpp"
#include "api/launching.hpp"
#include "data/buffer_state.hpp"
#include "execution/tasks.hpp"
#include "ir/float_mode.hpp"
#include "launch/device_choice.hpp"

namespace yoke {

segments::segments(std::int64_t count, std::int64_t length, detail::site where) {
  if (count < 0 || length < 0 || ir::wide{count} * length > std::numeric_limits<std::int64_t>::max())
    detail::refuse(where, "the segments' count or length is negative, or has wrapped.\nCheck them.");
  offsets_.reserve(static_cast<std::size_t>(count) + 1);
  for (std::int64_t k = 0; k <= count; ++k) offsets_.push_back(k * length);
}

namespace runtime {
namespace {

using role = detail::foreign_parameter::role;

detail::foreign_argument array_argument(role kind, const sequence& array, std::int64_t per_tile) {
  return {{kind, array.type},
          static_cast<std::uint64_t>(array.element_size),
          {array.data, array.count * array.element_size, 1},
          per_tile == 0 ? arg::whole : arg::per_item(per_tile)};
}

std::shared_ptr<buffer_state> buffer_of(const sequence& array) {
  return array.count == 0 ? nullptr : buffer_state::at(reinterpret_cast<std::intptr_t>(array.data));
}

/// The device with the only copy of all of an input, or else the host. It gets named, which would let it be wrong.
std::string holder_of(std::initializer_list<sequence> inputs, const ir::float_operations& needed) {
  for (const sequence& input : inputs) {
    const std::shared_ptr<buffer_state> buffer = buffer_of(input);
    if (!buffer || buffer->is_home()) continue;
    const auto first = reinterpret_cast<std::intptr_t>(input.data);
    devices::accelerator* holder = buffer->holder_of({first, first + input.count * input.element_size});
    if (holder == nullptr || devices::drivers_are_inherited()) continue;
    if (holder->is_built_in() && !holder->exactness().why_unsound.empty()) continue;
    if (needed.none() || holder->exactness().why_inexact(needed).empty()) return holder->id();
  }
  return "host";
}

}  // namespace

std::int64_t common_length(const segments& parts) {
  const std::span<const std::int64_t> offsets = parts.offsets();
  if (parts.size() == 0 || offsets[0] != 0) return 0;
  const auto differs = [&](std::int64_t first, std::int64_t last) { return last - first != offsets[1]; };
  return std::ranges::adjacent_find(offsets, differs) == offsets.end() ? offsets[1] : 0;
}

detail::foreign_argument reads(const sequence& array, std::int64_t per_tile) {
  return array_argument(role::in, array, per_tile);
}
detail::foreign_argument writes(const sequence& array, std::int64_t per_tile) {
  return array_argument(role::out, array, per_tile);
}
detail::foreign_argument changes(const sequence& array, std::int64_t per_tile) {
  return array_argument(role::in_out, array, per_tile);
}
detail::foreign_argument local_bytes(std::int64_t bytes) { return {{role::local}, static_cast<std::uint64_t>(bytes)}; }

std::string opaque_type(const char* name, const sequence& array) {
  const std::int64_t unit = std::gcd(std::gcd(array.element_size, 8), reinterpret_cast<std::intptr_t>(array.data));
  const char* word = unit == 8 ? "ulong" : unit == 4 ? "uint" : unit == 2 ? "ushort" : "uchar";
  if (unit == array.element_size) return fmt::format("typedef {} {};\n", word, name);
  return fmt::format("typedef struct {{ {} words[{}]; }} {};\n", word, array.element_size / unit, name);
}

steps::steps(const char* algorithm, std::initializer_list<sequence> inputs, const options& given, detail::site where,
             const ir::float_operations& computing)
    : inner_{.name = given.name.empty() ? algorithm : given.name,
             .devices = given.devices,
             .schedule = given.schedule,
             .allow_inexact = given.allow_inexact,
             .in_place = given.in_place,
             .report_to = given.report_to,
             .check_bounds = given.check_bounds},
      whole_(open_launch(range(0, inputs.begin()->count).space(), given, where)) {
  whole_.source.name = inner_.name;
  whole_.source.has_own_items = true;
  wait_for_events(given.after);
  if (whole_.is_asked_to_stop()) whole_.throw_cancelled();
  if (given.report_to != nullptr) *given.report_to = {};
  if (!whole_.wanted.automatic) return;
  inner_.devices = holder_of(inputs, given.allow_inexact ? ir::float_operations() : computing);
  whole_.wanted = read_settings(inner_, whole_.source);
}

bool steps::stays_in_reach(const sequence& array) const {
  const auto works_in_place = [&](const chosen_device& chosen) {
    return chosen.device->info().shares_host_cores && !whole_.wanted.force_copies;
  };
  return buffer_of(array) || std::ranges::all_of(choose_devices(whole_.wanted, whole_.source), works_in_place);
}

void steps::refuse(std::string_view text) const { throw usage_error(fmt::format("{} {}", source().prefix(), text)); }

void steps::require_apart(const sequence& a, const sequence& b) const {
  const auto begins_before_end = [](const sequence& x, const sequence& y) {
    return x.count > 0 && std::less()(x.data, y.data + y.count * y.element_size);
  };
  if (begins_before_end(a, b) && begins_before_end(b, a)) refuse("is given arrays that overlap.\nUse separate ones.");
}

void steps::require_within(const segments& parts, const sequence& keys) const {
  const std::span<const std::int64_t> offsets = parts.offsets();
  for (std::size_t k = 0; k < offsets.size(); ++k) {
    const std::int64_t lowest = k == 0 ? 0 : offsets[k - 1];
    if (offsets[k] >= lowest && offsets[k] <= keys.count) continue;
    refuse(
        fmt::format("has {} as offset {} of its segments, which must be from {} to {}.\nOffsets do not fall, and lie "
                    "within the keys.",
                    offsets[k], k, lowest, keys.count));
  }
}

void steps::run(const std::string& source, const char* kernel, std::int64_t tiles,
                std::vector<detail::foreign_argument> arguments,
                support::function_ref<void(std::int64_t)> on_host) const {
  const auto run_tiles = [&](const detail::index_space& part) {
    const ir::standard_float_mode mode;
    for (std::int64_t tile = part.first.back(); tile < part.last.back(); ++tile) on_host(tile);
  };
  launch_own({own_program(source, kernel), std::move(arguments), {}, run_tiles}, tiles, whole_.range.items(), inner_,
             whole_.source.where);
}

void steps::run_on_host(std::vector<detail::foreign_argument> arguments, support::function_ref<void()> work) const {
  options on_host = inner_;
  on_host.devices = "host";
  launch_own({own_program("", "on_host"), std::move(arguments), {}, [&](const detail::index_space&) { work(); }}, 1,
             whole_.range.items(), on_host, whole_.source.where);
  if (only_host() || inner_.report_to == nullptr) return;
  leave_out_accelerators(*inner_.report_to, "its items may move anywhere, so one device runs it");
}

}  // namespace runtime
}  // namespace yoke
