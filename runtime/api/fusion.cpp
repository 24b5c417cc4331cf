#include "api/fusion.hpp"

#include <algorithm>
#include <unordered_map>

#include "hashing.hpp"
#include "planning/launch_plan.hpp"

namespace yoke::runtime {
namespace {

/// A loop's kernel has little to gain, and its code is shaped for that loop. The others would mean something else
/// among the work of another launch.
bool is_plain_work(const held_launch& own) {
  return !own.code->kernel.guards && !own.code->kernel.foreign && !own.call->prints &&
         std::ranges::none_of(own.space.recorded.nodes, [](const ir::node& n) {
           return n.code == ir::op::loop_begin || n.code == ir::op::finish || n.code == ir::op::clear ||
                  n.code == ir::op::team || ir::is_atomic(n.code);
         });
}

bool go_together(const launch_request& a, const launch_request& b) {
  const auto terms = [](const launch_request& call) {
    return std::tie(call.rank, call.range, call.wanted.devices_text, call.wanted.sharing, call.wanted.allow_inexact,
                    call.wanted.force_copies, call.given->in_place, call.given->check_bounds);
  };
  return terms(a) == terms(b) && b.given->report_to == nullptr && !b.given->is_slight;
}

std::uint64_t key_of(const variant& code, const launch_request& call) {
  return plan_key(code, call, {}, ir::of_arrays::all);
}

/// Hashes of recent chains, each with whether its last launch can join the others in its lowest bit.
constinit std::array<std::atomic<std::uint64_t>, 1024> verdicts{};

bool remembered(std::uint64_t key, support::function_ref<bool()> decide) {
  std::atomic<std::uint64_t>& known = verdicts[key / 2 % verdicts.size()];
  std::uint64_t verdict = known.load(std::memory_order_relaxed);
  if (verdict / 2 != key / 2) {
    verdict = key / 2 * 2 + (decide() ? 1 : 0);
    known.store(verdict, std::memory_order_relaxed);
  }
  return verdict % 2 == 1;
}

/// Decides which chains are worth compiling. A program that launches a few kernels in ever new orders must not compile
/// for each, so only a kernel's first few chains are free. Others have to recur for as long as a compilation takes.
class fusion_budget {
 public:
  bool allows(std::uint64_t chain, std::uint64_t first_kernel, double seconds) {
    constexpr int free_chains = 4;
    constexpr double seconds_to_compile = 0.02;
    constexpr std::size_t most_known = 4096;
    const std::lock_guard lock(mutex_);
    if (chains_.size() == most_known) {
      chains_.clear();
      chains_begun_.clear();
    }
    const auto [known, is_new] = chains_.try_emplace(chain, seconds_to_compile);
    double& owed = known->second;
    if (is_new && chains_begun_[first_kernel]++ < free_chains) owed = 0;
    if (!is_new) owed -= seconds;
    return owed <= 0;
  }

  /// Never destroyed: globals may launch.
  static fusion_budget& only() {
    static auto* const budget = new fusion_budget;
    return *budget;
  }

 private:
  support::mutex mutex_;
  std::unordered_map<std::uint64_t, double> chains_;
  std::unordered_map<std::uint64_t, int> chains_begun_;
};

double rough_seconds(const held_launch& own) {
  constexpr double launch_seconds = 1e-6;
  constexpr double byte_seconds = 5e-11;
  return launch_seconds + byte_seconds * own.code->traits.bytes_per_item * static_cast<double>(own.call->range.items());
}

std::uint64_t identity_of(const held_launch& own) {
  std::uint64_t identity = own.code->identity;
  support::mix(identity, reinterpret_cast<std::uintptr_t>(own.call->source.where.file), own.call->source.where.line);
  return identity;
}

/// "scale + line 12".
void name_after(std::span<held_launch* const> chain, std::string& name) {
  name.clear();
  for (const held_launch* own : chain) {
    const ir::origin& source = own->call->source;
    const auto is_same = [&](const held_launch* other) {
      return other->call->source.name == source.name && other->call->source.where == source.where;
    };
    if (*std::ranges::find_if(chain, is_same) != own) continue;
    if (!name.empty()) name += " + ";
    name += source.name.empty() ? "line " + std::to_string(source.where.line) : source.name;
  }
}

}  // namespace

// Processors follow only so many streams of memory at once.
bool fusion_chain::has_room_for(const held_launch& next) const {
  constexpr std::size_t most_members = 16;
  constexpr std::size_t most_nodes = 2000;
  constexpr std::size_t most_arrays = 16;
  std::size_t nodes = next.space.recorded.nodes.size();
  std::vector<detail::memory> arrays = next.space.recorded.arrays;
  for (const held_launch* own : members_) {
    nodes += own->space.recorded.nodes.size();
    for (const detail::memory& array : own->space.recorded.arrays) {
      if (std::ranges::count(arrays, array) == 0) arrays.push_back(array);
    }
  }
  return members_.size() < most_members && nodes <= most_nodes && arrays.size() <= most_arrays;
}

bool fusion_chain::depends_item_by_item(const ir::function& kernel, const launch_request& call) {
  for (; placed_ < members_.size(); ++placed_) {
    const held_launch& own = *members_[placed_];
    const auto more = ir::find_item_places(own.code->kernel, own.code->shape, own.call->bound, own.call->range);
    places_.insert(places_.end(), more.begin(), more.end());
  }
  return ir::depend_item_by_item(places_, ir::find_item_places(kernel, ir::outline(kernel), call.bound, call.range),
                                 call.range);
}

bool fusion_chain::extend(held_launch& next) {
  const std::uint64_t own_key = key_of(*next.code, *next.call);
  support::mix(key_, own_key);
  const bool joins = !members_.empty() && go_together(*members_[0]->call, *next.call) && remembered(key_, [&] {
    return is_plain_work(*members_[0]) && is_plain_work(next) && has_room_for(next) &&
           depends_item_by_item(next.code->kernel, *next.call);
  });
  if (!joins) {
    members_.clear();
    places_.clear();
    placed_ = 0;
    key_ = own_key;
  }
  members_.push_back(&next);
  return joins;
}

bool fusion_chain::may_end_with(const fold_values& values) {
  const launch_request& call = values.call;
  // A reduction of a longer function gets slower code.
  constexpr std::size_t most_nodes = 250;
  std::size_t nodes = values.recorded.nodes.size();
  for (const held_launch* own : members_) nodes += own->space.recorded.nodes.size();
  std::uint64_t key = key_;
  support::mix(key, key_of(values.code, call), values.whole.hash_of(call, nullptr));
  return !members_.empty() && nodes <= most_nodes && !call.prints && go_together(*members_[0]->call, call) &&
         remembered(key, [&] {
           return is_plain_work(*members_[0]) && !values.code.kernel.guards &&
                  depends_item_by_item(values.whole.unguarded(), call);
         });
}

std::optional<std::uint64_t> record_fused(ir::trace& into, std::span<held_launch* const> chain, const ir::trace* last) {
  const launch_request& first = *chain[0]->call;
  auto each_in_turn = [&] {
    std::array<detail::operand, ir::dimensions> all;
    const std::span indices = std::span(all).first(first.rank);
    for (detail::operand& index : indices) index = detail::record_parameter(ir::scalar::i64);
    for (const held_launch* own : chain) ir::replay(own->space.recorded, indices);
    if (last != nullptr) ir::replay(*last, indices);
  };
  ir::record_trace(into, detail::body_of(each_in_turn, each_in_turn), first.source);
  std::uint64_t identity = support::hash_of<ir::node>(into.nodes);
  double seconds = 0;
  for (const held_launch* own : chain) {
    support::mix(identity, identity_of(*own));
    seconds += rough_seconds(*own);
  }
  if (!fusion_budget::only().allows(identity, identity_of(*chain[0]), seconds)) return std::nullopt;
  return identity;
}

bool fuse(std::span<held_launch* const> chain, held_launch& fused) {
  const std::optional<std::uint64_t> identity = record_fused(fused.space.recorded, chain);
  if (!identity) return false;
  const launch& first = *chain[0]->call;
  fused.given = chain[0]->given;
  name_after(chain, fused.given.name);
  launch& call = fused.call.emplace(
      launch{{{fused.given.name, first.source.where}, &fused.given, first.wanted, first.rank, first.range}});
  fused.bind_to(bind(*program_for(fused.space.recorded, *identity), fused.space, call));
  return true;
}

}  // namespace yoke::runtime
