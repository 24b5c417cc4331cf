#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <set>

#include "host/threads.hpp"
#include "host/topology.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

using devices::cpu_quota;

std::vector<std::size_t> elements_of_each_unit(const device_info& device) {
  return tabulate<std::size_t>(std::ssize(device.units),
                               [&](auto k) { return device.units[static_cast<std::size_t>(k)].elements.size(); });
}

TEST(quota, version_2_takes_the_least_of_a_groups_ancestors_rounded_up) {
  const scratch_folder root;
  root.write("proc/self/cgroup", "0::/jobs/one\n");
  root.write("sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(root.path), std::nullopt);
  root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(root.path), 3U);
}

TEST(quota, version_1_is_read_where_a_container_mounts_only_its_own_group) {
  const scratch_folder root;
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota(root.path), std::nullopt);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpu_quota(root.path), 1U);
}

TEST(topology, threads_fill_the_cores_before_their_second_elements) {
  const scoped_variable machine("HWLOC_SYNTHETIC", "package:2 [numa] l3:1(size=8388608) l2:2(size=524288) core:1 pu:2");
  EXPECT_THAT(elements_of_each_unit(devices::describe_host(3)), ElementsAre(1, 1, 1));
  const device_info host = devices::describe_host(6);
  ASSERT_THAT(elements_of_each_unit(host), ElementsAre(2, 2, 1, 1));
  EXPECT_EQ(host.units[1].numa_node, 0);
  EXPECT_EQ(host.units[2].numa_node, 1);
  ASSERT_EQ(host.units[0].caches.size(), 2);
  EXPECT_EQ(host.units[0].caches[0].level, 2);
  EXPECT_EQ(host.units[0].caches[1].bytes, 8388608);
}

TEST(threads, their_count_respects_affinity) {
  if (!in_new_process("-u YOKE_HOST_THREADS taskset -c " + std::to_string(sched_getcpu()))) return;
  EXPECT_EQ(host_threads(), 1);
  EXPECT_THAT(elements_of_each_unit(discover_platform().devices[0]), ElementsAre(1));
}

TEST(threads, their_count_can_be_set) {
  if (!in_new_process("YOKE_HOST_THREADS=1")) return;
  std::vector<long> threads(100000);
  parallel_for(threads.size(), [&](std::size_t i) { threads[i] = syscall(SYS_gettid); });
  EXPECT_THAT(std::set(threads.begin(), threads.end()), ElementsAre(syscall(SYS_gettid)));
}

TEST(threads, a_bad_count_is_refused) {
  if (!in_new_process("")) return;
  for (const char* count : {"0", "-2", "many", "4x", "1025", "99999999999"}) {
    const scoped_variable setting("YOKE_HOST_THREADS", count);
    EXPECT_THAT(message_of<usage_error>(host_threads), AllOf(HasSubstr(count), HasSubstr("from 1 to 1024")));
  }
}

}  // namespace
}  // namespace yoke::testing
