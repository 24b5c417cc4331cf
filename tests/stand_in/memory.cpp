// The stand-in's allocations and copies. A card's addresses are none that the host could follow.

#include <cstring>
#include <utility>

#include "stand_in/state.hpp"

namespace stand_in {
namespace {

using allocation_map = std::map<device_address, std::shared_ptr<allocation>>;

allocation_map& on_cards() {
  static auto* const all = new allocation_map;
  return *all;
}

allocation_map& pinned() {
  static auto* const all = new allocation_map;
  return *all;
}

allocation_map::iterator holder_of(allocation_map& all, device_address address) {
  auto found = all.upper_bound(address);
  if (found == all.begin()) return all.end();
  --found;
  return address - found->first < found->second->bytes.size() ? found : all.end();
}

void remove(allocation_map& all, device_address first) {
  const auto found = all.find(first);
  require(found != all.end() && found->second->context == &current_context(),
          "memory is freed that the context did not allocate");
  require(found->second.use_count() == 1, "memory is freed while a command may use it");
  --found->second->context->objects;
  all.erase(found);
}

/// One side of a copy. Pageable memory has no owner.
struct place {
  std::byte* first;
  std::shared_ptr<allocation> owner{};
};

place on_card(device_address address, std::size_t extent, const CUctx_st& context) {
  const std::span<std::byte> bytes = bytes_at(address, context);
  require(extent > 0 && bytes.size() >= extent, "a copy leaves its allocation on the card");
  return {bytes.data(), holder_of(on_cards(), address)->second};
}

place on_host(const void* first, std::size_t extent) {
  const auto address = reinterpret_cast<device_address>(first);
  auto* const bytes = static_cast<std::byte*>(const_cast<void*>(first));
  const auto found = holder_of(pinned(), address);
  if (found == pinned().end()) return {bytes};
  require(address + extent <= found->first + found->second->bytes.size(), "a copy leaves its pinned memory");
  return {bytes, found->second};
}

std::size_t offset_of(const copy_side& side, std::size_t row, std::size_t plane) {
  return (plane * side.rows_in_plane + row) * side.pitch;
}

/// `source` is the context of the memory that is read.
status send_copy(const box_copy& box, CUstream_st* on, const CUctx_st& source) {
  const auto place_of = [&](const copy_side& side, const CUctx_st& context) {
    const std::size_t extent = offset_of(side, box.rows - 1, box.planes - 1) + box.run;
    return side.type == memory_type::device ? on_card(side.device, extent, context) : on_host(side.host, extent);
  };
  const place from = place_of(box.from, source);
  const place to = place_of(box.to, current_context());
  const auto move_runs = [box, read = from.first, written = to.first] {
    for (std::size_t k = 0; k < box.rows * box.planes; ++k)
      std::memcpy(written + offset_of(box.to, k % box.rows, k / box.rows),
                  read + offset_of(box.from, k % box.rows, k / box.rows), box.run);
  };
  enqueue(on, move_runs, {from.owner, to.owner});

  const std::size_t bytes = box.run * box.rows * box.planes;
  if (box.from.type == memory_type::host) control().bytes_uploaded += bytes;
  if (box.to.type == memory_type::host) control().bytes_downloaded += bytes;
  if (!from.owner || !to.owner) {
    control().bytes_pageable += bytes;
    run_all_of(on);
  }
  return status::success;
}

copy_side host_side(const void* first) { return {.type = memory_type::host, .host = first}; }
copy_side card_side(device_address first) { return {.type = memory_type::device, .device = first}; }

}  // namespace

device_address allocate(std::vector<std::byte> content) {
  constexpr device_address gap = 1 << 21;
  static device_address next = device_address{1} << 60;
  const device_address first = next;
  next += (content.size() / gap + 2) * gap;
  CUctx_st& context = current_context();
  context.used_bytes += content.size();
  ++context.objects;
  on_cards()[first] = std::make_shared<allocation>(allocation{&context, std::move(content)});
  return first;
}

void free_allocation(device_address first) {
  current_context().used_bytes -= bytes_at(first, current_context()).size();
  remove(on_cards(), first);
}

std::span<std::byte> bytes_at(device_address address, const CUctx_st& context) {
  const auto found = holder_of(on_cards(), address);
  if (found == on_cards().end() || found->second->context != &context) return {};
  return std::span(found->second->bytes).subspan(address - found->first);
}

status cuMemAlloc_v2(device_address* first, std::size_t bytes) {
  return in_current_context(__func__, [&](CUctx_st& own) {
    if (bytes == 0) return invalid_value;
    if (own.used_bytes + control().taken_by_others + bytes > static_cast<std::uint64_t>(setting("megabytes", 1024))
                                                                 << 20)
      return status::out_of_memory;
    ++control().allocations;
    *first = allocate(std::vector(bytes, std::byte{0xcd}));
    return status::success;
  });
}

status cuMemFree_v2(device_address first) {
  const std::lock_guard lock(the_lock());
  free_allocation(first);
  return status::success;
}

status cuMemHostAlloc(void** first, std::size_t bytes, unsigned /*flags*/) {
  return in_current_context(__func__, [&](CUctx_st& own) {
    const auto made = std::make_shared<allocation>(allocation{&own, std::vector(bytes, std::byte{0xcd})});
    *first = made->bytes.data();
    pinned()[reinterpret_cast<device_address>(*first)] = made;
    ++own.objects;
    ++control().allocations;
    return status::success;
  });
}

status cuMemFreeHost(void* first) {
  const std::lock_guard lock(the_lock());
  remove(pinned(), reinterpret_cast<device_address>(first));
  return status::success;
}

status cuPointerGetAttributes(unsigned count, pointer_attribute* questions, void** answers, device_address address) {
  return in_current_context(__func__, [&](CUctx_st&) {
    const auto found = holder_of(on_cards(), address);
    // Of memory that CUDA does not know, all answers are null.
    for (unsigned k = 0; k < count && found != on_cards().end(); ++k) {
      const auto answer = [&]<class T>(T value) { *static_cast<T*>(answers[k]) = value; };
      switch (questions[k]) {
        case pointer_attribute::context: answer(found->second->context); break;
        case pointer_attribute::memory_type: answer(memory_type::device); break;
        case pointer_attribute::is_managed: answer(0U); break;
        case pointer_attribute::device: answer(found->second->context->card); break;
        case pointer_attribute::range_start: answer(found->first); break;
        case pointer_attribute::range_size: answer(found->second->bytes.size()); break;
      }
    }
    return status::success;
  });
}

status cuMemcpyHtoDAsync_v2(device_address to, const void* from, std::size_t bytes, CUstream_st* on) {
  return in_current_context(
      __func__, [&](CUctx_st& own) { return send_copy({host_side(from), card_side(to), bytes, 1, 1}, on, own); });
}

status cuMemcpyDtoHAsync_v2(void* to, device_address from, std::size_t bytes, CUstream_st* on) {
  return in_current_context(
      __func__, [&](CUctx_st& own) { return send_copy({card_side(from), host_side(to), bytes, 1, 1}, on, own); });
}

status cuMemcpyDtoDAsync_v2(device_address to, device_address from, std::size_t bytes, CUstream_st* on) {
  require(std::max(to, from) - std::min(to, from) >= bytes, "a copy overlaps itself");
  return in_current_context(
      __func__, [&](CUctx_st& own) { return send_copy({card_side(from), card_side(to), bytes, 1, 1}, on, own); });
}

status cuMemcpy3DAsync_v2(const box_copy* box, CUstream_st* on) {
  for (const copy_side& side : {box->from, box->to}) {
    require(side.x + side.y + side.z + side.level == 0 && side.array == nullptr && side.reserved == nullptr,
            "a box has parts that the stand-in does not know");
    require(side.pitch >= box->run && std::cmp_less_equal(side.pitch, setting("pitch", INT32_MAX)),
            "a box has a bad pitch");
    require(side.rows_in_plane >= box->rows, "a box's planes overlap");
  }
  return in_current_context(__func__, [&](CUctx_st& own) { return send_copy(*box, on, own); });
}

status cuMemcpyPeerAsync(device_address to, CUctx_st* target, device_address from, CUctx_st* source, std::size_t bytes,
                         CUstream_st* on) {
  return in_current_context(__func__, [&](CUctx_st& own) {
    require(target == &own && source->holds > 0, "a copy between cards has the wrong contexts");
    if (source->is_lost) return illegal_address;
    // Without the peer's leave, the driver goes through the host.
    (own.peers.contains(source) ? control().bytes_between_cards : control().bytes_downloaded) += bytes;
    return send_copy({card_side(from), card_side(to), bytes, 1, 1}, on, *source);
  });
}

}  // namespace stand_in
