// YOKE_EXPLAIN, YOKE_TRACE and the profile.

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

void increment(const std::string& name) {
  std::vector<int> values(6);
  parallel_for(6, [&](auto i) { view{values}[i] += 1; },
               {.name = name, .devices = "host,opencl:0", .schedule = schedule::even});
}

TEST(explain, it_prints_each_launchs_report) {
  const scoped_variable setting("YOKE_EXPLAIN", "1");
  ::testing::internal::CaptureStderr();
  increment("ones");
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              AllOf(HasSubstr("\"ones\" ran 6 items"),
                    ::testing::ContainsRegex("host: 3 items in [0-9.]+ ms \\(predicted [0-9.]+\\)"),
                    HasSubstr("12 bytes in, 12 bytes out")));
}

TEST(trace, it_is_whole_json_with_a_track_for_each_stage_whatever_the_names) {
  const scratch_folder folder;
  const scoped_variable setting("YOKE_TRACE", folder.path / "trace.json");
  const std::string name = "a \"b\"\\\n";
  {
    const scoped_timer timer("outer \xff");
    increment(name);
  }
  const auto events = nlohmann::json::parse(std::ifstream(folder.path / "trace.json")).at("traceEvents");
  std::map<int, std::string> tracks;
  std::map<std::string, nlohmann::json> slices;
  for (const nlohmann::json& event : events) {
    if (event.at("name") == "thread_name") tracks[event.at("tid")] = event.at("args").at("name");
    if (event.at("ph") == "X") slices[tracks.at(event.at("tid"))] = event;
  }
  EXPECT_EQ(slices.at("opencl:0 compute").at("name"), name);
  EXPECT_EQ(slices.at("opencl:0 compute").at("args").at("first"), 3);
  EXPECT_EQ(slices.at("opencl:0 download").at("args").at("bytes"), 12);
  EXPECT_LE(slices.at("opencl:0 upload").at("ts"), slices.at("opencl:0 compute").at("ts"));
  EXPECT_EQ(events.back().at("name"), "outer \uFFFD");
}

TEST(trace, it_shows_a_buffer_coming_home) {
  if (!in_new_process("YOKE_FORCE_COPIES=1")) return;
  const scratch_folder folder;
  const scoped_variable setting("YOKE_TRACE", folder.path / "trace.json");
  buffer<int> values(100);
  parallel_for(100, [&](auto i) { values[i] = 1; }, {.devices = "opencl:0"});
  parallel_for(100, [&](auto i) { values[i] += 1; }, {.devices = "host"});
  std::int64_t fetched = 0;
  const auto events = nlohmann::json::parse(std::ifstream(folder.path / "trace.json")).at("traceEvents");
  for (const nlohmann::json& event : events) {
    if (event.at("name") == "fetch from opencl:0") fetched += event.at("args").at("bytes").get<std::int64_t>();
  }
  EXPECT_EQ(fetched, 400);
}

TEST(trace, a_file_that_cannot_be_written_is_refused) {
  const scratch_folder folder;
  const scoped_variable setting("YOKE_TRACE", folder.path / "nowhere/trace.json");
  EXPECT_THAT(message_of<usage_error>([] { increment(""); }), HasSubstr("Set YOKE_TRACE to a writable file"));
}

TEST(profile, it_counts_timers_and_launches_by_name) {
  increment("before");
  start_profile();
  {
    const scoped_timer whole("whole");
    for (int k = 0; k < 3; ++k) increment("step");
  }
  const std::vector<profile_entry> entries = profile();
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(std::tuple(entries[0].name, entries[0].calls, entries[0].is_launch), std::tuple("whole", 1, false));
  EXPECT_EQ(std::tuple(entries[1].name, entries[1].calls, entries[1].is_launch), std::tuple("step", 3, true));
  EXPECT_LE(3 * entries[1].shortest, entries[1].seconds);
  EXPECT_THAT(profile_table(), ::testing::ContainsRegex(" 3 .* kernel step\n"));
}

}  // namespace
}  // namespace yoke::testing
