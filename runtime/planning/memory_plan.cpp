#include "planning/memory_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "accelerator/connection.hpp"
#include "ir/foreign.hpp"
#include "pace.hpp"

namespace yoke::runtime {
namespace {

/// Room for a window's alignment.
constexpr std::int64_t padding = 8;

std::uint64_t bytes_in(ir::interval part) { return static_cast<std::uint64_t>(part.size()); }

/// The device memory that a chunk needs besides what stays.
struct chunk_needs {
  std::uint64_t total = 0;
  std::uint64_t largest = 0;

  void add(std::uint64_t block) {
    total += block;
    largest = std::max(largest, block);
  }
  auto operator<=>(const chunk_needs&) const = default;
};

chunk_needs needs_of(const memory_plan& plan, const ir::footprint& regions) {
  chunk_needs needs;
  std::vector<ir::interval> in_host_memory;
  for (std::size_t alias = 0; alias < plan.aliases.size(); ++alias) {
    const alias_plan& own = plan.aliases[alias];
    if (own.hull.size() == 0) continue;
    if (!plan.limits.copies) {
      in_host_memory.push_back(regions[alias].hull());
    } else if (own.how_long == stay::for_a_chunk || own.is_interleaved) {
      needs.add(bytes_in(regions[alias].hull()) + padding);
    } else if (own.needs_saved_copy) {
      needs.add(static_cast<std::uint64_t>(ir::intervals_around(regions[alias].writes).total()));
    }
  }
  for (const ir::interval& wrapping : plan_wrappings(std::move(in_host_memory)))
    needs.add(bytes_in(wrapping) + padding);
  return needs;
}

std::vector<alias_plan> describe_aliases(const survey& data, const device_limits& limits, bool in_place) {
  std::vector<alias_plan> aliases;
  aliases.reserve(data.aliases.size());
  for (std::size_t alias = 0; alias < data.aliases.size(); ++alias) {
    const alias_survey& seen = data.aliases[alias];
    aliases.push_back({.hull = seen.hull,
                       .is_written = !data.whole[alias].writes.empty(),
                       .is_accumulator = data.whole[alias].accumulates != ir::op::nothing,
                       .is_interleaved = seen.is_interleaved,
                       .has_shared_borders = seen.has_shared_borders,
                       .needs_saved_copy = seen.is_in_out && !in_place && (limits.saves_copies || !limits.copies)});
  }
  return aliases;
}

void choose_what_stays(memory_plan& plan, const survey& data, std::span<const buffer_facts> buffers,
                       std::uint64_t room) {
  const auto admit = [&](ir::interval block) {
    const bool fits =
        bytes_in(block) <= plan.limits.largest_block && plan.staying_bytes + bytes_in(block) <= room / 4 * 3;
    plan.staying_bytes += fits ? bytes_in(block) : 0;
    return fits;
  };
  // What is there already comes first, then what every chunk reads, then other buffers.
  for (const int turn : {0, 1, 2}) {
    for (std::size_t alias = 0; alias < plan.aliases.size(); ++alias) {
      alias_plan& own = plan.aliases[alias];
      const auto [buffer, is_there, is_programs] = buffers[alias];
      const bool is_common = data.aliases[alias].is_common;
      if (own.hull.size() == 0 || own.is_misaligned || turn != (is_there ? 0 : is_common ? 1 : 2)) continue;
      const ir::interval touched{own.hull.first / padding * padding, own.hull.last};
      if (buffer.size() > 0 &&
          (is_programs || std::ranges::count(plan.aliases, buffer, &alias_plan::block) > 0 || admit(buffer))) {
        own.how_long = stay::with_its_buffer;
        own.block = buffer;
        own.is_programs = is_programs;
      } else if (is_common && admit(touched)) {
        own.how_long = stay::for_the_launch;
        own.block = touched;
      }
    }
  }
}

/// Halves the chunks until those in flight fit into `room`.
void fit_chunks(memory_plan& plan, const variant& code, const launch_request& call, const survey& data,
                std::uint64_t room) {
  const std::int64_t items = call.range.items();
  const std::uint64_t largest_block = plan.limits.largest_block;
  chunk_needs needs = needs_of(plan, data.whole);
  plan.wraps_whole_launch = !plan.limits.copies && needs.largest <= largest_block && needs.total <= room;
  plan.depth = plan.limits.copies ? 3 : plan.wraps_whole_launch ? 2 : 1;
  for (std::uint64_t before = 2 * needs.total;
       !plan.wraps_whole_launch && (needs.largest > largest_block || plan.depth * needs.total > room);) {
    const bool shrinks = plan.most_items > 1 && 4 * needs.total < 3 * before;
    if (!shrinks && needs.largest <= largest_block && needs.total <= room) {
      plan.depth = 1;
      break;
    }
    if (plan.most_items == 1) {
      plan.why_too_large = fmt::format(
          "the elements of one item span {} bytes, {} of them in one array, and the device has {} and allocates "
          "at most {}",
          needs.total, needs.largest, room, largest_block);
      return;
    }
    before = needs.total;
    const std::int64_t size = plan.most_items /= 2;
    // The usual chunk counts. One that needs more, as where a transposed row ends, is cut when its turn comes.
    const auto needs_from = [&](std::int64_t from) { return needs_of(plan, code.footprint(call, from, from + size)); };
    std::array samples{needs_from(0), needs_from((items - size) / 2), needs_from(items - size)};
    std::ranges::sort(samples);
    needs = samples[1];
  }
  plan.chunk_bytes = needs.total;
  const auto chunks = static_cast<std::uint64_t>(items / plan.most_items + 1);
  plan.streaming_bytes = plan.limits.copies ? std::min<std::uint64_t>(plan.depth, chunks) * needs.total : 0;
}

/// Larger copies gain nothing, and take staging memory on the host.
std::int64_t items_worth_streaming(const memory_plan& plan, const survey& data, std::int64_t items) {
  constexpr double most_streamed = 32 << 20;
  double streamed = 1;
  for (std::size_t alias = 0; alias < plan.aliases.size(); ++alias) {
    const alias_plan& own = plan.aliases[alias];
    const scheduler::data_use& bytes = data.aliases[alias].bytes;
    if (plan.limits.copies ? !own.is_kept() : own.needs_saved_copy) streamed += std::max(bytes.read, bytes.written);
  }
  return scheduler::whole_items(static_cast<double>(items) * most_streamed / streamed) + 1;
}

}  // namespace

devices::place memory_plan::place_of(std::size_t alias, ir::interval hull, bool has_siblings) const {
  const alias_plan& own = aliases[alias];
  if (own.is_misaligned || (own.is_interleaved && has_siblings) || (own.is_accumulator && !own.is_kept()) ||
      own.hull.size() == 0)
    return devices::place::window;
  if (!limits.copies) return devices::place::host_memory;
  // Regions are estimates from above, so a chunk's may reach beyond those of the whole range.
  const bool strays = hull.size() > 0 && (hull.first < own.block.first || hull.last > own.block.last);
  return own.how_long == stay::for_a_chunk || strays ? devices::place::window : devices::place::resident;
}

bool memory_plan::fits(const ir::footprint& regions, std::uint64_t room) const {
  if (wraps_whole_launch) return true;
  const chunk_needs needs = needs_of(*this, regions);
  return needs.total <= room && needs.largest <= limits.largest_block;
}

memory_plan plan_memory(const variant& code, const launch_request& call, const survey& data,
                        std::span<const buffer_facts> buffers, const device_limits& limits) {
  memory_plan plan{.limits = limits,
                   .aliases = describe_aliases(data, limits, call.given->in_place),
                   .most_items = call.range.items()};
  for (std::size_t k = 0; code.kernel.foreign && k < plan.aliases.size(); ++k) {
    const std::uint32_t alias = code.kernel.arrays[k].alias;
    if (!limits.copies || buffers[alias].bytes.size() > 0)
      plan.aliases[alias].is_misaligned |= ir::address_of(call.bound.arrays[k]) % code.kernel.foreign->alignment != 0;
  }
  if (limits.private_bytes >= limits.budget) {
    plan.why_too_large =
        fmt::format("the private arrays of the items that it holds at once take {} bytes, and it has {}",
                    limits.private_bytes, limits.budget);
    return plan;
  }
  const std::uint64_t room = limits.budget - limits.private_bytes;
  if (limits.copies) choose_what_stays(plan, data, buffers, room);
  fit_chunks(plan, code, call, data, room - plan.staying_bytes);
  plan.most_items = std::min(plan.most_items, items_worth_streaming(plan, data, call.range.items()));
  return plan;
}

std::optional<memory_plan> plan_memory_at_once(const survey& data, std::span<const buffer_facts> buffers,
                                               const device_limits& limits) {
  if (limits.private_bytes >= limits.budget) return std::nullopt;
  memory_plan plan{
      .limits = limits, .aliases = describe_aliases(data, limits, false), .wraps_whole_launch = !limits.copies};
  const std::uint64_t room = limits.budget - limits.private_bytes;
  if (limits.copies) choose_what_stays(plan, data, buffers, room);
  const chunk_needs needs = needs_of(plan, data.whole);
  if (needs.largest > limits.largest_block || needs.total > room - plan.staying_bytes) return std::nullopt;
  plan.chunk_bytes = needs.total;
  plan.streaming_bytes = limits.copies ? needs.total : 0;
  return plan;
}

std::vector<ir::interval> plan_wrappings(std::vector<ir::interval> hulls) {
  std::ranges::sort(hulls, {}, &ir::interval::first);
  std::vector<ir::interval> wrappings;
  for (const ir::interval& hull : hulls) {
    if (hull.size() == 0) continue;
    const ir::interval own = devices::wrapping_of(hull);
    if (wrappings.empty() || wrappings.back().last <= own.first) {
      wrappings.push_back(own);
    } else {
      wrappings.back().last = std::max(wrappings.back().last, own.last);
    }
  }
  return wrappings;
}

}  // namespace yoke::runtime
