#include "accelerator/staging.hpp"

#include <random>

#include "accelerator/host_copies.hpp"
#include "accelerator/with_simulated_gpu.hpp"

namespace yoke::testing {
namespace {

TEST(staging_ring, leases_never_overlap_and_room_comes_back_as_the_oldest_end) {
  constexpr std::size_t most = 1 << 20;
  simulated_gpu gpu{ready_gpu()};
  const auto context = connect_to(gpu);
  devices::staging_ring ring(*context, most);
  EXPECT_EQ(ring.take(most + 1), nullptr);
  struct lent {
    devices::staging_lease lease;
    std::span<std::byte> bytes;
    std::byte mark;
  };
  std::deque<lent> out;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int k = 0; k < 2000; ++k) {
    const std::size_t size = 1 + random() % (k < 100 ? 20'000 : most / 3);
    devices::staging_lease lease;
    for (; !(lease = ring.take(size)); out.pop_front()) {
      ASSERT_FALSE(out.empty());
      ASSERT_EQ(std::ranges::count(out.front().bytes, out.front().mark), out.front().bytes.size());
    }
    out.push_back({lease, {lease.get(), size}, static_cast<std::byte>(k)});
    std::ranges::fill(out.back().bytes, out.back().mark);
  }
  EXPECT_LE(gpu.counts.allocations, 5);
}

TEST(host_copies, the_parts_of_a_set_are_small_enough_and_pack_into_its_bytes_in_order) {
  std::vector<std::uint8_t> memory = tabulate<std::uint8_t>(4'000'000, [](auto k) { return k % 251; });
  // The planes' stride is no multiple of the rows', so no one command can copy two.
  const ir::strided_set set{reinterpret_cast<std::intptr_t>(memory.data()), 700, {{1000, 300}, {400'001, 7}}};
  const auto expected = tabulate<std::uint8_t>(
      700L * 300 * 7, [](auto k) { return (k % 700 + k / 700 % 300 * 1000 + k / 700 / 300 * 400'001) % 251; });
  for (const std::size_t most : {100U, 1500U, 300'000U, 5'000'000U}) {
    std::vector<std::uint8_t> packed(expected.size());
    for_each_part(set, {reinterpret_cast<std::byte*>(packed.data()), true}, most,
                  support::function_ref<void(const ir::strided_set&, devices::host_image)>(
                      [&](const ir::strided_set& part, devices::host_image to) {
                        EXPECT_TRUE(part.bytes() <= most && part.axes.size() < 2);
                        copy_runs(part, devices::host_image::in_place(part), to);
                      }));
    EXPECT_TRUE(packed == expected) << most;
  }
  std::vector<std::uint8_t> packed(expected.size());
  copy_runs(set, devices::host_image::in_place(set), {reinterpret_cast<std::byte*>(packed.data()), true});
  EXPECT_TRUE(packed == expected);
}

TEST(host_copies, a_long_run_arrives_whole_at_any_alignment_and_touches_nothing_else) {
  constexpr std::int64_t bytes = 1'000'003;
  std::vector<std::uint8_t> from = tabulate<std::uint8_t>(bytes + 5, [](auto k) { return 1 + k % 251; });
  for (const std::int64_t shift : {0, 1, 16, 63}) {
    std::vector<std::uint8_t> to(bytes + 128);
    const ir::strided_set set{reinterpret_cast<std::intptr_t>(from.data()) + 5, bytes};
    copy_runs(set, devices::host_image::in_place(set), {reinterpret_cast<std::byte*>(to.data()) + shift});
    const auto expected = [&](auto k) { return k >= shift && k < shift + bytes ? 1 + (k - shift + 5) % 251 : 0; };
    EXPECT_TRUE(to == tabulate<std::uint8_t>(bytes + 128, expected)) << shift;
  }
}

TEST(simulated_reductions, a_gpu_gets_only_its_part_of_a_box_and_none_of_what_it_overwrites) {
  if (simulate() == nullptr) return;
  constexpr std::int64_t side = 700;
  constexpr std::int64_t pitch = side + 2;
  const buffer<int> old(counting<int>(pitch * pitch));
  buffer<int> next(side * side);
  const auto slope = [&](auto y, auto x) {
    const i32 rise = old[(y + 2) * pitch + x + 1] - old[y * pitch + x + 1];
    next[y * side + x] = rise;
    return rise;
  };
  report done;
  const options settings{.devices = "host,simulated", .schedule = schedule::even, .report_to = &done};
  EXPECT_EQ(parallel_reduce(range2{side, side}, sum, slope, settings), side * side * 2 * pitch);
  ASSERT_EQ(done.shares.size(), 2U) << to_string(done);
  EXPECT_LT(done.shares[1].bytes_to_device, pitch * pitch * 4 * 55 / 100);
  EXPECT_THAT(next.to_vector(), Each(2 * pitch));
}

}  // namespace
}  // namespace yoke::testing
