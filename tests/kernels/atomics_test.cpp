#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(atomics);

constexpr int many = 3001;

/// The values are whole numbers, so floating-point sums are exact too.
template <class T>
void expect_statistics(bool uses_results) {
  struct bin {
    T total = 1;
    T lowest = 50;
    T highest = 50;
    bool operator==(const bin&) const = default;
  };
  const auto values = tabulate<T>(many, [](auto k) { return k * 37 % 201 - (std::is_signed_v<T> ? 100 : 0); });
  std::vector<bin> bins(7);
  std::vector<bin> expected = bins;
  for (std::size_t k = 0; k < many; ++k) {
    bin& own = expected[k * k % 7];
    if (k % 3 != 0) own = {own.total + values[k], std::min(own.lowest, values[k]), std::max(own.highest, values[k])};
  }
  std::vector<T> seen(many);
  parallel_for(many, [&](auto i) {
    if_(i % 3 == 0, [] { return_(); });
    const auto before = atomic_add(view{bins}.field(&bin::total)[i * i % 7], view{values}[i]);
    atomic_min(view{bins}.field(&bin::lowest)[i * i % 7], view{values}[i]);
    atomic_max(view{bins}.field(&bin::highest)[i * i % 7], view{values}[i]);
    if (uses_results) view{seen}[i] = before;
  });
  EXPECT_TRUE(bins == expected);
}

TEST_P(atomics, add_min_and_max_work_on_each_type) {
  for (const bool uses_results : {false, true}) {
    expect_statistics<std::int32_t>(uses_results);
    expect_statistics<std::uint32_t>(uses_results);
    expect_statistics<std::int64_t>(uses_results);
    expect_statistics<std::uint64_t>(uses_results);
    expect_statistics<float>(uses_results);
    expect_statistics<double>(uses_results);
  }
}

template <class T>
void expect_bits_combined() {
  std::vector<T> words{~T{0}, 0, 0};
  const view all{words};
  parallel_for(many, [&](auto i) {
    const var<T> bit = T{1} << i % (8 * sizeof(T) - 1);
    atomic_and(all.subview(0, 1)[0], ~bit);
    atomic_or(all.subview(1, 1)[0], bit);
    atomic_xor(all.subview(2, 1)[0], i);
  });
  const T top = static_cast<T>(std::uint64_t{1} << (8 * sizeof(T) - 1));
  EXPECT_THAT(words, ElementsAre(top, ~top, many - 1));
}

TEST_P(atomics, and_or_and_xor_work_on_integers) {
  expect_bits_combined<std::int32_t>();
  expect_bits_combined<std::uint64_t>();
}

TEST_P(atomics, a_hash_table_is_filled_by_compare_and_exchange) {
  constexpr int keys = 700;
  buffer<std::int64_t> slots(1024);
  buffer<int> inserted(1);
  parallel_for(many, [&](auto i) {
    const i64 key = i % keys + 1;
    for_(0, slots.size(), [&](auto probe) {
      const auto held = atomic_compare_exchange(slots[(key * key + probe) % slots.size()], 0, key);
      if_(held == 0, [&] { atomic_add(inserted[0], 1); });
      if_(held == 0 || held == key, [] { break_(); });
    });
  });
  std::vector<std::int64_t> held = slots.to_vector();
  std::erase(held, 0);
  std::ranges::sort(held);
  EXPECT_EQ(held, counting<std::int64_t>(keys, 1));
  EXPECT_THAT(inserted.to_vector(), ElementsAre(keys));
}

TEST_P(atomics, exchanges_lose_no_value_and_compare_bits) {
  std::vector<float> cells{many, -0.0F, std::numeric_limits<float>::quiet_NaN()};
  std::vector<float> taken(many);
  std::vector<int> flag(1);
  parallel_for(many, [&](auto i) {
    view{taken}[i] = atomic_exchange(view{cells}[0], i);
    atomic_compare_exchange(view{flag}[0], 0, 7);
    atomic_compare_exchange(view{cells}[1], 0.0F, 5);
    atomic_compare_exchange(view{cells}[2], std::numeric_limits<float>::quiet_NaN(), 6);
  });
  taken.push_back(cells[0]);
  std::ranges::sort(taken);
  EXPECT_EQ(taken, counting<float>(many + 1));
  EXPECT_THAT(std::span(cells).subspan(1), ElementsAre(0, 6));
  EXPECT_EQ(flag[0], 7);
}

TEST_P(atomics, each_item_gets_a_ticket_of_its_own) {
  buffer<int> next(1);
  buffer<int> tickets(many);
  parallel_for(many, [&](auto i) { tickets[i] = atomic_add(next[0], 1); });
  std::vector<int> drawn = tickets.to_vector();
  std::ranges::sort(drawn);
  EXPECT_EQ(drawn, counting<int>(many));
  EXPECT_THAT(next.to_vector(), ElementsAre(many));
}

TEST_P(atomics, accumulate_in_a_buffer_over_launches_and_in_loops_that_all_rows_share) {
  const std::vector<float> weights(400, 1);
  buffer<int> counts(40);
  buffer<float> sums(320);
  for (int launch = 0; launch < 3; ++launch) {
    parallel_for(range2{8, 40}, [&](auto row, auto col) {
      f32 total;
      for_(0, 10, [&](auto k) {
        total += view{weights}[k * 40 + col] * row;
        atomic_add(counts[col], 1);
      });
      sums[row * 40 + col] = total;
    });
  }
  EXPECT_THAT(counts.to_vector(), Each(3 * 8 * 10));
}

TEST_P(atomics, a_large_sparse_accumulator_keeps_its_other_elements) {
  std::vector<float> cells(5000, -0.0F);
  parallel_for(100, [&](auto i) { atomic_add(view{cells}[i / 2 * 97], 1.5F); });
  for (std::size_t k = 0; k < cells.size(); ++k)
    ASSERT_TRUE(same_bits(cells[k], k % 97 == 0 && k / 97 < 50 ? 3.0F : -0.0F)) << k;
}

TEST_P(atomics, min_and_max_ignore_a_nan_and_keep_one) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<float> values{3, nan, 1, nan};
  std::vector<float> lowest{9, nan};
  parallel_for(many, [&](auto i) { atomic_min(view{lowest}[i / 4 % 2], view{values}[i % 4]); });
  EXPECT_EQ(lowest[0], 1);
  EXPECT_TRUE(std::isnan(lowest[1]));
}

TEST_P(atomics, on_private_data_are_plain_updates) {
  buffer<int> results(100);
  parallel_for(100, [&](auto i) {
    array<int, 2> own{5, 6};
    i32 highest = 50;
    if_(i > 0, [&] { atomic_max(highest, i); });
    const i32 before = atomic_add(own[i % 2], 10);
    results[i] = before + own[i % 2] + highest;
  });
  EXPECT_EQ(results.to_vector(), tabulate<int>(100, [](auto k) { return 20 + k % 2 * 2 + std::max(k, 50L); }));
}

TEST(atomic, only_a_kernel_that_accumulates_splits) {
  const options halves{.devices = "host," + test_device(), .schedule = schedule::even};
  for (const char* copies : {"0", "1"}) {
    const scoped_variable forced("YOKE_FORCE_COPIES", copies);
    std::vector<int> bins(10);
    std::vector<int> seen(1000);
    const report split = parallel_for(1000, [&](auto i) { atomic_add(view{bins}[i % 10], 1); }, halves);
    EXPECT_EQ(shares_of(split), "host=500 " + test_device() + "=500");
    EXPECT_TRUE(split.kernel.uses_atomics);
    const report whole = parallel_for(1000, [&](auto i) { view{seen}[i] = atomic_add(view{bins}[i % 10], 1); }, halves);
    EXPECT_EQ(shares_of(whole), "host=1000");
    EXPECT_THAT(bins, Each(200));
  }
}

TEST(atomic, fields_of_one_buffer_accumulate_apart_on_a_split) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  struct degrees {
    int in;
    float out;
  };
  buffer<degrees> nodes(1000);
  const auto targets = tabulate<int>(1000, [](auto k) { return k * 7 % 1000; });
  const auto kernel = [&](auto i) {
    atomic_add(nodes.all().field(&degrees::in)[view{targets}[i]], 1);
    atomic_max(nodes.all().field(&degrees::out)[i], 2);
  };
  EXPECT_EQ(parallel_for(1000, kernel, {.devices = "host," + test_device(), .schedule = schedule::even}).shares.size(),
            2);
  EXPECT_EQ(std::ranges::count_if(nodes.to_vector(), [](degrees node) { return node.in == 1 && node.out == 2; }), 1000);
}

TEST_P(atomics, of_different_kinds_on_one_element_keep_their_order) {
  std::vector<int> cells(101);
  const view all{cells};
  parallel_for(100, [&](auto i) {
    atomic_add(all[i], 1);
    atomic_max(all.subview(0, 100)[i], 5);
    atomic_add(all[i], 1);
  });
  EXPECT_EQ(std::ranges::count(cells, 6), 100);
}

TEST(atomic, the_host_threads_lose_no_update) {
  constexpr int n = 400'000;
  for (const std::size_t size : {4U, 3'000'000U}) {
    std::vector<std::int64_t> bins(size);
    parallel_for(n, [&](auto i) { atomic_add(view{bins}[i & 3], 1); }, {.devices = "host"});
    EXPECT_THAT(std::vector(bins.begin(), bins.begin() + 4), Each(n / 4));
  }
}

TEST(atomic, a_plain_access_beside_one_is_a_race) {
  const scoped_variable check("YOKE_CHECK", "1");
  buffer<int> cells(11);
  const auto kernel = [&](auto i) {
    atomic_add(cells[10], 1);
    if_(i == 9, [&] { cells[i] = cells[10]; });
  };
  EXPECT_THAT(message_of<race_error>([&] { parallel_for(10, kernel); }),
              HasSubstr("item 9 reads element 10 of a view of 11 ints, which item 0 writes"));
}

}  // namespace
}  // namespace yoke::testing
