// Where a buffer's elements are, and what moves.

#include <random>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

std::int64_t bytes_moved(const report& done) {
  std::int64_t bytes = done.bytes_from_others;
  for (const share& part : done.shares) bytes += part.bytes_to_device + part.bytes_from_device;
  return bytes;
}

report add_one(buffer<int>& values, const char* devices) {
  return parallel_for(values.size(), [&](auto i) { values[i] += 1; }, {.devices = devices});
}

TEST(buffers, only_what_is_missing_moves) {
  buffer<int> values(1000);
  EXPECT_EQ(bytes_moved(add_one(values, "opencl:0")), 4000);
  EXPECT_EQ(bytes_moved(add_one(values, "opencl:0")), 0);
  values.write(10, std::vector(5, 2));
  EXPECT_EQ(bytes_moved(add_one(values, "opencl:0")), 20);
  EXPECT_EQ(bytes_moved(add_one(values, "opencl:1")), 8000);
  EXPECT_EQ(bytes_moved(add_one(values, "host")), 4000);
  EXPECT_EQ(bytes_moved(add_one(values, "host")), 0);
  EXPECT_THAT(values.to_vector(), Each(6));
}

TEST(buffers, reading_leaves_the_devices_copy_valid_and_overwriting_fetches_nothing) {
  buffer<int> values(1000);
  add_one(values, "opencl:0");
  EXPECT_THAT(values.to_vector(), Each(1));
  EXPECT_EQ(bytes_moved(add_one(values, "opencl:0")), 0);
  for (const char* devices : {"opencl:1", "host"})
    EXPECT_EQ(bytes_moved(parallel_for(1000, [&](auto i) { values[i] = 9; }, {.devices = devices})), 0);
  EXPECT_THAT(values.to_vector(), Each(9));
}

TEST(buffers, a_device_that_shares_the_hosts_memory_copies_nothing) {
  const scoped_variable setting("YOKE_FORCE_COPIES", "0");
  buffer<int> values(1000);
  std::vector<int> plain(1003);
  EXPECT_EQ(bytes_moved(add_one(values, "opencl")), 0);
  const auto kernel = [&](auto i) { view{plain}[i + 3] += values[i]; };
  EXPECT_EQ(bytes_moved(parallel_for(1000, kernel, {.devices = "all"})), 0);
  EXPECT_EQ(plain, tabulate<int>(1003, [](auto k) { return k >= 3; }));
}

constexpr std::int64_t side = 120;

/// Steps of a five-point stencil on a grid with a fixed border. Returns the grid, and the bytes of each step.
auto diffuse(int steps, const options& settings) {
  buffer<unsigned> now(tabulate<unsigned>((side + 2) * (side + 2), [](auto k) { return k * k; }));
  buffer<unsigned> next(now.to_vector());
  std::vector<std::int64_t> bytes;
  for (int step = 0; step < steps; ++step) {
    const auto kernel = [&](auto row, auto col) {
      const auto at = (row + 1) * (side + 2) + col + 1;
      next[at] = now[at] + now[at - 1] + now[at + 1] + 2 * now[at - side - 2] + now[at + side + 2];
    };
    bytes.push_back(bytes_moved(parallel_for(range2{side, side}, kernel, settings)));
    std::swap(now, next);
  }
  return std::pair(now.to_vector(), bytes);
}

TEST(buffers, an_iterated_stencil_moves_only_its_halos) {
  const auto [grid, bytes] = diffuse(8, {.devices = "all", .schedule = schedule::even});
  EXPECT_EQ(grid, diffuse(8, {.devices = "host"}).first);
  // Two rows cross each of the two borders, and those between the devices go through the host.
  const std::vector warm(bytes.begin() + 2, bytes.end());
  EXPECT_THAT(warm, Each(AllOf(::testing::Ge(6 * side * 4), ::testing::Le(6 * (side + 4) * 4))));
}

TEST(buffers, under_the_adaptive_schedule_it_usually_does_too) {
  auto [grid, bytes] = diffuse(60, {.devices = "opencl"});
  EXPECT_EQ(grid, diffuse(60, {.devices = "host"}).first);
  std::ranges::sort(bytes);
  EXPECT_LE(bytes[bytes.size() / 4], 4 * (side + 4) * 4);
}

TEST(spans, they_see_a_devices_results_and_their_writes_reach_it) {
  buffer<int> values(100);
  add_one(values, "opencl:0");
  EXPECT_EQ(std::ranges::count(values.read_span(), 1), 100);
  std::ranges::fill(values.write_span(20, 10), 50);
  EXPECT_EQ(bytes_moved(add_one(values, "opencl:0")), 40);
  EXPECT_EQ(values.to_vector(), tabulate<int>(100, [](auto k) { return k / 10 == 2 ? 51 : 2; }));
  EXPECT_THAT(message_of<bounds_error>([&] { return values.read_span(90, 11); }), HasSubstr("past the end"));
}

TEST(spans, a_launch_that_would_make_one_stale_is_refused) {
  buffer<int> values(100);
  buffer<int> other(100);
  for (const char* devices : {"host", "opencl:0"}) {
    const auto copy = [&] { parallel_for(100, [&](auto i) { other[i] = values[i]; }, {.devices = devices}); };
    {
      const auto held = values.read_span(0, 10);
      const std::string line = at_line(__LINE__ - 1);
      EXPECT_THAT(message_of<usage_error>([&] { add_one(values, devices); }),
                  HasSubstr("the span from " + line + " still holds elements 0 to 9"));
      copy();
      parallel_for(range{10, 100}, [&](auto i) { values[i] += 1; }, {.devices = devices});
    }
    const auto held = values.write_span(99, 1);
    EXPECT_THAT(message_of<usage_error>(copy), HasSubstr("elements 99 to 99"));
  }
  EXPECT_EQ(values.to_vector(), tabulate<int>(100, [](auto k) { return k < 10 ? 0 : 2; }));
}

/// Buffers beside plain vectors that have had the same done to them.
class shadowed {
 public:
  static constexpr std::int64_t size = 6000;

  explicit shadowed(std::uint64_t seed) : random_(seed) {
    for (std::size_t k = 0; k < real_.size(); ++k) {
      shadow_[k].resize(size);
      real_[k] = buffer<unsigned>(size);
    }
  }

  void step() {
    const auto which = static_cast<std::size_t>(below(3));
    const std::int64_t first = below(size);
    const std::int64_t count = below(below(2) == 0 ? size - first + 1 : std::min<std::int64_t>(size - first, 20));
    below(3) == 0 ? access(which, static_cast<std::size_t>(first), static_cast<std::size_t>(count))
                  : launch(which, first, count);
  }

  void expect_equal() const {
    for (std::size_t k = 0; k < real_.size(); ++k) EXPECT_TRUE(real_[k].to_vector() == shadow_[k]);
  }

 private:
  std::int64_t below(std::int64_t limit) { return std::uniform_int_distribution<std::int64_t>(0, limit - 1)(random_); }

  void access(std::size_t which, std::size_t first, std::size_t count) {
    const std::span expected = std::span(shadow_[which]).subspan(first, count);
    std::vector<unsigned> values = counting(count, static_cast<unsigned>(random_()));
    switch (below(4)) {
      case 0:
        real_[which].read(first, values);
        EXPECT_TRUE(std::ranges::equal(values, expected));
        break;
      case 1: EXPECT_TRUE(std::ranges::equal(real_[which].read_span(first, count), expected)); break;
      case 2:
        real_[which].write(first, values);
        std::ranges::copy(values, expected.begin());
        break;
      default:
        for (unsigned& value : real_[which].write_span(first, count)) value += 3;
        for (unsigned& value : expected) value += 3;
    }
  }

  /// Each formula serves as a kernel and as plain C++.
  template <class Formula>
  void apply(std::size_t which, std::int64_t first, std::int64_t count, const Formula& formula) {
    constexpr std::array lists{"host", "opencl:0", "opencl:1", "opencl", "host,opencl:1", "all", "auto"};
    const options settings{.devices = lists[static_cast<std::size_t>(below(lists.size()))],
                           .schedule = static_cast<schedule>(below(4)),
                           .in_place = below(4) == 0};
    const std::size_t source = (which + 1) % real_.size();
    // Traced once, so that the random ranges and devices do not each cost a build.
    static const kernel traced{[](const i64& i, const i64& from, span<unsigned> to, span<const unsigned> in) {
      Formula()(i + from, to, in, [](const auto& condition, const auto& action) { if_(condition, action); });
    }};
    const auto call = traced(first, real_[which], real_[source]);
    below(2) == 0 ? void(parallel_for(count, call, settings)) : void(parallel_for_async(count, call, settings));
    unsigned* to = shadow_[which].data();
    const unsigned* in = shadow_[source].data();
    for (std::int64_t i = first; i < first + count; ++i)
      formula(i, to, in, [](bool condition, const auto& action) { condition ? action() : void(); });
  }

  void launch(std::size_t which, std::int64_t first, std::int64_t count) {
    switch (below(6)) {
      case 0: return apply(which, first, count, [](auto i, auto& to, auto& in, auto) { to[i] = in[i] + 1U; });
      case 1:
        return apply(which, first, count, [](auto i, auto& to, auto& in, auto) { to[i] += in[size - 1 - i] * 3U; });
      case 2:
        return apply(which, first / 3, count / 3, [](auto i, auto& to, auto& in, auto) { to[3 * i] ^= in[i] + 7U; });
      case 3:
        return apply(which, first, count, [](auto i, auto& to, auto& in, auto) { to[i] += in[to[i] % size] + 1U; });
      case 4:
        return apply(which, first, count,
                     [](auto i, auto& to, auto& in, auto when) { when(in[i] % 3U == 0U, [&] { to[i] = 11U; }); });
      default:
        return apply(which, first, count, [](auto i, auto& to, auto& in, auto) { to[i % 60 * 100 + i / 60] = in[i]; });
    }
  }

  std::mt19937_64 random_;
  std::array<buffer<unsigned>, 3> real_;
  std::array<std::vector<unsigned>, 3> shadow_;
};

TEST(buffers, random_reads_and_writes_anywhere_agree_with_a_shadow_vector) {
  const std::uint64_t first = effort("YOKE_TEST_FIRST_SEED", 0);
  for (std::uint64_t seed = first; seed < first + effort("YOKE_TEST_SEEDS", 24) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const scoped_variable copies("YOKE_FORCE_COPIES", seed % 4 == 3 ? "0" : "1");
    shadowed data(seed);
    for (int step = 0; step < 150 && !HasFailure(); ++step) data.step();
    data.expect_equal();
  }
}

}  // namespace
}  // namespace yoke::testing
