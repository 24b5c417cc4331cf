// Drivers that miscompile, crash, or cannot do without files.

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <yoke/cache.hpp>

#include "child_process.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

/// The words for a new process with one device behind the test layer, and a cache of its own.
std::string with_compiler(std::string_view vices, const scratch_folder& folder) {
  return fmt::format(
      "POCL_DEVICES=pthread OPENCL_LAYERS={} YOKE_TEST_COMPILER={} YOKE_CACHE_DIR={} YOKE_TEST_BUILD_LOG={}",
      quoted(YOKE_TEST_LAYER), vices, quoted(folder.path / "cache"), quoted(folder.path / "builds"));
}

std::uintmax_t builds_so_far() { return std::filesystem::file_size(std::getenv("YOKE_TEST_BUILD_LOG")); }

/// Checks its results.
report wrap_to_bytes(const options& settings) {
  std::vector<int> out(1000);
  report done = parallel_for(1000, [&](auto i) { view{out}[i] = cast<std::int8_t>(i); }, settings);
  EXPECT_EQ(out, tabulate<int>(1000, [](auto k) { return static_cast<std::int8_t>(k); }));
  return done;
}

void expect_it_is_only_used_by_its_id(const std::string& fault) {
  const scoped_variable soon("YOKE_BUILD_AFTER", "0");
  const scoped_variable although_a_cpu("YOKE_CPU_DEVICES", "1");
  while (reason_for(wrap_to_bytes({}), "opencl:0").empty()) nap();
  for (const char* devices : {"auto", "all", "opencl"}) {
    const report done = wrap_to_bytes({.devices = devices, .schedule = schedule::even, .allow_inexact = true});
    EXPECT_EQ(shares_of(done), "host=1000");
    if (devices == std::string_view("auto")) continue;
    EXPECT_THAT(reason_for(done, "opencl:0"), AllOf(HasSubstr(fault), HasSubstr("name it by its id")));
  }
  EXPECT_THAT(reason_for(wrap_to_bytes({}), "opencl:0"), HasSubstr(fault));
  EXPECT_THAT(discover_platform().devices.at(1).why_inexact, HasSubstr(fault));

  buffer<int> values(100);
  const opencl_kernel fill{"kernel void fill(global int* x) { x[get_global_id(0)] = 3; }", "fill"};
  const auto call = fill(arg::out(values, arg::per_item()));
  EXPECT_THAT(message_of<device_error>([&] { parallel_for(100, call); }), HasSubstr(fault));
  EXPECT_EQ(shares_of(parallel_for(100, call, {.devices = "opencl:0"})), "opencl:0=100");
  // An algorithm does not follow its data there.
  report scanned;
  inclusive_scan(values, values, sum, {.report_to = &scanned});
  EXPECT_THAT(shares_of(scanned), Not(HasSubstr("opencl")));
  EXPECT_EQ(values.to_vector().back(), 300);
}

TEST(probe, a_compiler_that_gets_integers_wrong_is_only_used_by_its_id) {
  const scratch_folder folder;
  if (in_new_process(with_compiler("loses_signs", folder))) expect_it_is_only_used_by_its_id("gave wrong results");
}

TEST(probe, so_is_one_that_crashes) {
  const scratch_folder folder;
  if (in_new_process(with_compiler("crashes_on_bytes", folder)))
    expect_it_is_only_used_by_its_id("crashed in a probe of integers (SIGABRT)");
}

TEST(probe, it_runs_once_for_like_devices_and_its_verdict_is_kept_on_disk) {
  const scratch_folder folder;
  const std::string crashing = with_compiler("crashes_on_bytes", folder) + " POCL_DEVICES='pthread pthread'";
  if (!in_new_process(crashing) && !in_new_process("AGAIN=1 " + crashing)) return;
  const report done = wrap_to_bytes({.devices = "all"});
  EXPECT_THAT(reason_for(done, "opencl:1"), HasSubstr("crashed"));
  // One for floating point, and the one that crashed.
  EXPECT_EQ(builds_so_far(), 2);
}

TEST(probe, one_that_was_killed_leaves_the_device_out_but_is_not_remembered) {
  const scratch_folder folder;
  if (!in_new_process(with_compiler("is_killed", folder))) return;
  EXPECT_THAT(reason_for(wrap_to_bytes({.devices = "all"}), "opencl:0"), HasSubstr("could not be probed"));
  EXPECT_EQ(inspect_cache().sections.back().entries, 0);
}

volatile std::sig_atomic_t children_ended = 0;

TEST(child_process, the_program_gets_no_signal_from_it_and_cannot_wait_for_it) {
  if (!in_new_process("")) return;
  std::signal(SIGCHLD, [](int /*number*/) { children_ended = 1; });
  const auto is_overdue = [](double /*seconds*/) {
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
    return false;
  };
  EXPECT_EQ(support::run_child({"/bin/sh", "-c", "sleep 0.1; echo $WORD >&3"}, {"WORD=yes"}, is_overdue).answer,
            "yes\n");
  EXPECT_EQ(children_ended, 0);
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(support::run_child({"/bin/sh", "-c", "kill -TERM $$"}, {}, is_overdue).signal, SIGTERM);
}

TEST(child_process, it_is_killed_when_overdue_and_a_missing_one_is_named) {
  const auto at_once = [](double /*seconds*/) { return true; };
  EXPECT_EQ(support::run_child({"/bin/sleep", "600"}, {}, at_once).signal, SIGKILL);
  EXPECT_THAT(message_of<std::system_error>([&] { support::run_child({"/no/such/program"}, {}, at_once); }),
              HasSubstr("/no/such/program"));
}

void limit_files_to(rlim_t bytes) {
  const rlimit limit{bytes, RLIM_INFINITY};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

TEST(file_size_limit, a_driver_that_compiles_through_files_is_left_out_while_it_lasts) {
  const scratch_folder cache;
  if (!in_new_process("POCL_DEVICES=pthread YOKE_CACHE_DIR=" + quoted(cache.path))) return;
  for (const rlim_t bytes : {0U, 20'000U}) {
    limit_files_to(bytes);
    for (const char* devices : {"all", "opencl:0"}) {
      const report done = wrap_to_bytes({.devices = devices});
      EXPECT_EQ(shares_of(done), "host=1000");
      EXPECT_THAT(reason_for(done, "opencl:0"), HasSubstr("ulimit -f"));
    }
    EXPECT_THAT(discover_platform().devices.at(1).why_unusable, HasSubstr("ulimit -f"));
    limit_files_to(RLIM_INFINITY);
    for (int k = 0; k < 3; ++k) EXPECT_EQ(shares_of(wrap_to_bytes({.devices = "opencl:0"})), "opencl:0=1000");
  }
}

TEST(file_size_limit, one_that_can_do_without_files_is_still_used) {
  if (!has_rusticl()) GTEST_SKIP() << "Rusticl is not installed";
  const scratch_folder cache;
  if (!in_new_process("-u YOKE_CACHE_DIR RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=rusticl.icd XDG_CACHE_HOME=" +
                      quoted(cache.path)))
    return;
  limit_files_to(0);
  std::vector<int> out(10);
  EXPECT_EQ(shares_of(parallel_for(10, [&](auto i) { view{out}[i] = 5; }, {.devices = "opencl:0"})), "opencl:0=10");
  EXPECT_THAT(out, Each(5));
}

TEST(full_disk, it_costs_the_cache_and_a_driver_that_compiles_there) {
  const scratch_folder disk;
  const std::string mounting = fmt::format(
      R"(XDG_CACHE_HOME={0} YOKE_CACHE_DIR={0} unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=8k none "$XDG_CACHE_HOME" && exec "$@"' sh)",
      quoted(disk.path));
  if (run_command("env " + mounting + " true").status != 0) GTEST_SKIP() << "this user cannot mount a small disk";
  if (!in_new_process("-u POCL_CACHE_DIR " + mounting)) return;
  const report done = wrap_to_bytes({.devices = "all"});
  EXPECT_EQ(shares_of(done), "host=1000");
  EXPECT_THAT(reason_for(done, "opencl:0"), HasSubstr("nearly full"));
}

}  // namespace
}  // namespace yoke::testing
