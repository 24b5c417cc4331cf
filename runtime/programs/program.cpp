#include "programs/program.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

namespace yoke::runtime {
namespace {

template <class T>
bool same_bytes(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

ir::trace without_owners(ir::trace recorded) {
  recorded.owners.clear();
  return recorded;
}

}  // namespace

program::program(const ir::trace& first) : trace_(without_owners(first)), changing_(first.values.size()) {
  for (const ir::node& n : trace_.nodes) {
    if (n.code == ir::op::constant) fixed_slots_.push_back(n.a);
  }
}

bool program::has_shape_of(const ir::trace& other) const {
  return same_bytes(trace_.nodes, other.nodes) && same_bytes(trace_.sites, other.sites) &&
         same_bytes(trace_.tables, other.tables) &&
         std::equal(trace_.arrays.begin(), trace_.arrays.end(), other.arrays.begin(), other.arrays.end(),
                    [](const detail::memory& a, const detail::memory& b) { return a.type == b.type; });
}

// Constants that change one after another must not cost a compilation each. So the second change gives up all
// floating-point constants, which gain little from being known, and the fourth gives up the rest.
void program::generalise(std::span<const std::uint64_t> values) {
  ++generalisations_;
  std::map<std::tuple<ir::scalar, std::uint64_t, std::uint64_t>, std::uint32_t> first_with_change;
  for (const ir::node& n : trace_.nodes) {
    if (n.code != ir::op::constant || changing_[n.a]) continue;
    const bool changes = values[n.a] != trace_.values[n.a];
    changing_[n.a] = changes || generalisations_ >= (ir::is_float(n.type) ? 2 : 4);
    if (!changes || !may_join_ || ir::is_float(n.type)) continue;
    const auto [first, is_first] = first_with_change.try_emplace({n.type, trace_.values[n.a], values[n.a]}, n.a);
    if (!is_first) joined_.emplace(n.a, first->second);
  }
  std::erase_if(fixed_slots_, [&](std::uint32_t slot) { return changing_[slot]; });
  kernels_.clear();
}

ir::trace program::joined_trace() const {
  ir::trace joined = trace_;
  for (ir::node& n : joined.nodes) {
    if (n.code == ir::op::constant && joined_.contains(n.a)) n.a = joined_.at(n.a);
  }
  return joined;
}

std::shared_ptr<checked_kernel> program::kernel_for(std::span<const std::uint64_t> values,
                                                    const ir::launch_layout& layout, const ir::origin& source) {
  const std::lock_guard lock(mutex_);
  // They were equal by chance. Guessing again could cost a compilation each time.
  if (std::ranges::any_of(joined_, [&](const auto& pair) { return values[pair.first] != values[pair.second]; })) {
    may_join_ = false;
    joined_.clear();
    kernels_.clear();
  }
  if (std::any_of(fixed_slots_.begin(), fixed_slots_.end(),
                  [&](std::uint32_t slot) { return values[slot] != trace_.values[slot]; })) {
    generalise(values);
  }
  for (const std::shared_ptr<checked_kernel>& known : kernels_) {
    if (known->layout == layout) return known;
  }
  const std::uint64_t identity = XXH3_64bits(trace_.nodes.data(), trace_.nodes.size() * sizeof(ir::node));
  return kernels_.emplace_back(
      std::make_shared<checked_kernel>(layout, ir::to_function(joined_trace(), changing_, layout, source), identity));
}

std::shared_ptr<program> program_for(const ir::trace& recorded, std::uintptr_t lambda) {
  constexpr std::size_t most_programs = 1024;
  struct entry {
    std::shared_ptr<program> code;
    std::uint64_t last_use = 0;
  };
  struct table {
    support::mutex mutex;
    std::unordered_map<std::uint64_t, entry> entries;
    std::uint64_t uses = 0;
  };
  // Never destroyed: kernels may run while the program exits.
  static auto& cache = *new table;

  std::uint64_t key = XXH3_64bits_withSeed(recorded.nodes.data(), recorded.nodes.size() * sizeof(ir::node), lambda);
  key = XXH3_64bits_withSeed(recorded.sites.data(), recorded.sites.size() * sizeof(detail::site), key);
  const std::lock_guard lock(cache.mutex);
  entry& found = cache.entries[key];
  found.last_use = ++cache.uses;
  if (!found.code || !found.code->has_shape_of(recorded)) found.code = std::make_shared<program>(recorded);
  if (cache.entries.size() > most_programs) {
    cache.entries.erase(std::min_element(cache.entries.begin(), cache.entries.end(), [](const auto& a, const auto& b) {
      return a.second.last_use < b.second.last_use;
    }));
  }
  return found.code;
}

}  // namespace yoke::runtime
