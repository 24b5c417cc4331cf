// Asynchronous launches, cancelling and progress.

#include <future>
#include <latch>
#include <mutex>
#include <thread>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

/// Holds a launch at its first report of progress, until it is opened.
class gate {
 public:
  [[nodiscard]] options holding(const char* devices = "host") const {
    return {.devices = devices, .progress = [opened = opened_](std::int64_t, std::int64_t) { opened.wait(); }};
  }
  void open() { opener_.set_value(); }

 private:
  std::promise<void> opener_;
  std::shared_future<void> opened_ = opener_.get_future();
};

event add(buffer<int>& values, range items, int amount, const options& settings = {}) {
  return parallel_for_async(items, [&](auto i) { values[i] = values[i] * 10 + amount; }, settings);
}

TEST(async, launches_on_the_same_elements_keep_their_order_and_others_overtake) {
  buffer<int> values(200);
  gate first;
  const event held = add(values, {0, 100}, 1, first.holding("opencl:0"));
  const event behind = add(values, {50, 100}, 2, {.devices = "opencl:1"});
  EXPECT_EQ(shares_of(add(values, {100, 200}, 3).wait()), "host=100");
  EXPECT_EQ(values.read_span(100, 100)[0], 3);
  EXPECT_FALSE(held.done() || behind.done());
  first.open();
  EXPECT_EQ(values.to_vector(), tabulate<int>(200, [](auto k) { return k < 50 ? 1 : k < 100 ? 12 : 3; }));
  EXPECT_TRUE(held.done() && behind.done());
  EXPECT_EQ(behind.progress(), 1);
}

TEST(async, a_writer_waits_for_an_earlier_reader_and_readers_do_not_wait_for_each_other) {
  buffer<int> values(counting<int>(100));
  std::array copies{buffer<int>(100), buffer<int>(100)};
  const auto copy_to = [&](buffer<int>& to, const options& settings) {
    return parallel_for_async(100, [&](auto i) { to[i] = values[i]; }, settings);
  };
  gate first;
  copy_to(copies[0], first.holding());
  copy_to(copies[1], {}).wait();
  const event writer = add(values, {0, 100}, 0);
  nap();
  EXPECT_FALSE(writer.done());
  first.open();
  for (const buffer<int>& copy : copies) EXPECT_EQ(copy.to_vector(), counting<int>(100));
  EXPECT_EQ(values.to_vector()[7], 70);
}

TEST(async, a_wait_list_orders_launches_that_share_nothing) {
  std::array values{buffer<int>(10), buffer<int>(10)};
  gate first;
  const event held = add(values[0], {0, 10}, 1, first.holding());
  const event after = add(values[1], {0, 10}, 2, {.after = {held, event()}});
  nap();
  EXPECT_EQ(after.progress(), 0);
  first.open();
  after.wait();
  EXPECT_TRUE(held.done());
}

TEST(async, a_plain_launch_follows_one_on_the_same_view) {
  std::vector<int> values(100000);
  for (int k = 0; k < 20; ++k) {
    parallel_for_async(values.size(), [&](auto i) { view{values}[i] += k; }, {.devices = k % 2 == 0 ? "all" : "host"});
  }
  parallel_for(values.size(), [&](auto i) { view{values}[i] *= 2; });
  EXPECT_EQ(std::ranges::count(values, 380), values.size());
}

TEST(async, an_error_reaches_the_event_and_whatever_uses_the_data_next) {
  const options failing{.progress = [](std::int64_t, std::int64_t) { throw std::range_error("no"); }};
  buffer<int> values(10);
  EXPECT_THROW(add(values, {0, 10}, 1, failing).wait(), std::range_error);
  EXPECT_THAT(values.to_vector(), Each(1));

  add(values, {0, 10}, 2, failing);
  add(values, {0, 10}, 3);
  EXPECT_THROW(values.write(0, std::vector{0}), std::range_error);
  EXPECT_THAT(values.to_vector(), Each(12));
}

TEST(async, what_follows_a_cancelled_launch_has_finished_nothing) {
  buffer<unsigned> values(1 << 22);
  const auto churn = [&](auto i) { while_([&] { return values[i] < 9U; }, [&] { values[i] += 1U; }); };
  std::stop_source button;
  const event first = parallel_for_async(
      values.size(), churn, {.stop = button.get_token(), .progress = [&](auto, auto) { button.request_stop(); }});
  const event second = parallel_for_async(values.size(), churn);
  const auto has_finished = [](const auto& items) {
    return ::testing::Throws<cancelled_error>(::testing::Field(&cancelled_error::finished, items));
  };
  EXPECT_THAT([&] { second.wait(); }, has_finished(::testing::IsEmpty()));
  EXPECT_THAT([&] { parallel_for(values.size(), churn, {.after = {first}}); }, has_finished(::testing::IsEmpty()));
  EXPECT_THAT([&] { first.wait(); }, has_finished(::testing::SizeIs(1)));
}

TEST(async, a_launch_that_waits_for_its_device_can_be_cancelled_and_its_reader_is_told) {
  std::array values{buffer<int>(10), buffer<int>(10)};
  std::latch entered(1);
  std::latch released(1);
  std::once_flag once;
  const auto hold = [&](auto, auto) {
    std::call_once(once, [&] {
      entered.count_down();
      released.wait();
    });
  };
  add(values[0], {0, 10}, 1, {.devices = "opencl:0", .progress = hold});
  entered.wait();
  const event waiting = add(values[1], {0, 10}, 1, {.devices = "opencl:0"});
  for (int k = 0; k < 5; ++k) nap();
  waiting.cancel();
  EXPECT_THROW(static_cast<void>(values[1].to_vector()), cancelled_error);
  released.count_down();
}

TEST(async, an_error_does_not_stay_with_the_memory_of_a_view_that_is_done) {
  std::vector<int> values(10);
  const auto kernel = [&](auto i) { view{values}[i] += 1; };
  const event failed = parallel_for_async(10, kernel, {.progress = [](auto, auto) { throw std::range_error("no"); }});
  while (!failed.done()) nap();
  EXPECT_NO_THROW(parallel_for(10, kernel));
  EXPECT_THROW(failed.wait(), std::range_error);
}

TEST(async, a_buffer_outlasts_its_launches) {
  event last;
  {
    buffer<int> values(1 << 20);
    for (int k = 0; k < 300; ++k) last = add(values, {0, 1000}, k);
  }
  EXPECT_TRUE(last.done());
}

TEST(async, threads_may_launch_on_the_same_devices_at_once) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (const char* devices : {"all", "opencl", "opencl:1", "auto"}) {
    threads.emplace_back([devices] {
      buffer<int> values(5000);
      for (int k = 0; k < 50; ++k) parallel_for(5000, [&](auto i) { values[i] += 1; }, {.devices = devices});
      EXPECT_EQ(std::ranges::count(values.to_vector(), 50), 5000);
    });
  }
}

/// It would run for minutes. Each item adds 1 to its count.
auto long_kernel(buffer<std::uint8_t>& counts) {
  return [&](auto i) {
    u32 state = cast<std::uint32_t>(i) | 1U;
    for_(0, 100000, [&](auto) { state = (state * state + 2U) | 1U; });
    counts[i] += cast<std::uint8_t>(state & 1U);
  };
}

using long_launch = ::testing::TestWithParam<const char*>;
INSTANTIATE_TEST_SUITE_P(on, long_launch, ::testing::Values("auto", "host", "opencl", "all"),
                         [](const auto& test) { return test.param; });

TEST_P(long_launch, it_reports_progress_and_a_stop_names_exactly_the_items_that_ran) {
  buffer<std::uint8_t> counts(1 << 24);
  std::stop_source stopper;
  std::vector<std::int64_t> seen;
  const auto progress = [&, own = std::this_thread::get_id()](std::int64_t done, std::int64_t total) {
    EXPECT_EQ(total, 1 << 24);
    EXPECT_EQ(std::this_thread::get_id(), own);
    EXPECT_GT(done, seen.empty() ? 0 : seen.back());
    seen.push_back(done);
    if (seen.size() == 3) stopper.request_stop();
  };
  std::vector<std::uint8_t> expected(counts.size());
  try {
    parallel_for(counts.size(), long_kernel(counts),
                 {.devices = GetParam(), .stop = stopper.get_token(), .progress = progress});
  } catch (const cancelled_error& stop) {
    for (const auto& [first, last] : stop.finished) std::fill(expected.begin() + first, expected.begin() + last, 1);
  }
  EXPECT_GE(std::ranges::count(expected, 1), seen.at(2));
  EXPECT_TRUE(counts.to_vector() == expected);
}

TEST_P(long_launch, its_event_cancels_it) {
  buffer<std::uint8_t> counts(1 << 24);
  const event running = parallel_for_async(counts.size(), long_kernel(counts), {.devices = GetParam()});
  while (running.progress() == 0) nap();
  running.cancel();
  EXPECT_THAT(message_of<cancelled_error>([&] { running.wait(); }), HasSubstr("did not run"));
  EXPECT_EQ(static_cast<double>(std::ranges::count(counts.read_span(), 1)) / (1 << 24), running.progress());
}

TEST(progress, plain_cpp_reports_it_too_and_may_not_launch_from_it) {
  std::int64_t last = 0;
  parallel_for(100000, [](std::int64_t) {}, {.progress = [&](std::int64_t done, std::int64_t) { last = done; }});
  EXPECT_EQ(last, 100000);
  const options nested{.progress = [](std::int64_t, std::int64_t) { parallel_for(1, [](auto) {}); }};
  EXPECT_THAT(message_of<usage_error>([&] { parallel_for(1, [](auto) {}, nested); }), HasSubstr("progress function"));
}

}  // namespace
}  // namespace yoke::testing
