#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "suite/race.hpp"
#include "suite/results.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

const suite::results figures{.devices = {{"host", "<b> & \"c\"\x01\xff"}, {"opencl:0", "GPU"}},
                             .kernels = {{"k",
                                          {{.name = "host", .alone = true, .seconds = 4},
                                           {.name = "opencl:0", .alone = true, .why_not_run = "too small"},
                                           {.name = "even", .same_bits = false, .seconds = 8}}}}};

TEST(suite_results, efficiency_is_the_median_over_rounds_of_the_ideal_time_over_the_real_one) {
  EXPECT_DOUBLE_EQ(suite::efficiency(std::vector<suite::timings>{{3, 30, 3}, {6, 60, 6}}, {4, 25, 2}), 0.8);
}

TEST(suite_results, bars_follow_speeds_and_a_devices_name_stays_text) {
  pugi::xml_document chart;
  ASSERT_TRUE(chart.load_string(to_svg(figures).c_str()));
  EXPECT_EQ(chart.select_nodes("//text[. = '<b> & \"c\" \uFFFD']").size(), 1);
  std::vector<int> widths;
  for (const pugi::xpath_node& bar : chart.select_nodes("//rect[@x]/@width"))
    widths.push_back(bar.attribute().as_int());
  EXPECT_THAT(widths, ElementsAre(500, 250));
}

TEST(suite_results, what_did_not_run_or_gave_other_bits_is_marked) {
  EXPECT_THAT(table_notes(figures),
              AllOf(HasSubstr("opencl:0 did not run k: too small"), HasSubstr("even did not give the host's bits")));
  EXPECT_FALSE(nlohmann::json::parse(to_json(figures))["kernels"][0]["runs"][1].contains("seconds"));
}

}  // namespace
}  // namespace yoke::testing
