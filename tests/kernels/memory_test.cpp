// Views, tables, and accesses at the edges of memory.

#include <algorithm>
#include <cstring>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

using fence = fenced_memory::fence;

YOKE_SUITE_ON_EVERY_EXECUTOR(memory);

template <class T>
void expect_guarded_stencil_stays_inside() {
  for (const fence side : {fence::before, fence::after}) {
    for (const int n : {1, 2, 37, 131}) {
      const fenced_memory from(static_cast<std::size_t>(n) * sizeof(T), side);
      const fenced_memory to(static_cast<std::size_t>(n) * sizeof(T), side);
      std::ranges::fill(from.as<T>(), T{1});
      const view in{from.as<T>()};
      const view out{to.as<T>()};
      parallel_for(range{-3, n + 70}, [&](auto i) {
        if_(i >= 0 && i < n, [&] {
          out[i] = select(i > 0, in[i - 1], T{0}) + 2 * (i + 1 < n && in[i + 1] == 1) + 4 * (i == 0 || in[i - 1] == 0);
        });
      });
      const auto expected = tabulate<T>(n, [&](auto i) { return (i > 0 ? 1 : 4) + (i + 1 < n ? 2 : 0); });
      EXPECT_TRUE(std::ranges::equal(to.as<T>(), expected)) << n;
    }
  }
}

TEST_P(memory, guarded_floats_beside_a_protected_page_are_not_touched) { expect_guarded_stencil_stays_inside<float>(); }

TEST_P(memory, nor_are_guarded_bytes) { expect_guarded_stencil_stays_inside<std::uint8_t>(); }

TEST_P(memory, a_strided_read_stops_at_its_last_element) {
  for (const std::size_t n : {std::size_t{64}, std::size_t{67}}) {
    const fenced_memory from((3 * n - 2) * sizeof(int), fence::after);
    std::iota(from.as<int>().begin(), from.as<int>().end(), 0);
    buffer<int> out(n);
    parallel_for(n, [&](auto i) { out[i] = view{from.as<int>()}[3 * i]; });
    EXPECT_EQ(out.to_vector(), tabulate<int>(static_cast<std::int64_t>(n), [](auto i) { return 3 * i; }));
  }
}

TEST_P(memory, bytes_split_at_odd_offsets_leave_their_neighbours_alone) {
  for (const std::size_t offset : {std::size_t{1}, std::size_t{7}}) {
    std::vector<std::uint8_t> bytes(300, 9);
    const view middle = view{bytes}.subview(offset, 277);
    parallel_for(middle.size(), [&](auto i) { middle[i] += i; });
    std::vector<std::uint8_t> expected(300, 9);
    for (std::size_t k = 0; k < 277; ++k) expected[offset + k] = static_cast<std::uint8_t>(9 + k);
    EXPECT_EQ(bytes, expected);
  }
}

TEST_P(memory, elements_that_are_not_written_keep_their_values) {
  std::vector<int> data = counting(300, 1000);
  const view v{data};
  parallel_for(100, [&](auto i) { if_(i % 7 != 0, [&] { v[3 * i + 1] = -1; }); });
  EXPECT_EQ(data, tabulate<int>(300, [](auto k) { return k % 3 == 1 && k / 3 % 7 != 0 ? -1 : 1000 + k; }));
}

TEST_P(memory, a_structs_fields_are_read_and_written_in_place) {
  struct particle {
    double position;
    float speed;
    std::uint8_t tag;
  };
  std::vector<particle> particles(53);
  for (std::uint8_t k = 0; k < 53; ++k) particles[k] = {1.0 * k, 0.5F, k};
  const view all{particles};
  const auto position = all.field(&particle::position);
  const auto speed = all.field(&particle::speed);
  parallel_for(53, [&](auto i) { position[i] += speed[i]; });
  for (std::uint8_t k = 0; k < 53; ++k) {
    EXPECT_EQ(particles[k].position, k + 0.5);
    EXPECT_EQ(particles[k].speed, 0.5F);
    EXPECT_EQ(particles[k].tag, k);
  }
}

TEST_P(memory, bytes_and_words_of_one_memory_are_the_same_data) {
  buffer<std::uint8_t> bytes(4 * 41);
  const auto words = bytes.all().as<std::uint32_t>();
  buffer<std::uint32_t> seen(41);
  parallel_for(41, [&](auto i) {
    words[i] = 0x01020304;
    bytes[4 * i + 1] = i;
    seen[i] = words[i];
  });
  EXPECT_EQ(seen.to_vector(), tabulate<std::uint32_t>(41, [](auto i) { return 0x01020004 + 256 * i; }));
}

TEST_P(memory, one_kernel_takes_separate_and_then_overlapping_views) {
  const auto write_then_read = [](view<int> a, view<int> b) {
    parallel_for(30, [&](auto i) {
      a[i] = 5;
      b[i] += 1;
      a[i] *= 2;
    });
  };
  std::vector<int> first(30);
  std::vector<int> second(30);
  write_then_read(first, second);
  EXPECT_THAT(first, Each(10));
  EXPECT_THAT(second, Each(1));
  write_then_read(first, first);
  EXPECT_THAT(first, Each(12));
}

TEST_P(memory, tables_may_be_made_outside_or_inside_a_kernel) {
  const table<int> primes{2, 3, 5, 7, 11};
  buffer<float> out(26);
  parallel_for(26, [&](auto i) {
    const table weights{0.5F, 0.25F};
    out[i] = primes[i % 5] * weights[i % 2];
  });
  EXPECT_EQ(out.to_vector(), tabulate<float>(26, [](std::int64_t i) {
              return std::array{2.0, 3.0, 5.0, 7.0, 11.0}[static_cast<std::size_t>(i % 5)] * (i % 2 == 0 ? 0.5 : 0.25);
            }));
}

TEST_P(memory, a_function_takes_a_private_array_as_a_span) {
  const auto last = [](span<const int> values) { return values[values.size() - 1]; };
  std::array<int, 9> out{};
  const view to{out.data(), 9};
  parallel_for(9, [&](auto i) {
    array<int, 3> own;
    const span<int> writable = own;
    writable[2] = i;
    to[i] = last(own);
  });
  EXPECT_THAT(out, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
}

TEST_P(memory, scoped_enumerations_and_bytes_take_values_of_their_own_type) {
  enum class colour : std::uint8_t { red, green };
  std::vector<colour> colours(3);
  std::vector<std::byte> bytes(3, std::byte{6});
  parallel_for(3, [&](auto i) {
    if_(i == 1, [&] { view{colours}[i] = colour::green; });
    view{bytes}[i] ^= std::byte{3};
  });
  EXPECT_THAT(colours, ElementsAre(colour::red, colour::green, colour::red));
  EXPECT_THAT(bytes, Each(std::byte{5}));
}

TEST_P(memory, indirect_reads_and_vouched_writes_permute) {
  const buffer order(tabulate<int>(101, [](auto i) { return i * 37 % 101; }));
  const buffer in(counting<std::int16_t>(101));
  buffer<std::int16_t> gathered(101);
  buffer<std::int16_t> back(101);
  parallel_for(101, [&](auto i) { gathered[i] = in[order[i]]; });
  parallel_for(101, [&](auto i) { disjoint(back)[order[i]] = gathered[i]; });
  EXPECT_EQ(gathered.to_vector(), tabulate<std::int16_t>(101, [](auto i) { return i * 37 % 101; }));
  EXPECT_EQ(back.to_vector(), in.to_vector());
}

}  // namespace
}  // namespace yoke::testing
