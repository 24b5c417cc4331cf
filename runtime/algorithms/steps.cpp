#include "algorithms/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <yoke/error.hpp>

#include "accelerator/driver_set_up.hpp"
#include "api/batch_queue.hpp"
#include "api/foreign_launch.hpp"
#include "api/launching.hpp"
#include "api/open_batches.hpp"
#include "data/buffer_state.hpp"
#include "execution/tasks.hpp"
#include "hashing.hpp"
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

/// The step is one item, so with that item's part being all, the array is known to be overwritten.
detail::foreign_argument array_argument(role kind, const sequence& array) {
  return {{kind, ir::scalar::u8},
          1,
          {array.data, array.count * array.element_size, 1},
          kind == role::out && array.count > 0 ? arg::per_item(array.count * array.element_size) : arg::whole};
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

/// The length of every segment if they are rows from the start of the array, and otherwise 0.
std::int64_t common_length(const segments& parts) {
  const std::span<const std::int64_t> offsets = parts.offsets();
  if (parts.size() == 0 || offsets[0] != 0) return 0;
  const auto differs = [&](std::int64_t first, std::int64_t last) { return last - first != offsets[1]; };
  return std::ranges::adjacent_find(offsets, differs) == offsets.end() ? offsets[1] : 0;
}

}  // namespace

segment_bounds::segment_bounds(const segments& parts, const i64& segment) : are_rows(common_length(parts) != 0) {
  if (are_rows) {
    count = varying_number(parts.offsets()[1]);
    first = segment * count;
  } else {
    const view offsets(parts.offsets());
    first = offsets[segment];
    count = offsets[segment + 1] - first;
  }
}

i64 segment_bounds::operator[](const i64& within) const {
  return first + (are_rows ? clamp(within, 0, count - 1) : within);
}

void copy_element(const sequence& from, const i64& at, const sequence& to, const i64& place) {
  const auto address = [](const sequence& array) { return reinterpret_cast<std::intptr_t>(array.data); };
  const std::int64_t unit = std::gcd(std::gcd(from.element_size, 8), std::gcd(address(from), address(to)));
  const ir::scalar type = unit == 8   ? ir::scalar::u64
                          : unit == 4 ? ir::scalar::u32
                          : unit == 2 ? ir::scalar::u16
                                      : ir::scalar::u8;
  const std::int64_t words = from.element_size / unit;
  const auto word_of = [&](const sequence& array, const i64& element, const i64& word) {
    const detail::memory all{array.data, array.count * words, ir::size_of(type), type};
    return detail::record_element(detail::record_array(all), (element * words + word).handle(), {});
  };
  const auto copy_word = [&](const i64& word) {
    const detail::operand bits = detail::record_variable(type, word_of(from, at, word));
    detail::operand target = word_of(to, place, word);
    detail::record_assignment(target, bits);
  };
  if (words == 1) return copy_word(0);
  for_(std::int64_t{0}, words, copy_word);
}

detail::foreign_argument reads(const sequence& array) { return array_argument(role::in, array); }
detail::foreign_argument overwrites(const sequence& array) { return array_argument(role::out, array); }
detail::foreign_argument changes(const sequence& array) { return array_argument(role::in_out, array); }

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
  // Where the inputs are depends on what a batch still holds back.
  if (batch_queue* const batch = own_batch()) batch->settle();
  inner_.devices = holder_of(inputs, given.allow_inexact ? ir::float_operations() : computing);
  whole_.wanted = read_settings(inner_, whole_.source);
}

bool steps::has_gpu() const {
  const auto is_cpu = [](const chosen_device& chosen) { return chosen.device->info().type == device_type::cpu; };
  return !only_host() && !devices::drivers_are_inherited() &&
         !std::ranges::all_of(choose_devices(whole_.wanted, whole_.source), is_cpu);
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

void steps::run(std::int64_t tiles, std::int64_t members, std::initializer_list<std::uint64_t> constants,
                tile_body body, std::span<const detail::memory> in_doubt) const {
  launch_tiles({{0, tiles}, members, {{whole_.range}, in_doubt}, support::hash_of(std::span(constants))}, body, inner_,
               whole_.source.where);
}

void steps::run_on_host(std::vector<detail::foreign_argument> arguments, support::function_ref<void()> work) const {
  options on_host = inner_;
  on_host.devices = "host";
  run_host_step(std::move(arguments), whole_.range.items(), work, on_host, whole_.source.where);
  if (only_host() || inner_.report_to == nullptr) return;
  leave_out_accelerators(*inner_.report_to, "its items may move anywhere, so one device runs it");
}

}  // namespace runtime
}  // namespace yoke
