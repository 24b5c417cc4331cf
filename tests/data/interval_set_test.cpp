#include "analysis/interval_set.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace yoke::testing {
namespace {

std::uint64_t bits_of(ir::interval part) { return (std::uint64_t{1} << part.last) - (std::uint64_t{1} << part.first); }

void expect_same(const ir::interval_set& set, std::uint64_t expected) {
  std::uint64_t bits = 0;
  for (const ir::interval& part : set) bits |= bits_of(part);
  EXPECT_EQ(bits, expected);
  EXPECT_EQ(set.total(), std::popcount(expected));
  EXPECT_EQ(set.pieces(), std::popcount(expected & ~(expected << 1)));
}

TEST(interval_set, it_agrees_with_a_set_of_bits) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::array<ir::interval_set, 2> sets;
    std::array<std::uint64_t, 2> bits{};
    for (std::size_t k = 0; k < 16; ++k) {
      const auto first = static_cast<std::int64_t>(random() % 50);
      const ir::interval part{first, first + static_cast<std::int64_t>(random() % 12)};
      const bool adds = random() % 3 != 0;
      adds ? sets[k % 2].add(part) : sets[k % 2].remove(part);
      bits[k % 2] = adds ? bits[k % 2] | bits_of(part) : bits[k % 2] & ~bits_of(part);
      expect_same(sets[0] | sets[1], bits[0] | bits[1]);
      expect_same(sets[0] - sets[1], bits[0] & ~bits[1]);
      expect_same(sets[0] & sets[1], bits[0] & bits[1]);
      ASSERT_EQ(sets[0].overlaps(sets[1]), (bits[0] & bits[1]) != 0);
    }
  }
}

}  // namespace
}  // namespace yoke::testing
