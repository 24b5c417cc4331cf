// Making buffers, and finding them by address: to a kernel a buffer is a view like any other.

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <deque>
#include <map>
#include <yoke/error.hpp>

#include "data/buffer_state.hpp"

namespace yoke::runtime {
namespace {

struct registry {
  support::mutex mutex;
  /// By the address after the last byte.
  std::map<std::int64_t, std::weak_ptr<buffer_state>> buffers;
  /// The counters of lifetimes, which views may read at any time, and those that no buffer has at present.
  std::deque<std::atomic<std::uint64_t>> generations;
  std::vector<std::atomic<std::uint64_t>*> spare_generations;
};

/// Never destroyed: globals may be buffers.
registry& the_registry() {
  static auto* const all = new registry;
  return *all;
}

constinit std::atomic<std::int64_t> buffers_needing_care = 0;

/// Huge pages make a large buffer's first touch several times cheaper. It is only advice, so failure does not matter.
void ask_for_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr)
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace

std::shared_ptr<buffer_state> buffer_state::make(std::int64_t count, std::size_t element_size, detail::site where) {
  // Aligned to a cache line, so that no vector straddles two. calloc gets its zeros from the system for nothing.
  constexpr std::size_t alignment = 64;
  const auto elements = static_cast<std::size_t>(count);
  void* block = count >= 0 ? std::calloc(elements + alignment, element_size) : nullptr;
  if (block == nullptr) {
    throw usage_error(fmt::format("{}:{}: cannot allocate a buffer of {} elements of {} bytes.\nCheck the count.",
                                  where.file, where.line, count, element_size));
  }
  std::size_t room = (elements + alignment) * element_size;
  void* data = block;
  std::align(alignment, elements * element_size, data, room);
  ask_for_huge_pages(data, elements * element_size);

  const auto first = reinterpret_cast<std::intptr_t>(data);
  const ir::interval addresses{first, first + static_cast<std::int64_t>(elements * element_size)};
  auto made = std::make_shared<buffer_state>(block, addresses, element_size, where);
  auto& [mutex, buffers, generations, spares] = the_registry();
  const std::lock_guard lock(mutex);
  buffers[addresses.last] = made;
  if (spares.empty()) {
    // So that a destructor can give its own back without allocating.
    spares.reserve(std::bit_ceil(generations.size() + 1));
    spares.push_back(&generations.emplace_back());
  }
  made->generation_ = spares.back();
  spares.pop_back();
  made->life = {made->generation_, made->generation_->load()};
  return made;
}

buffer_state::buffer_state(void* block, ir::interval addresses, std::size_t size_of_element, detail::site where)
    : bytes(addresses), element_size(size_of_element), block_(block), where_(where), on_host_(addresses) {}

buffer_state::~buffer_state() {
  if (needs_care_) --buffers_needing_care;
  {
    const std::lock_guard lock(the_registry().mutex);
    the_registry().buffers.erase(bytes.last);
    if (generation_ != nullptr) the_registry().spare_generations.push_back(generation_);
  }
  std::free(block_);
}

std::shared_ptr<buffer_state> buffer_state::at(std::int64_t address) {
  std::shared_ptr<buffer_state> found;
  {
    const std::lock_guard lock(the_registry().mutex);
    const auto next = the_registry().buffers.upper_bound(address);
    if (next != the_registry().buffers.end()) found = next->second.lock();
  }
  return found && found->bytes.first <= address ? found : nullptr;
}

std::vector<std::shared_ptr<buffer_state>> buffer_state::all() {
  std::vector<std::shared_ptr<buffer_state>> found;
  const std::lock_guard lock(the_registry().mutex);
  for (const auto& entry : the_registry().buffers) {
    if (auto alive = entry.second.lock()) found.push_back(std::move(alive));
  }
  return found;
}

bool buffer_state::any_needs_care() { return buffers_needing_care > 0; }

void buffer_state::update_flags() {
  // A context that was replaced can go once nothing is left in it.
  std::erase_if(replicas_, [&](const replica& copy) {
    return copy.valid.empty() && copy.memory->owner->is_replaced && !is_pinned(copy);
  });
  bytes_away_.store(bytes.size() - on_host_.total(), std::memory_order_release);
  needs_checking_.store(!loans_.empty() || is_scattered(), std::memory_order_release);
  const auto holds_any = [](const replica& copy) { return !copy.valid.empty(); };
  const bool needed = !loans_.empty() || !is_home() || std::any_of(replicas_.begin(), replicas_.end(), holds_any);
  if (needs_care_ == needed) return;
  needs_care_ = needed;
  buffers_needing_care += needed ? 1 : -1;
}

}  // namespace yoke::runtime
