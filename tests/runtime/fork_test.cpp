// The child of a fork launches on the host or throws, and ends.

#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <latch>
#include <thread>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

/// To a leak checker, all that the parent's other threads had is lost in the child.
bool in_new_parent(const std::string& prefix = "") { return in_new_process("LSAN_OPTIONS=detect_leaks=0 " + prefix); }

bool another_thread_is_awake() {
  return std::ranges::any_of(std::filesystem::directory_iterator("/proc/self/task"), [](const auto& task) {
    std::string line;
    std::getline(std::ifstream(task.path() / "stat"), line);
    return task.path().filename() != std::to_string(syscall(SYS_gettid)) && line.find(") S ") == std::string::npos;
  });
}

/// A sanitizer's allocator does not prepare for a fork, and a thread that is just starting may hold one of its locks.
void wait_for_sanitizer() {
  if (dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") == nullptr) return;
  for (int quiet = 0; quiet < 3; quiet = another_thread_is_awake() ? 0 : quiet + 1)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

/// The child ends through exit(), with all its handlers and destructors.
void expect_in_child(const std::function<void()>& work) {
  std::fflush(nullptr);
  wait_for_sanitizer();
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    work();
    std::exit(::testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

/// Checks its results. Each `length` makes another kernel.
report count_up(int length, const options& settings = {}) {
  buffer<int> counts(50'000);
  std::vector<int> total(1);
  const auto kernel = [&](auto i) {
    for (int k = 0; k < length; ++k) counts[i] += 1;
    atomic_add(view{total}[0], 1);
  };
  report done = parallel_for(counts.size(), kernel, settings);
  EXPECT_EQ(std::ranges::count(counts.to_vector(), length), total[0]);
  EXPECT_EQ(total[0], counts.size());
  return done;
}

TEST(forks, a_child_runs_on_the_host_whatever_devices_it_names_once_the_parent_has_used_them) {
  if (!in_new_parent("YOKE_HOST_THREADS=3")) return;
  count_up(1, {.devices = "all"});
  expect_in_child([] {
    for (const char* devices : {"auto", "all", "opencl:1"}) {
      const report done = count_up(2, {.devices = devices});
      EXPECT_EQ(shares_of(done), "host=50000");
      EXPECT_THAT(reason_for(done, "opencl"), HasSubstr("forked"));
    }
    EXPECT_THAT(discover_platform().devices.at(1).why_unusable, HasSubstr("forked"));
    std::vector<int> keys = tabulate<int>(100'000, [](auto k) { return 99'999 - k; });
    std::vector<int> payload = keys;
    sort_by_key(keys, payload, {.devices = "all"});
    EXPECT_EQ(keys, counting<int>(100'000));
    const opencl_kernel clear{"kernel void clear(global int* x) { x[get_global_id(0)] = 0; }", "clear"};
    EXPECT_THAT(message_of<device_error>([&] { parallel_for(8, clear(arg::out(keys))); }), HasSubstr("forked"));
    expect_in_child([] { EXPECT_EQ(shares_of(count_up(3, {.devices = "all"})), "host=50000"); });
  });
  EXPECT_EQ(shares_of(count_up(1, {.devices = "opencl:1"})), "opencl:1=50000");
}

TEST(forks, a_child_has_all_its_threads_and_gets_their_exceptions) {
  if (!in_new_parent("YOKE_HOST_THREADS=3")) return;
  count_up(1);
  expect_in_child([] {
    std::latch together(3);
    parallel_for(3, [&](std::int64_t) { together.arrive_and_wait(); });
    const auto refuse_one = [](std::int64_t i) {
      if (i == 777) throw std::runtime_error("item 777");
    };
    EXPECT_EQ(message_of<std::runtime_error>([&] { parallel_for(1000, refuse_one); }), "item 777");
  });
}

TEST(forks, a_child_has_devices_of_its_own_unless_the_parent_had_loaded_a_driver) {
  if (!in_new_parent()) return;
  count_up(1, {.devices = "host"});
  expect_in_child([] { EXPECT_EQ(shares_of(count_up(1, {.devices = "opencl:0"})), "opencl:0=50000"); });
  ASSERT_NE(load_pocl(), nullptr);
  expect_in_child([] {
    EXPECT_EQ(shares_of(count_up(1, {.devices = "all"})), "host=50000");
    EXPECT_THAT(discover_platform().notes, ::testing::Contains(HasSubstr("forked")));
  });
}

TEST(forks, elements_that_only_a_device_has_are_an_error_in_the_child_until_it_writes_them) {
  if (!in_new_parent()) return;
  buffer<int> away(1000);
  buffer<int> fetched(1000);
  parallel_for(1000,
               [&](auto i) {
                 away[i] = 6;
                 fetched[i] = 6;
               },
               {.devices = "opencl:0"});
  EXPECT_THAT(fetched.to_vector(), Each(6));
  expect_in_child([&] {
    const auto names_the_remedy = AllOf(HasSubstr("elements 0 to 999"), HasSubstr("before the fork"));
    EXPECT_THAT(message_of<data_lost_error>([&] { std::ignore = away.to_vector(); }), names_the_remedy);
    EXPECT_THAT(message_of<data_lost_error>([&] { parallel_for(1000, [&](auto i) { away[i] += 1; }); }),
                HasSubstr("before the fork"));
    parallel_for(1000, [&](auto i) { away[i] = fetched[i] + 1; });
    EXPECT_THAT(away.to_vector(), Each(7));
    away = buffer<int>(1);
  });
  EXPECT_THAT(away.to_vector(), Each(6));
}

TEST(forks, an_asynchronous_launch_goes_on_only_in_the_parent) {
  if (!in_new_parent()) return;
  buffer<int> values(1000);
  std::latch is_running(1);
  std::latch may_end(1);
  std::once_flag once;
  const auto hold = [&](std::int64_t, std::int64_t) {
    std::call_once(once, [&] {
      is_running.count_down();
      may_end.wait();
    });
  };
  const auto add = [&](auto i) { values[i] += 1; };
  const event running = parallel_for_async(1000, add, {.devices = "opencl:0", .progress = hold});
  const event waiting = parallel_for_async(1000, add);
  is_running.wait();
  expect_in_child([&] {
    EXPECT_THAT(message_of<usage_error>([&] { std::ignore = values.to_vector(); }), HasSubstr("before the fork"));
    EXPECT_THAT(message_of<usage_error>([&] { waiting.wait(); }), HasSubstr("before the fork"));
    buffer<int> own(1000);
    parallel_for_async(1000, [&](auto i) { own[i] = 4; });
    EXPECT_THAT(own.to_vector(), Each(4));
  });
  may_end.count_down();
  EXPECT_THAT(values.to_vector(), Each(2));
}

TEST(forks, a_child_ends_although_a_driver_joins_its_threads_at_exit) {
  if (!in_new_parent("YOKE_HOST_THREADS=3")) return;
  static pthread_t drivers{};
  static const pid_t parent = getpid();
  ASSERT_EQ(pthread_create(&drivers, nullptr, [](void* nothing) { return pause(), nothing; }, nullptr), 0);
  std::atexit([] {
    if (getpid() != parent) pthread_join(drivers, nullptr);
  });
  std::ignore = discover_platform();
  expect_in_child([] { count_up(1); });
}

TEST(forks, a_child_works_whatever_other_threads_were_doing) {
  const scratch_folder cache;
  if (!in_new_parent("YOKE_CPU_DEVICES=1 YOKE_BUILD_AFTER=0 YOKE_HOST_THREADS=3 YOKE_CACHE_DIR=" + quoted(cache.path)))
    return;
  const auto keep_launching = [](const std::stop_token& stop, const char* devices, int kernels) {
    for (int k = 0; !stop.stop_requested(); ++k) count_up(1 + k % kernels, {.devices = devices});
  };
  const std::jthread repeating(keep_launching, "auto", 1);
  const std::jthread compiling(keep_launching, "host", 50);
  const std::jthread sharing(keep_launching, "all", 2);
  for (std::uint64_t k = 0; k < effort("YOKE_TEST_FORKS", 12) && !HasFailure(); ++k) {
    expect_in_child([] {
      count_up(1);
      count_up(60, {.devices = "host"});
    });
  }
}

}  // namespace
}  // namespace yoke::testing
