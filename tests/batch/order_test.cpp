// What a program can see of a batch: its launches seem to have ended when they return.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

constexpr int length = 1000;

report count_up(buffer<int>& values, const options& settings = {}) {
  return parallel_for(values.size(), [&](auto i) { values[i] += 1; }, settings);
}

YOKE_SUITE_ON_EVERY_EXECUTOR(batches);

TEST_P(batches, each_launch_sees_the_values_and_the_buffers_of_its_own_time) {
  buffer<int> now(counting<int>(length));
  buffer<int> next(length);
  const table<int> weights{1, 2, 3};
  const kernel add([](i64 i, i32 amount, span<int> to) { to[i] += amount; });
  const report done = batch([&] {
    for (int step = 0; step < 300; ++step) {
      parallel_for(length, [&](auto i) { next[i] = now[length - 1 - i] + step; });
      std::swap(now, next);
      parallel_for(length, add(-step, now));
      parallel_for(length, [&](auto i) { now[i] += weights[i % 3] - weights[(length - 1 - i) % 3]; });
    }
  });
  EXPECT_EQ(done.batch.launches, 900);
  std::int64_t items = 0;
  for (const share& part : done.shares) items += part.items;
  EXPECT_EQ(items, 900 * length);
  EXPECT_EQ(now.to_vector(), counting<int>(length));
}

TEST_P(batches, whatever_uses_a_buffer_follows_the_launches_before_it) {
  buffer<int> values(length);
  buffer<int> other(length);
  batch([&] {
    count_up(values);
    EXPECT_THAT(values.to_vector(), Each(1));
    count_up(values);
    EXPECT_EQ(parallel_reduce(length, sum, [&](auto i) { return values[i]; }), 2 * length);
    parallel_for(length, [&](auto i) { other[i] = values[i]; });
    values.write(0, std::vector<int>(length, 7));
    EXPECT_THAT(other.to_vector(), Each(2));
    count_up(values);
    inclusive_scan(values, other, sum);
    EXPECT_EQ(other.read_span()[9], 80);
    fill(other, 3);
    copy(other, values);
    count_up(values);
    parallel_for_async(length, [&](auto i) { values[i] *= 10; });
    count_up(values);
    parallel_for(length, [&](std::int64_t i) { EXPECT_EQ(values.read_span(static_cast<std::size_t>(i), 1)[0], 41); });
  });
}

TEST_P(batches, a_launch_that_touches_a_view_has_ended_when_it_returns) {
  buffer<int> values(length);
  std::vector<int> plain(length, 5);
  batch([&] {
    parallel_for(length, [&](auto i) { values[i] = view{plain}[i]; });
    std::ranges::fill(plain, 0);
    count_up(values);
    EXPECT_THAT(parallel_for(length, [&](auto i) { view{plain}[i] = values[i]; }).shares, Not(IsEmpty()));
    EXPECT_THAT(plain, Each(6));
  });
}

TEST_P(batches, a_buffer_may_end_before_the_launches_that_use_it) {
  buffer<int> total(length);
  batch([&] {
    for (int round = 0; round < 20; ++round) {
      buffer<int> brief(length);
      count_up(brief);
      parallel_for(length, [&](auto i) { total[i] += brief[i]; });
    }
  });
  EXPECT_THAT(total.to_vector(), Each(20));
}

TEST_P(batches, a_fault_is_thrown_by_the_launch_that_has_it_and_the_batch_can_go_on) {
  buffer<int> values(length);
  const buffer<int> places(counting<int>(length, 1));
  batch([&] {
    count_up(values);
    const auto stray = [&] {
      parallel_for(length, [&](auto i) { values[i] += places[places[i]] * 0; }, {.name = "stray"});
    };
    EXPECT_THAT(message_of<bounds_error>(stray), AllOf(HasSubstr("\"stray\""), HasSubstr("at item 999")));
    count_up(values);
  });
  EXPECT_THAT(values.to_vector(), Each(2));
}

TEST(batch, launches_before_an_exception_have_their_effect) {
  buffer<int> values(length);
  const auto broken = [&] {
    count_up(values);
    throw std::runtime_error("enough");
  };
  EXPECT_EQ(message_of<std::runtime_error>([&] { batch(broken); }), "enough");
  EXPECT_THAT(values.to_vector(), Each(1));
}

TEST(batch, a_span_that_is_held_refuses_a_launch_at_once) {
  buffer<int> values(length);
  batch([&] {
    const auto held = values.write_span();
    EXPECT_THAT(message_of<usage_error>([&] { count_up(values); }), HasSubstr("still holds"));
  });
  EXPECT_THAT(values.to_vector(), Each(0));
}

TEST(batch, an_error_that_comes_late_names_its_launch_and_cannot_be_overlooked) {
  buffer<int> values(length);
  const auto body = [&] {
    count_up(values, {.name = "misplaced", .devices = "opencl:77"});
    count_up(values);
    EXPECT_THAT(message_of<usage_error>([&] { return values.to_vector(); }), HasSubstr("\"misplaced\""));
    EXPECT_THAT(message_of<usage_error>([&] { return values.to_vector(); }), HasSubstr("\"misplaced\""));
    EXPECT_THAT(message_of<usage_error>([&] { count_up(values); }), HasSubstr("\"misplaced\""));
  };
  EXPECT_THAT(message_of<usage_error>([&] { batch(body); }), HasSubstr("\"misplaced\""));
  EXPECT_THAT(values.to_vector(), Each(0));
}

TEST(batch, a_launch_that_is_followed_runs_at_once) {
  buffer<int> values(length);
  batch([&] {
    report own;
    count_up(values);
    count_up(values, {.report_to = &own});
    EXPECT_EQ(shares_of(own), "host=1000");
    std::int64_t reached = 0;
    count_up(values, {.progress = [&](std::int64_t done, std::int64_t) { reached = done; }});
    EXPECT_EQ(reached, length);
  });
  EXPECT_THAT(values.to_vector(), Each(3));
}

TEST(batch, an_inner_one_has_ended_when_it_returns_and_counts_in_the_outer) {
  buffer<int> values(length);
  const report outer = batch([&] {
    count_up(values);
    EXPECT_EQ(batch([&] { count_up(values), count_up(values); }).batch.launches, 2);
    count_up(values);
  });
  EXPECT_EQ(outer.batch.launches, 4);
  EXPECT_THAT(to_string(outer), HasSubstr("batch: 4 launches"));
  EXPECT_THAT(values.to_vector(), Each(4));
}

TEST(batch, another_thread_sees_what_was_launched_before_it_looked) {
  buffer<int> values(length);
  batch([&] {
    for (int round = 1; round <= 50; ++round) {
      count_up(values);
      std::jthread([&] { batch([&] { count_up(values); }); }).join();
      count_up(values);
      std::jthread([&] { EXPECT_EQ(values.read_span()[0], 3 * round); }).join();
    }
  });
}

TEST(batch, threads_may_have_theirs_at_once_on_parts_of_one_buffer) {
  buffer<int> values(4 * length);
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int part = 0; part < 4; ++part) {
      threads.emplace_back([&, own = range(part * length, (part + 1) * length)] {
        batch([&] {
          for (int step = 1; step <= 300; ++step) {
            parallel_for(own, [&](auto i) { values[i] += 1; });
            if (step % 20 == 0) {
              EXPECT_EQ(parallel_reduce(own, sum, [&](auto i) { return values[i]; }), step * length);
            }
          }
        });
      });
    }
  }
  EXPECT_THAT(values.to_vector(), Each(300));
}

TEST(forks, a_child_goes_on_with_the_batch_that_it_was_forked_in) {
  if (!in_new_process("YOKE_DEVICES=host")) return;
  buffer<int> values(length);
  batch([&] {
    count_up(values);
    const pid_t child = fork();
    count_up(values);
    if (child == 0) _exit(values.read_span()[0]);
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_EQ(WEXITSTATUS(status), 2);
  });
  EXPECT_THAT(values.to_vector(), Each(2));
}

TEST(batch, its_bookkeeping_does_not_grow_with_its_launches) {
  if (!in_new_process("YOKE_DEVICES=host")) return;
  const auto kilobytes = [] {
    rusage used{};
    getrusage(RUSAGE_SELF, &used);
    return used.ru_maxrss;
  };
  buffer<int> values(100'000);
  batch([&] {
    const auto launch = [&](std::size_t count) {
      for (std::size_t k = 0; k < count; ++k) {
        const view<int> part = values.all().subview(k % 10000, 8);
        parallel_for(8, [&](auto i) { part[i] += 1; });
      }
    };
    launch(30'000);
    const auto before = kilobytes();
    launch(effort("YOKE_TEST_LAUNCHES", 100'000));
    EXPECT_LT(kilobytes() - before, 4000);
  });
}

}  // namespace
}  // namespace yoke::testing
