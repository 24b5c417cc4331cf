// Yoke as a guest in the user's process: its locale, its floating-point mode, its signals and its exit.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cfenv>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <locale>
#include <thread>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

TEST(process, float_literals_survive_a_decimal_comma) {
  if (!std::filesystem::exists("/usr/share/i18n/locales/de_DE")) GTEST_SKIP() << "needs the sources of the locales";
  const scratch_folder locales;
  if (std::getenv("YOKE_TEST_RERUN") == nullptr) {
    ASSERT_EQ(run_command("localedef -i de_DE -f ISO-8859-1 " + quoted(locales.path / "de_DE")).status, 0);
  }
  if (!in_new_process("LOCPATH=" + quoted(locales.path))) return;
  std::locale::global(std::locale("de_DE"));
  ASSERT_STREQ(std::localeconv()->decimal_point, ",");
  std::vector<double> out(3000);
  const report done = parallel_for(3000, [&](auto i) { view{out}[i] = select(i < 1234567, 1234.1F, 0.5F) + f64(0.1); },
                                   {.devices = "all"});
  EXPECT_EQ(done.shares.size(), 3);
  EXPECT_THAT(out, Each(double{1234.1F} + 0.1));
}

TEST(process, the_callers_rounding_mode_is_neither_used_nor_changed) {
  if (!in_new_process("")) return;
  std::vector<float> out(300000, 1);
  std::fesetround(FE_DOWNWARD);
  parallel_for(out.size(), [&](auto i) { view{out}[i] /= 3.0F; }, {.devices = "all"});
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  EXPECT_EQ(std::count(out.begin(), out.end(), 0x1.555556p-2F), out.size());
}

TEST(process, nor_do_the_callers_floating_point_traps_fire) {
  if (!in_new_process("POCL_DEVICES='pthread basic'")) return;
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  std::vector<float> out(300);
  const report done = parallel_for(
      300, [&](auto i) { view{out}[i] = select(isnan(view{out}[i] / view{out}[i]), 1.0F, 2.0F); }, {.devices = "all"});
  EXPECT_EQ(done.shares.size(), 3);
  EXPECT_THAT(out, Each(1));
}

TEST(process, a_program_built_with_fast_math_keeps_subnormals_in_its_kernels) {
  const command_result result = run_command(quoted(FAST_MATH_PROGRAM));
  EXPECT_EQ(result.output, "plain C++ gives 0, kernels give 2, plain C++ gives 0\n");
}

TEST(process, ctrl_c_ends_a_launch_that_would_never_end) {
  const auto interrupted = rerun_with("--default-signal=INT");
  if (interrupted) {
    EXPECT_EQ(interrupted->status, 128 + SIGINT) << interrupted->output;
    return;
  }
  std::vector<int> spin(3);
  const auto launch = [&] {
    parallel_for(3, [&](auto i) { while_([&] { return view{spin}[i] % 2 != 0; }, [&] { view{spin}[i] += 2; }); },
                 {.devices = "all"});
  };
  launch();
  spin = {1, 1, 1};
  const std::jthread user([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    kill(getpid(), SIGINT);
  });
  launch();
}

volatile std::sig_atomic_t interruptions = 0;

TEST(process, the_users_own_handler_of_ctrl_c_stays) {
  if (!in_new_process("")) return;
  const auto handler = +[](int) { interruptions = interruptions + 1; };
  std::signal(SIGINT, handler);
  buffer<float> out(9);
  parallel_for(9, [&](auto i) { out[i] = i; }, {.devices = "all"});
  std::raise(SIGINT);
  EXPECT_EQ(interruptions, 1);
  EXPECT_EQ(std::signal(SIGINT, SIG_DFL), handler);
}

TEST(process, kernels_are_checked_also_where_a_container_forbids_process_vm_readv) {
  if (!in_new_process("")) return;
  std::array<sock_filter, 4> rules{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_process_vm_readv},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog filter{rules.size(), rules.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
  int calls = 0;
  EXPECT_THROW(parallel_for(10, [&](auto /*i*/) { ++calls; }), usage_error);
  EXPECT_EQ(parallel_reduce(10, sum, [](auto i) { return table<int>{1, 2}[i % 2]; }), 15);
}

/// Made before Yoke's own state, so it is destroyed after that would be.
struct last_words {
  buffer<int> values = buffer<int>(100000);
  bool speak = false;

  void add_twenty() {
    parallel_for(values.size(), [&](auto i) { values[i] += 20; }, {.devices = "all"});
  }

  ~last_words() {  // NOLINT(bugprone-exception-escape): the test then fails, as it should.
    if (!speak) return;
    add_twenty();
    parallel_for(values.size(), [&](auto i) { values[i] += 2; }, {.devices = "all"});
    std::printf("at exit: %d\n", values.to_vector().back());
  }
} global;

TEST(process, a_global_buffer_can_be_used_until_its_end) {
  if (const auto result = rerun_with("")) {
    EXPECT_EQ(result->status, 0);
    EXPECT_THAT(result->output, HasSubstr("at exit: 42"));
    return;
  }
  global.speak = true;
  global.add_twenty();
}

TEST(process, no_driver_is_called_on_a_thread_that_has_lost_its_own_objects) {
  // The layer aborts if one is.
  if (const auto result = rerun_with("OPENCL_LAYERS=" + quoted(YOKE_TEST_LAYER))) {
    EXPECT_EQ(result->status, 0);
    EXPECT_THAT(result->output, HasSubstr("at exit: 62"));
    return;
  }
  global.add_twenty();
  // This one is newer than all that the driver and the compilers have made.
  static last_words late;
  late.speak = true;
  late.add_twenty();
  late.add_twenty();
}

}  // namespace
}  // namespace yoke::testing
