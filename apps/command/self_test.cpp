#include "self_test/self_test.hpp"

#include <yoke/machine.hpp>

#include "command/commands.hpp"
#include "command/json_output.hpp"

namespace command {

int run_self_test(bool as_json) {
  constexpr std::array outcomes{"passed", "skipped", "FAILED"};
  nlohmann::ordered_json results = nlohmann::ordered_json::array();
  int failures = 0;
  for (const yoke::device_info& device : yoke::discover_platform().devices) {
    if (!as_json) fmt::print("{}  {} ({})\n", device.id, device.name, device.driver);
    for (const self_test::check& check : self_test::all_checks()) {
      // If a driver crashes, the last line says where.
      if (!as_json) fmt::print("  {:<20}", check.name), std::fflush(stdout);
      const auto [outcome, reason] = self_test::try_on(device, check);
      const char* word = outcomes[static_cast<std::size_t>(outcome)];
      const bool failed = outcome == self_test::verdict::kind::failed;
      failures += failed ? 1 : 0;
      results.push_back(
          {{"device", device.id}, {"check", check.name}, {"outcome", failed ? "failed" : word}, {"reason", reason}});
      if (!as_json) fmt::print("{}{}{}\n", word, reason.empty() ? "" : ": ", reason);
    }
  }
  if (as_json) {
    print_json({{"format_version", 1}, {"failures", failures}, {"results", results}}, 2);
  } else {
    fmt::print("{}\n", failures == 0 ? "No check failed."
                                     : fmt::format("{} failed. Leave such a device out with YOKE_DEVICES.", failures));
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace command
