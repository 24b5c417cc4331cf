#include "algorithms/team_sorts.hpp"

#include <algorithm>
#include <yoke/atomics.hpp>
#include <yoke/buffer.hpp>

#include "algorithms/key_order.hpp"
#include "algorithms/scan.hpp"

namespace yoke::runtime {
namespace {

constexpr std::int64_t digits = 256;
constexpr std::int64_t gpu_members = 256;

void move_record(const records& from, const i64& at, const records& to, const i64& place) {
  copy_element(from.keys, at, to.keys, place);
  copy_element(from.values, at, to.values, place);
}

void run_sort_step(const steps& call, const records& like, std::int64_t tiles, tile_body body) {
  call.run(tiles, call.has_gpu() ? gpu_members : 1,
           {static_cast<std::uint64_t>(like.keys.type), static_cast<std::uint64_t>(like.values.element_size)}, body);
}

/// Counts each tile's digits, scans the counts, and moves the records.
class radix_pass {
 public:
  radix_pass(const steps& call, const records& from, const records& to, std::int64_t byte)
      : call_(call),
        from_(from),
        to_(to),
        byte_(byte),
        tile_size_(std::clamp<std::int64_t>(tiles_for(from.count(), 1024 * digits) * digits, 4096, 1 << 20)),
        tiles_(tiles_for(from.count(), tile_size_)),
        places_(tiles_ * digits, call.source().where) {}

  void run() {
    run_sort_step(call_, from_, tiles_, [&](const team<1>& members, const i64& tile) { count(members, tile); });
    const sequence all = detail::sequence_of(places_, {});
    scan_in_teams(call_,
                  {all, all, {detail::fold_kind::sum, ir::scalar::i64}, false, &detail::element_leaves<std::int64_t>});
    run_sort_step(call_, from_, tiles_, [&](const team<1>& members, const i64& tile) { scatter(members, tile); });
  }

 private:
  [[nodiscard]] i32 digit_at(const i64& at) const {
    i32 digit;
    with_rank_word(from_.keys, [&]<class Word>(Word) {
      digit = rank_of_key<Word>(from_.keys, at) >> varying_number(8 * byte_) & (digits - 1);
    });
    return digit;
  }

  [[nodiscard]] i64 start_of(const i64& tile) const {
    return min(tile * varying_number(tile_size_), varying_number(from_.count()));
  }

  /// Calls `body(digit, the tile's entry for it)`, with the digits dealt out to the members.
  template <class Body>
  void each_digit(const team<1>& members, const i64& tile, const Body& body) {
    members.each([&](const i64& member) {
      for_(0, digits / members.size(), [&](const i64& turn) {
        const i64 digit = turn * members.size() + member;
        body(digit, places_[digit * varying_number(tiles_) + tile]);
      });
    });
  }

  void count(const team<1>& members, const i64& tile) {
    team_array<std::uint32_t, digits> counts;
    members.each([&](const i64& member) {
      for_(start_of(tile) + member, start_of(tile + 1), members.size(),
           [&](const i64& at) { atomic_add(counts[digit_at(at)], 1); });
    });
    each_digit(members, tile, [&](const i64& digit, i64& entry) { entry = counts[digit]; });
  }

  void scatter(const team<1>& members, const i64& tile) {
    team_array<std::int64_t, digits> next;
    each_digit(members, tile, [&](const i64& digit, const i64& entry) { next[digit] = entry; });
    if (members.size() > 1) return scatter_in_rounds(members, tile, next);
    members.each([&](const i64& /*member*/) {
      for_(start_of(tile), start_of(tile + 1),
           [&](const i64& at) { move_record(from_, at, to_, next[digit_at(at)]++); });
    });
  }

  /// To keep equal digits in order, the team takes a round of neighbouring keys at a time. Each member sets its own bit
  /// in its digit's mask, and the lower bits there count those before it.
  void scatter_in_rounds(const team<1>& members, const i64& tile, span<std::int64_t> next) const {
    constexpr std::int64_t mask_words = gpu_members / 32;
    team_array<std::uint32_t, digits * mask_words> masks;
    per_member<std::int32_t> digit;
    per_member<std::int32_t> moved;  // For the first with its digit, how many have that. For the others, 0.
    const i64 last = start_of(tile + 1);
    for_(start_of(tile), last, gpu_members, [&](const i64& round) {
      const auto each_with_key = [&](const auto& body) {
        members.each([&](const i64& member) { if_(round + member < last, [&] { body(cast<std::int32_t>(member)); }); });
      };
      each_with_key([&](const i32& member) {
        digit = digit_at(round + member);
        atomic_or(masks[member / 32 * digits + digit], 1U << member % 32);
      });
      each_with_key([&](const i32& member) {
        i32 before = popcount(masks[member / 32 * digits + digit] & ((1U << member % 32) - 1));
        i32 alike;
        for (std::int64_t word = 0; word < mask_words; ++word) {
          const i32 set = popcount(masks[word * digits + digit]);
          before += select(word < member / 32, set, 0);
          alike += set;
        }
        move_record(from_, round + member, to_, next[digit] + before);
        moved = select(before == 0, alike, 0);
      });
      each_with_key([&](const i32& /*member*/) {
        if_(moved > 0, [&] {
          next[digit] += moved;
          for (std::int64_t word = 0; word < mask_words; ++word) masks[word * digits + digit] = 0;
        });
      });
    });
  }

  const steps& call_;
  const records& from_;
  const records& to_;
  const std::int64_t byte_;
  const std::int64_t tile_size_;
  const std::int64_t tiles_;
  buffer<std::int64_t> places_;  ///< For each digit and tile: a count, and then where those records go.
};

/// Merges pairs of sorted runs. A record's place is that in its own run, plus the number in the other run that come
/// before it.
template <class Word>
void merge_runs(const team<1>& members, const segment_bounds& segment, const records& from, const records& to,
                const i32& run) {
  const i32 count = segment.count;
  members.each([&](const i64& member) {
    for_(cast<std::int32_t>(member), count, members.size(), [&](const i32& k) {
      const var<Word> rank = rank_of_key<Word>(from.keys, segment[k]);
      const i32 other = min((k ^ run) & -run, count);
      i32 low = other;
      i32 high = min(other + run, count);
      while_([&] { return low < high; },
             [&] {
               const i32 middle = (low + high) >> 1;
               const var<Word> there = rank_of_key<Word>(from.keys, segment[middle]);
               const boolean is_before = there < rank || (there == rank && middle < k);
               low = select(is_before, middle + 1, low);
               high = select(is_before, high, middle);
             });
      move_record(from, segment[k], to, segment[(k & ~run) + low - other]);
    });
  });
}

}  // namespace

void sort_by_byte(const steps& call, const records& from, const records& to, std::int64_t byte) {
  radix_pass(call, from, to, byte).run();
}

void merge_sort_segments(const steps& call, const records& data, const records& spare, const segments& parts,
                         std::int64_t longest) {
  run_sort_step(call, data, static_cast<std::int64_t>(parts.size()), [&](const team<1>& members, const i64& number) {
    const segment_bounds segment(parts, number);
    const i64 sorted = select(segment.count > longest, 0, segment.count);
    i32 run = 1;
    with_rank_word(data.keys, [&]<class Word>(Word) {
      while_([&] { return run < sorted; },
             [&] {
               merge_runs<Word>(members, segment, data, spare, run);
               merge_runs<Word>(members, segment, spare, data, 2 * run);
               run *= 4;
             });
    });
  });
}

}  // namespace yoke::runtime
