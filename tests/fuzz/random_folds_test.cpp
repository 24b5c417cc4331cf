// Reductions over random boxes, whose kernels read and store with random strides, beside flat ones of the same values.

#include <random>

#include "analysis/joined_rows.hpp"
#include "passes/passes.hpp"
#include "support/support.hpp"

namespace yoke::fuzz_of_folds {
namespace {

using random_bits = std::mt19937_64;

std::int64_t below(random_bits& random, std::int64_t bound) { return static_cast<std::int64_t>(random() >> 1) % bound; }

std::vector<std::uint64_t> seeds(std::uint64_t usually) {
  return testing::counting(testing::effort("YOKE_TEST_SEEDS", usually), testing::effort("YOKE_TEST_FIRST_SEED", 1));
}

/// Its extents are often 1, or near a multiple of a tile's columns.
ir::box some_box(random_bits& random) {
  ir::box items;
  for (unsigned d = ir::dimensions; d-- > 0;) {
    const std::array extents{std::int64_t{1}, 2 + below(random, 6), 31 + 32 * below(random, 4) + below(random, 3),
                             1 + below(random, 300)};
    const std::int64_t extent = std::min(extents[random() % extents.size()], 9000 / items.items());
    items.first[d] = below(random, 7) - 3;
    items.last[d] = items.first[d] + extent;
  }
  // A few thousand values are folded in another way.
  if (random() % 4 != 0) {
    const unsigned d = random() % 2 == 0 ? 0 : 1;
    items.last[d] += items.extent(d) * (4096 / items.items());
  }
  return items;
}

/// An array that holds a box, with or without gaps after its rows and its planes.
struct pitches {
  pitches(random_bits& random, const ir::box& items)
      : row(items.extent(2) + below(random, 2) * below(random, 3)),
        plane(row * items.extent(1) + below(random, 2) * below(random, 3)),
        count(plane * items.extent(0)),
        start(-items.first[0] * plane - items.first[1] * row - items.first[2]) {}

  auto operator()(const auto& z, const auto& y, const auto& x) const { return z * plane + y * row + x + start; }

  std::int64_t row, plane, count, start;
};

/// The last value that is not 0, which tells the order.
constexpr reduction latest{0.0F, [](const auto& a, const auto& b) { return select(b != 0, b, a); }};

TEST(random_folds, a_box_gives_the_bits_of_a_flat_range_and_stores_as_a_loop_does) {
  if (!testing::in_new_process("YOKE_FORCE_COPIES=1")) return;
  for (const std::uint64_t seed : seeds(120)) {
    SCOPED_TRACE(seed);
    random_bits random(seed);
    const ir::box items = some_box(random);
    const range3 box{{items.first[0], items.last[0]}, {items.first[1], items.last[1]}, {items.first[2], items.last[2]}};
    const pitches in(random, items);
    const pitches out = seed % 2 == 0 ? in : pitches(random, items);
    std::lognormal_distribution<float> spread(0, 3);
    const auto inputs =
        testing::tabulate<float>(in.count, [&](auto) { return random() % 4 == 0 ? 0 : spread(random); });
    std::vector<float> expected(static_cast<std::size_t>(out.count), -1);
    const auto flat = testing::tabulate<float>(items.items(), [&](std::int64_t position) {
      const auto [z, y, x] = items.item_at(position);
      return expected[static_cast<std::size_t>(out(z, y, x))] = inputs[static_cast<std::size_t>(in(z, y, x))];
    });

    // A device takes long to build each kind of walk, so it gets only boxes of two dimensions.
    const bool is_shared = items.extent(0) == 1 && items.extent(1) > 1 && items.extent(2) > 1 && flat.size() > 4096;
    const auto check = [&](const auto& op, const char* devices) {
      std::vector<float> stored(expected.size(), -1);
      report done;
      const auto copy = [&](auto z, auto y, auto x) { return view{stored}[out(z, y, x)] = view{inputs}[in(z, y, x)]; };
      const float total =
          parallel_reduce(box, op, copy, {.devices = devices, .schedule = schedule::even, .report_to = &done});
      EXPECT_EQ(total, parallel_reduce(flat.size(), op, [&](auto i) { return view{flat}[i]; }, {.devices = "host"}));
      EXPECT_EQ(stored, expected);
      return done.shares.size();
    };
    if (seed % 5 == 0) {
      check(latest, "host");
    } else if (seed % 5 == 1) {
      check(reduction{0.0F, [](auto a, auto b) { return (a + b) * 1; }}, "host");
    } else if (is_shared) {
      EXPECT_EQ(check(sum, "host,opencl:0"), 2);
    } else {
      check(sum, "host");
    }
  }
}

/// A formula of the indices in which each step is one that rows may be joined through, or one that they may not.
template <class Long, class Short>
Long scramble(random_bits& random, const std::array<Long, 3>& terms) {
  Long total = 0;
  for (Long term : terms) {
    switch (random() % 16) {
      case 0: term = -(-term); break;
      case 1: term = Long(Short(term)); break;
      case 2: term = (term << 1) - term; break;
      case 3: term = term / 2; break;
      case 4: term = term * term; break;
      case 5: term = Long(Short(term * (std::int64_t{1} << 30))); break;
      default: break;
    }
    total = total + term;
  }
  return random() % 2 == 0 ? total : Long(Short(total));
}

TEST(random_folds, items_in_joined_rows_do_the_same) {
  const std::vector<std::uint64_t> tried = seeds(600);
  std::size_t joins = 0;
  for (const std::uint64_t seed : tried) {
    random_bits random(seed);
    const ir::box items = some_box(random);
    const pitches at(random, items);
    const auto formula = [&]<class Short, class Long>(const Long& z, const Long& y, const Long& x) {
      random_bits same = random;
      return scramble<Long, Short>(same, {z * at.plane, y * at.row, x});
    };
    std::vector<std::int64_t> result(1);
    const ir::trace recorded = ir::record_trace([&] {
      const std::array indices{detail::record_index(), detail::record_index(), detail::record_index()};
      view{result}[0] = formula.operator()<i32>(i64(indices[0]), i64(indices[1]), i64(indices[2]));
    });
    ir::launch_layout layout;
    ir::find_layout(layout, 3, items, recorded.arrays);
    const ir::function kernel =
        ir::to_function(recorded, std::vector<bool>(recorded.values.size(), seed % 2 == 0), layout, {});
    const ir::box joined = ir::with_rows_joined(kernel, recorded.values, items);
    ASSERT_EQ(joined.items(), items.items()) << "seed " << seed;
    if (joined == items) continue;
    ++joins;
    for (std::int64_t position = 0; position < items.items(); position += 1 + position / 50) {
      const auto value_in = [&](const ir::box& of) {
        const auto [z, y, x] = of.item_at(position);
        return formula.operator()<std::int32_t>(z, y, x);
      };
      ASSERT_EQ(value_in(joined), value_in(items)) << "seed " << seed;
    }
  }
  EXPECT_GE(joins, tried.size() / 10);
}

}  // namespace
}  // namespace yoke::fuzz_of_folds
