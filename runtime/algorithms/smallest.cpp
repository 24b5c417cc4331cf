#include <fmt/format.h>

#include <algorithm>

#include "algorithms/key_order.hpp"
#include "host/threads.hpp"

namespace yoke::detail {
namespace {

/// Inside a kernel: one segment. Each member knows the best of its own keys that is not yet taken. The team agrees on
/// the best of those, and only its owner looks for another.
template <class Word>
void take_smallest(const team<1>& members, const sequence& keys, const runtime::segment_bounds& segment,
                   view<std::int64_t> positions, const i64& first_position, const i64& k) {
  constexpr std::int64_t nowhere = std::numeric_limits<std::int64_t>::max();
  const auto comes_first = [](const var<Word>& rank, const i64& at, const var<Word>& other_rank, const i64& other) {
    return rank < other_rank || (rank == other_rank && at < other);
  };
  per_member<Word> best_rank;
  per_member<std::int64_t> best = -1;
  i64 winner = -1;
  for_(0, min(k, segment.count), [&](const i64& taken) {
    members.each([&](const i64& member) {
      if_(best == winner, [&] {
        const var<Word> taken_rank = best_rank;
        best_rank = ~Word{0};
        best = nowhere;
        for_(member, segment.count, members.size(), [&](const i64& at) {
          const var<Word> rank = runtime::rank_of_key<Word>(keys, segment[at]);
          const boolean is_better = comes_first(rank, at, best_rank, best) && comes_first(taken_rank, winner, rank, at);
          best_rank = select(is_better, rank, best_rank);
          best = select(is_better, at, best);
        });
      });
    });
    const var<Word> lowest = members.reduce(min, best_rank);
    winner = members.reduce(min, [&](const i64& /*member*/) { return select(best_rank == lowest, best, nowhere); });
    positions[first_position + taken] = winner;
  });
  members.each([&](const i64& member) {
    for_(member, k, members.size(),
         [&](const i64& missing) { if_(missing >= segment.count, [&] { positions[first_position + missing] = -1; }); });
  });
}

void smallest_in_teams(const runtime::steps& call, const sequence& keys, const segments& parts, std::int64_t k,
                       const sequence& positions) {
  const auto body = [&](const team<1>& members, const i64& segment) {
    const i64 each = runtime::varying_number(k);
    runtime::with_rank_word(keys, [&]<class Word>(Word) {
      take_smallest<Word>(members, keys, {parts, segment},
                          {runtime::elements<std::int64_t>(positions), positions.count}, segment * each, each);
    });
  };
  call.run(static_cast<std::int64_t>(parts.size()), call.has_gpu() ? 256 : 32, {static_cast<std::uint64_t>(keys.type)},
           body);
}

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

/// It looks at each key once, however large k is.
void smallest_on_host(const sequence& keys, const segments& parts, std::int64_t k, const sequence& positions) {
  runtime::with_key_order(keys.type, [&](auto rank) {
    devices::run_on_host_threads(static_cast<std::int64_t>(parts.size()), 1, [&](std::int64_t from, std::int64_t to) {
      for (std::int64_t segment = from; segment < to; ++segment) {
        const std::span ends = parts.offsets().subspan(static_cast<std::size_t>(segment));
        find_smallest(rank, runtime::part_of(keys, ends[0], ends[1]),
                      {runtime::elements<std::int64_t>(positions) + segment * k, static_cast<std::size_t>(k)});
      }
    });
  });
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
  if (positions.count > 0 && call.only_host()) {
    call.run_on_host({runtime::reads(keys), runtime::overwrites(positions)},
                     [&] { smallest_on_host(keys, parts, k, positions); });
  } else if (positions.count > 0) {
    smallest_in_teams(call, keys, parts, k, positions);
  }
  call.finish();
}

}  // namespace yoke::detail
