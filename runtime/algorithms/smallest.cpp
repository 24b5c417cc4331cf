#include <fmt/format.h>

#include <algorithm>

#include "algorithms/key_order.hpp"
#include "api/foreign_launch.hpp"

namespace yoke::detail {
namespace {

// A work-group for each segment. Each work-item knows the best of its own keys that is not yet taken. The group agrees
// on the best of those in local memory, and only its owner looks for another.
constexpr const char* smallest_kernel = R"(
bool comes_first(key rank, long position, key other_rank, long other_position) {
  return rank < other_rank || (rank == other_rank && position < other_position);
}

__kernel void smallest(__global const key* keys, __global const long* offsets, __global long* positions,
                       __local long* scratch, long k) {
  const int own = get_local_id(0);
  const long count = offsets[get_group_id(0) + 1] - offsets[get_group_id(0)];
  __local key* ranks = (__local key*)(scratch + GROUP);
  keys += offsets[get_group_id(0)];
  positions += get_group_id(0) * k;
  key best_rank = 0;
  long best = -1;
  for (long taken = 0, winner = -1; taken < min(k, count); ++taken) {
    if (best == winner) {
      const key taken_rank = best_rank;
      best_rank = ~(key)0;
      best = LONG_MAX;
      for (long at = own; at < count; at += GROUP) {
        const key rank = rank_of(keys[at]);
        if (comes_first(rank, at, best_rank, best) && comes_first(taken_rank, winner, rank, at)) {
          best_rank = rank;
          best = at;
        }
      }
    }
    ranks[own] = best_rank;
    scratch[own] = best;
    for (int step = GROUP / 2; step > 0; step /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (own < step && comes_first(ranks[own + step], scratch[own + step], ranks[own], scratch[own])) {
        ranks[own] = ranks[own + step];
        scratch[own] = scratch[own + step];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    winner = scratch[0];
    if (own == 0) positions[taken] = winner;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (long missing = count + own; missing < k; missing += GROUP) positions[missing] = -1;
}
)";

/// Gathers the keys that beat the k-th best so far, and thins them out to k whenever there are twice as many.
template <class Order>
void find_smallest(Order rank, const sequence& keys, std::span<std::int64_t> result) {
  const std::int64_t wanted = std::min(std::ssize(result), keys.count);
  std::ranges::fill(result, -1);
  if (wanted == 0) return;
  const std::int64_t room = std::min(2 * wanted + 8, keys.count);
  std::vector<std::pair<typename Order::word, std::int64_t>> best;
  best.reserve(static_cast<std::size_t>(room));
  std::int64_t at = 0;
  for (; at < room; ++at) best.emplace_back(rank(keys.data, at), at);
  for (;;) {
    std::nth_element(best.begin(), best.begin() + wanted - 1, best.end());
    best.resize(static_cast<std::size_t>(wanted));
    if (at == keys.count) break;
    for (const auto worst = best.back().first; at < keys.count; ++at) {
      if (rank(keys.data, at) >= worst) continue;
      if (std::ssize(best) == room) break;
      best.emplace_back(rank(keys.data, at), at);
    }
  }
  std::ranges::sort(best);
  std::ranges::transform(best, result.begin(), [](const auto& entry) { return entry.second; });
}

}  // namespace

void smallest(const sequence& keys, const segments& parts, std::int64_t k, const sequence& positions,
              const options& settings, site where) {
  runtime::steps call("smallest", {keys}, settings, where);
  call.require_within(parts, keys);
  call.require_apart(keys, positions);
  if (k < 0 || ir::wide{k} * parts.size() != positions.count) {
    call.refuse(fmt::format("has {} positions to write, for {} of each of {} segments.\nGive it k for each segment.",
                            positions.count, k, parts.size()));
  }
  const auto on_host = [&](std::int64_t segment) {
    const std::span ends = parts.offsets().subspan(static_cast<std::size_t>(segment));
    runtime::with_key_order(keys.type, [&](auto rank) {
      find_smallest(rank, runtime::part_of(keys, ends[0], ends[1]),
                    {runtime::elements<std::int64_t>(positions) + segment * k, static_cast<std::size_t>(k)});
    });
  };
  call.run(runtime::key_order_source(keys.type) + smallest_kernel, "smallest",
           k == 0 ? 0 : static_cast<std::int64_t>(parts.size()),
           {runtime::reads(runtime::as_bits(keys), runtime::common_length(parts)),
            runtime::reads(sequence_of(parts.offsets(), {})), runtime::writes(positions, k),
            runtime::local_bytes(runtime::widest_group * 16), runtime::number(k)},
           on_host);
  call.finish();
}

}  // namespace yoke::detail
