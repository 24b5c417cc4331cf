#include "data/placer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ir/foreign.hpp"
#include "opencl/device_memory.hpp"
#include "pace.hpp"

namespace yoke::runtime {
namespace {

using ir::interval_set;
using ir::intervals_around;
using place = devices::placement::kind;

/// Room for a window's alignment.
constexpr std::uint64_t padding = 8;
constexpr std::uint64_t page_padding = 8192;

bool reads_what_it_writes(const ir::alias_footprint& regions) { return ir::may_overlap(regions.reads, regions.writes); }

}  // namespace

placer::placer(devices::device& device, const variant& code, const launch& call, const launch_buffers& buffers,
               const survey& data)
    : most_items(call.range.items()),
      device_(device),
      memory_(*device.memory()),
      call_(call),
      buffers_(buffers),
      data_(data),
      copies_(call.wanted.force_copies || !memory_.figures.shares_host_memory),
      plan_(data.aliases.size()) {
  depth = copies_ ? 3 : 2;
  for (std::size_t k = 0; code.kernel.foreign && k < plan_.size(); ++k) {
    const std::uint32_t alias = code.kernel.arrays[k].alias;
    if (!copies_ || buffers.of(alias) != nullptr)
      plan_[alias].is_misaligned |= ir::address_of(call.bound.arrays[k]) % code.kernel.foreign->alignment != 0;
  }
  if (copies_) choose_what_stays();
  limit_chunks(code);
}

void placer::choose_what_stays() {
  const auto admit = [&](std::uint64_t bytes) {
    const bool fits = bytes <= memory_.largest && staying_bytes_ + bytes <= memory_.capacity / 4 * 3;
    staying_bytes_ += fits ? bytes : 0;
    return fits;
  };
  std::set<const buffer_state*> admitted;
  // What is there already comes first, then what every chunk reads, then other buffers.
  for (const int rank : {0, 1, 2}) {
    for (std::size_t alias = 0; alias < plan_.size(); ++alias) {
      const alias_survey& seen = data_.aliases[alias];
      buffer_state* buffer = buffers_.of(alias);
      if (seen.hull.size() == 0 || rank != (buffer != nullptr && buffer->last_use_on(device_) ? 0
                                            : seen.is_common                                  ? 1
                                                                                              : 2))
        continue;
      if (plan_[alias].is_misaligned) continue;
      if (buffer != nullptr && (admitted.contains(buffer) || admit(static_cast<std::uint64_t>(buffer->bytes.size())))) {
        admitted.insert(buffer);
        plan_[alias] = {.kind = stay::with_its_buffer, .origin = buffer->bytes.first};
      } else if (seen.is_common && admit(static_cast<std::uint64_t>(seen.hull.size()) + padding)) {
        plan_[alias] = {.kind = stay::for_the_launch,
                        .origin = seen.hull.first - seen.hull.first % std::int64_t{padding}};
      }
    }
  }
}

std::pair<std::uint64_t, std::uint64_t> placer::chunk_bytes(const ir::footprint& regions) const {
  std::uint64_t total = 0;
  std::uint64_t largest = 0;
  for (std::size_t alias = 0; alias < plan_.size(); ++alias) {
    const alias_survey& seen = data_.aliases[alias];
    std::uint64_t bytes = 0;
    if (plan_[alias].kind == stay::for_a_chunk || seen.is_interleaved) {
      if (seen.hull.size() > 0)
        bytes = static_cast<std::uint64_t>(regions[alias].hull().size()) + (copies_ ? padding : page_padding);
    } else if (seen.is_in_out && !call_.given->in_place) {
      bytes = static_cast<std::uint64_t>(intervals_around(regions[alias].writes).total());
    }
    total += bytes;
    largest = std::max(largest, bytes);
  }
  return {total, largest};
}

void placer::limit_chunks(const variant& code) {
  const std::uint64_t room = memory_.capacity - staying_bytes_;
  const std::int64_t items = call_.range.items();
  auto [total, largest] = chunk_bytes(data_.whole);
  for (std::uint64_t before = 2 * total; largest > memory_.largest || depth * total > room;) {
    const bool shrinks = most_items > 1 && 4 * total < 3 * before;
    if (!shrinks && largest <= memory_.largest && total <= room) {
      depth = 1;
      break;
    }
    if (most_items == 1) {
      why_too_large = fmt::format(
          "the elements of one item span {} bytes, {} of them in one array, and the device has {} and allocates "
          "at most {}",
          total, largest, room, memory_.largest);
      return;
    }
    before = total;
    most_items /= 2;
    // The usual chunk counts. One that needs more, as where a transposed row ends, is cut when its turn comes.
    const auto bytes_from = [&](std::int64_t from) {
      return chunk_bytes(code.footprint(call_, from, from + most_items));
    };
    std::array samples{bytes_from(0), bytes_from((items - most_items) / 2), bytes_from(items - most_items)};
    std::ranges::sort(samples);
    std::tie(total, largest) = samples[1];
  }
  chunk_room_ = total;
  streaming_bytes_ = std::min<std::uint64_t>(depth, static_cast<std::uint64_t>(items / most_items + 1)) * total;

  // Larger copies gain nothing, and take staging memory on the host.
  constexpr double most_streamed = 32 << 20;
  double streamed = 1;
  for (std::size_t alias = 0; alias < plan_.size(); ++alias) {
    const alias_survey& seen = data_.aliases[alias];
    if (copies_ ? !keeps(alias) : seen.is_in_out) streamed += std::max(seen.bytes.read, seen.bytes.written);
  }
  most_items = std::min(most_items, scheduler::whole_items(static_cast<double>(items) * most_streamed / streamed) + 1);
}

void placer::open(bool has_siblings, fetch_count& fetched) {
  has_siblings_ = has_siblings;
  std::set<const buffer_state*> staying;
  std::uint64_t needed = staying_bytes_ + (copies_ ? streaming_bytes_ : 0);
  for (std::size_t alias = 0; alias < plan_.size(); ++alias) {
    buffer_state* buffer = buffers_.of(alias);
    if (keeps(alias) && staying.insert(buffer).second && buffer->last_use_on(device_))
      needed -= static_cast<std::uint64_t>(buffer->bytes.size());
  }
  if (memory_.in_use() + needed > memory_.capacity) {
    std::map<std::uint64_t, std::shared_ptr<buffer_state>> by_age;
    for (const std::shared_ptr<buffer_state>& buffer : buffer_state::all()) {
      if (const auto used = buffer->last_use_on(device_); used && !staying.contains(buffer.get()))
        by_age[*used] = buffer;
    }
    for (auto oldest = by_age.begin(); oldest != by_age.end() && memory_.in_use() + needed > memory_.capacity; ++oldest)
      oldest->second->evict(device_, fetched);
  }
  for (std::size_t alias = 0; alias < plan_.size(); ++alias) {
    alias_plan& own = plan_[alias];
    if (own.kind == stay::with_its_buffer) own.memory = buffers_.of(alias)->copy_on(device_);
    if (own.kind == stay::for_the_launch && !own.memory)
      own.memory = memory_.allocate(static_cast<std::uint64_t>(data_.aliases[alias].hull.last - own.origin));
  }
  chunk_room_ = std::max(chunk_room_, (memory_.capacity - std::min(memory_.capacity, memory_.in_use())) / depth);
}

bool placer::holds(const ir::footprint& regions) const {
  const auto [total, largest] = chunk_bytes(regions);
  return total <= chunk_room_ && largest <= memory_.largest;
}

void placer::plan(placed_chunk& chunk) const {
  chunk.places.resize(plan_.size());
  chunk.only_there.resize(plan_.size());
  for (std::size_t alias = 0; alias < plan_.size(); ++alias) {
    const ir::alias_footprint& regions = chunk.regions[alias];
    const alias_survey& seen = data_.aliases[alias];
    devices::placement& at = chunk.places[alias];
    at.written = intervals_around(regions.writes);
    // Regions are estimates from above, so a chunk's may reach beyond those of the whole range.
    const bool strays = !(interval_set(regions.hull()) - seen.hull).empty() && !keeps(alias);
    if (plan_[alias].is_misaligned || (seen.is_interleaved && has_siblings_) ||
        (regions.accumulates != ir::op::nothing && !keeps(alias))) {
      at.where = place::window;
    } else if (!copies_) {
      at.where = place::host_memory;
    } else if (plan_[alias].memory && !strays) {
      at.where = place::resident;
      at.memory = plan_[alias].memory;
      at.origin = plan_[alias].origin;
    }
    if (at.where != place::window || (regions.vouched && !has_siblings_)) chunk.owned |= at.written;
  }
}

void placer::prepare(placed_chunk& chunk, fetch_count& fetched) {
  for (std::size_t alias = 0; alias < plan_.size(); ++alias) {
    const ir::alias_footprint& regions = chunk.regions[alias];
    devices::placement& at = chunk.places[alias];
    buffer_state* buffer = buffers_.of(alias);
    const bool protects = !call_.given->in_place && data_.aliases[alias].is_in_out && reads_what_it_writes(regions);
    if (at.where == place::resident && keeps(alias)) {
      at.missing = buffer->reserve(device_, needed_by(regions), fetched);
      chunk.only_there[alias] = buffer->only_on(device_, at.written);
      if (protects) at.saved = chunk.only_there[alias];
      continue;
    }
    if (buffer != nullptr) {
      buffer->bring_home(needed_by(regions), fetched);
      buffer->host_will_write(at.written, fetched);
    }
    if (at.where == place::host_memory && protects) at.saved = at.written;
    if (at.where == place::resident) {
      at.missing = needed_by(regions) - plan_[alias].uploaded;
      plan_[alias].uploaded |= at.missing;
    }
  }
}

void placer::commit(const placed_chunk& chunk) const {
  for (std::size_t alias = 0; alias < plan_.size(); ++alias) {
    const devices::placement& at = chunk.places[alias];
    if (buffers_.of(alias) == nullptr || at.written.empty()) continue;
    at.where == place::resident ? buffers_.of(alias)->device_wrote(device_, at.written)
                                : buffers_.of(alias)->host_wrote(at.written);
  }
}

bool placer::roll_back(const placed_chunk& chunk, devices::aftermath left, const std::string& reason) const {
  bool repeatable = true;
  for (std::size_t alias = 0; alias < plan_.size(); ++alias) {
    const devices::placement& at = chunk.places[alias];
    buffer_state* buffer = buffers_.of(alias);
    const bool in_out = left.ran && reads_what_it_writes(chunk.regions[alias]);
    if (at.where != place::resident || !keeps(alias)) {
      if (buffer != nullptr && left.ran) buffer->forget_on_devices(at.written);
      repeatable = repeatable && !(in_out && call_.given->in_place);
      continue;
    }
    const interval_set& only_there = chunk.only_there[alias];
    buffer->forget_on(device_, left.ran ? at.missing | (at.written - only_there) : at.missing);
    if (!in_out || only_there.empty()) continue;
    if (left.restored && !at.saved.empty()) {
      buffer->device_wrote(device_, only_there);
    } else {
      buffer->lose(only_there, fmt::format("{} failed while it changed the only copy: {}", device_.id(), reason));
    }
  }
  return repeatable;
}

void placer::evacuate(fetch_count& fetched) {
  for (alias_plan& own : plan_) own.memory.reset();
  for (const std::shared_ptr<buffer_state>& buffer : buffer_state::all()) buffer->evict(device_, fetched);
  memory_.release_spares();
}

}  // namespace yoke::runtime
