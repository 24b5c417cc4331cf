// A stable radix sort. It partitions by the highest digit in which the keys differ, until a part fits in the cache and
// has few digits left. Those are sorted from the lowest.

#include "algorithms/host_sort.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/key_order.hpp"
#include "host/threads.hpp"

namespace yoke::runtime {
namespace {

/// A `ValueSize` of 0 stands for any.
template <class Order, std::size_t ValueSize>
class radix_sorter {
  using word = typename Order::word;

 public:
  struct side {
    std::byte* keys;
    std::byte* values;
  };

  radix_sorter(Order order, std::int64_t value_size) : rank_(order), value_size_(value_size) {}

  /// Sorts the records from `first` up to `last` of `from`. They end in `other` if `changes_side`.
  void sort(side from, side other, std::int64_t first, std::int64_t last, bool changes_side) const {
    const std::int64_t count = last - first;
    if (count <= few) {
      place_by_comparing(from, other, first, last);
      if (!changes_side) copy(other, from, first, last);
      return;
    }
    const auto [lowest, highest] = bounds(from, first, last);
    const auto bits = static_cast<int>(std::bit_width(static_cast<word>(highest - lowest)));
    const auto count_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)));
    const int widest = count >= many ? 8 : std::min(count_bits - 1, 12);
    const int passes = (bits + std::min(widest, 9) - 1) / std::min(widest, 9);
    if (passes <= (count >= many ? 1 : 3)) {
      for (int pass = 0; pass < passes; ++pass, changes_side = !changes_side, std::swap(from, other)) {
        const int width = (bits + passes - 1) / passes;
        partition(from, other, first, last, {lowest, pass * width, width});
      }
      if (changes_side) copy(from, other, first, last);
      return;
    }

    const std::vector<std::int64_t> ends = partition(from, other, first, last, {lowest, bits - widest, widest});
    const auto sort_parts = [&](std::int64_t begin, std::int64_t end) {
      for (auto k = static_cast<std::size_t>(begin); k < static_cast<std::size_t>(end); ++k)
        sort(other, from, k == 0 ? first : ends[k - 1], ends[k], !changes_side);
    };
    const std::int64_t parts = std::int64_t{1} << widest;
    devices::run_on_host_threads(parts, count >= many ? 1 : parts, sort_parts);
  }

 private:
  static constexpr std::int64_t few = 24;
  /// More than the cache holds, and worth sharing between threads.
  static constexpr std::int64_t many = std::int64_t{1} << 17;

  struct digit {
    word lowest;
    int shift;
    int width;

    std::size_t operator()(word rank) const {
      return static_cast<std::size_t>(static_cast<word>(rank - lowest) >> shift) & ((std::size_t{1} << width) - 1);
    }
  };

  [[nodiscard]] std::int64_t value_size() const { return ValueSize == 0 ? value_size_ : std::int64_t{ValueSize}; }

  void move(side from, std::int64_t at, side to, std::int64_t place, std::int64_t count = 1) const {
    constexpr std::int64_t key_size = sizeof(word);
    std::memcpy(to.keys + place * key_size, from.keys + at * key_size, static_cast<std::size_t>(count * key_size));
    std::memcpy(to.values + place * value_size(), from.values + at * value_size(),
                static_cast<std::size_t>(count * value_size()));
  }

  void copy(side from, side to, std::int64_t first, std::int64_t last) const {
    devices::run_on_host_threads(last - first, many, [&](std::int64_t begin, std::int64_t end) {
      move(from, first + begin, to, first + begin, end - begin);
    });
  }

  /// Each record's place is the number that come before it.
  void place_by_comparing(side from, side to, std::int64_t first, std::int64_t last) const {
    for (std::int64_t at = first; at < last; ++at) {
      const word own = rank_(from.keys, at);
      std::int64_t place = first;
      for (std::int64_t k = first; k < at; ++k) place += rank_(from.keys, k) <= own ? 1 : 0;
      for (std::int64_t k = at + 1; k < last; ++k) place += rank_(from.keys, k) < own ? 1 : 0;
      move(from, at, to, place);
    }
  }

  static std::int64_t blocks_for(std::int64_t count) {
    return std::clamp<std::int64_t>(2 * count / many, 1, 4 * std::int64_t{devices::host_thread_count()});
  }

  /// Calls `visit(block, begin, end)` for each of the equal blocks of an interval, on the host's threads.
  template <class Visit>
  static void for_blocks(std::int64_t first, std::int64_t last, const Visit& visit) {
    const std::int64_t blocks = blocks_for(last - first);
    if (blocks == 1) return visit(0, first, last);
    const std::int64_t length = tiles_for(last - first, blocks);
    devices::run_on_host_threads(blocks, 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t k = begin; k < end; ++k)
        visit(static_cast<std::size_t>(k), first + k * length, std::min(last, first + (k + 1) * length));
    });
  }

  [[nodiscard]] std::pair<word, word> bounds(side of, std::int64_t first, std::int64_t last) const {
    std::vector<word> found(2 * static_cast<std::size_t>(blocks_for(last - first)));
    for_blocks(first, last, [&](std::size_t block, std::int64_t begin, std::int64_t end) {
      word lowest = std::numeric_limits<word>::max();
      word highest = 0;
      for (std::int64_t k = begin; k < end; ++k) {
        lowest = std::min(lowest, rank_(of.keys, k));
        highest = std::max(highest, rank_(of.keys, k));
      }
      found[2 * block] = lowest;
      found[2 * block + 1] = highest;
    });
    const auto [lowest, highest] = std::ranges::minmax(found);
    return {lowest, highest};
  }

  /// Moves the records over in the order of one digit. The result begins with where each digit's records end.
  std::vector<std::int64_t> partition(side from, side to, std::int64_t first, std::int64_t last, digit by) const {
    const std::size_t digits = std::size_t{1} << by.width;
    std::vector<std::int64_t> places(digits * static_cast<std::size_t>(blocks_for(last - first)));
    for_blocks(first, last, [&](std::size_t block, std::int64_t begin, std::int64_t end) {
      count_digits(*this, from, begin, end, by, &places[block * digits]);
    });
    std::int64_t next = first;
    for (std::size_t value = 0; value < digits; ++value) {
      for (std::size_t k = value; k < places.size(); k += digits) places[k] = std::exchange(next, next + places[k]);
    }
    for_blocks(first, last, [&](std::size_t block, std::int64_t begin, std::int64_t end) {
      scatter(*this, from, to, begin, end, by, &places[block * digits]);
    });
    places.erase(places.begin(), places.end() - static_cast<std::ptrdiff_t>(digits));
    return places;
  }

  // These two take copies, which the compiler need not read again after each store.
  static void count_digits(radix_sorter self, side of, std::int64_t begin, std::int64_t end, digit by,
                           std::int64_t* counts) {
    for (std::int64_t k = begin; k < end; ++k) ++counts[by(self.rank_(of.keys, k))];
  }

  static void scatter(radix_sorter self, side from, side to, std::int64_t begin, std::int64_t end, digit by,
                      std::int64_t* places) {
    // The CPU's own prefetching follows far fewer streams than there are digits.
    constexpr std::int64_t ahead = 64;
    for (std::int64_t k = begin; k < end; ++k) {
      const std::int64_t place = places[by(self.rank_(from.keys, k))]++;
      __builtin_prefetch(to.keys + place * std::int64_t{sizeof(word)} + ahead, 1);
      __builtin_prefetch(to.values + place * self.value_size() + ahead, 1);
      self.move(from, k, to, place);
    }
  }

  Order rank_;
  std::int64_t value_size_;
};

template <std::size_t ValueSize, class Order>
void sort_with(Order order, const records& data, const records& spare) {
  radix_sorter<Order, ValueSize>(order, data.values.element_size)
      .sort({data.keys.data, data.values.data}, {spare.keys.data, spare.values.data}, 0, data.count(), false);
}

}  // namespace

void sort_on_host(const records& data, const records& spare) {
  with_key_order(data.keys.type, [&](auto order) {
    // Narrow keys take one or two passes, which are not worth more code.
    if constexpr (sizeof(typename decltype(order)::word) >= 4) {
      if (data.values.element_size == 4) return sort_with<4>(order, data, spare);
      if (data.values.element_size == 8) return sort_with<8>(order, data, spare);
    }
    sort_with<0>(order, data, spare);
  });
}

}  // namespace yoke::runtime
