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

constinit std::atomic<std::uint64_t> programs_made = 0;

class recent_programs {
 public:
  /// Never destroyed: kernels may run while the program exits.
  static recent_programs& all() {
    static auto* const only = new recent_programs;
    return *only;
  }

  std::shared_ptr<program> find(std::uint64_t key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    found->second.last_use = ++uses_;
    return found->second.code;
  }

  /// Returns the program that another thread has put in the place of `replaced` meanwhile, and otherwise `code`.
  std::shared_ptr<program> keep(std::uint64_t key, std::shared_ptr<program> code, const program* replaced) {
    constexpr std::size_t most_programs = 1024;
    const std::lock_guard lock(mutex_);
    entry& own = entries_[key];
    if (!own.code || own.code.get() == replaced) own.code = std::move(code);
    own.last_use = ++uses_;
    if (entries_.size() > most_programs)
      entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& each) { return each.second.last_use; }));
    return own.code;
  }

 private:
  struct entry {
    std::shared_ptr<program> code;
    std::uint64_t last_use = 0;
  };

  support::mutex mutex_;
  std::unordered_map<std::uint64_t, entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace

program::program(const ir::trace& first, std::optional<trace_in_tiles> items)
    : serial(++programs_made), trace_(without_owners(first)), items_(std::move(items)), changing_(first.values.size()) {
  if (items_) items_->recorded.owners.clear();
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

ir::function program::lowered(const ir::launch_layout& layout, const ir::origin& source) const {
  ir::function kernel = ir::to_function(joined_trace(), changing_, layout, source);
  if (!items_) return kernel;
  // The arrays' sizes follow all of the values.
  ir::trace of_items = items_->recorded;
  of_items.values = trace_.values;
  kernel.tiles = std::make_shared<const ir::tiled_items>(
      ir::to_function(of_items, changing_, {items_->rank, false, layout.arrays}, source), items_->tiles,
      items_->arrays);
  return kernel;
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
  return kernels_.emplace_back(std::make_shared<checked_kernel>(layout, lowered(layout, source), identity));
}

std::shared_ptr<program> program_for(const ir::trace& recorded, std::uintptr_t lambda) {
  std::uint64_t key = XXH3_64bits_withSeed(recorded.nodes.data(), recorded.nodes.size() * sizeof(ir::node), lambda);
  key = XXH3_64bits_withSeed(recorded.sites.data(), recorded.sites.size() * sizeof(detail::site), key);
  std::shared_ptr<program> code = recent_programs::all().find(key);
  while (!code || !code->has_shape_of(recorded))
    code = recent_programs::all().keep(key, std::make_shared<program>(recorded), code.get());
  return code;
}

std::shared_ptr<program> program_under(std::uint64_t key, support::function_ref<std::shared_ptr<program>()> make) {
  std::shared_ptr<program> code = recent_programs::all().find(key);
  return code ? code : recent_programs::all().keep(key, make(), nullptr);
}

}  // namespace yoke::runtime
