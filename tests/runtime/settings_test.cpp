#include <set>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

report fill(const options& settings = {}) {
  buffer<int> out(6);
  return parallel_for(6, [&](auto i) { out[i] = 1; }, settings);
}

std::string refusal_with(const char* variable, const char* value) {
  const scoped_variable setting(variable, value);
  return message_of<usage_error>([] { fill(); });
}

TEST(settings, options_win_over_the_environment) {
  EXPECT_EQ(shares_of(fill()), "host=6");
  const scoped_variable setting("YOKE_DEVICES", "opencl");
  const scoped_variable halves("YOKE_SCHEDULE", "even");
  EXPECT_EQ(shares_of(fill()), "opencl:0=3 opencl:1=3");
  EXPECT_EQ(shares_of(fill({.devices = "opencl:1"})), "opencl:1=6");
}

TEST(settings, a_misspelt_device_is_refused_with_a_list_of_those_available) {
  for (const char* devices :
       {"opencl:2", "gpu:0", "host,", "opencl:", "opencl:-1", "opencl:0x", "opencl:99999999999999999999999"}) {
    EXPECT_THAT(refusal_with("YOKE_DEVICES", devices), AllOf(HasSubstr("YOKE_DEVICES is \"" + std::string(devices)),
                                                             HasSubstr("host, opencl:0 ("), HasSubstr("opencl:1 (")));
  }
  EXPECT_THAT(message_of<usage_error>([] { fill({.devices = "hots"}); }), HasSubstr("options.devices is \"hots\""));
}

TEST(settings, so_are_other_misspelt_settings) {
  EXPECT_THAT(refusal_with("YOKE_SCHEDULE", "evn"), HasSubstr("Use even, predicted"));
  EXPECT_THAT(refusal_with("YOKE_CHECK", "yes"), HasSubstr("YOKE_CHECK is \"yes\""));
  EXPECT_THAT(refusal_with("YOKE_BUILD_AFTER", "1 s"), HasSubstr("number of seconds"));
}

TEST(settings, dump_writes_each_form_of_the_code_inside_its_folder_whatever_the_name) {
  const scratch_folder folder;
  const scoped_variable setting("YOKE_DUMP", folder.path / "dump");
  buffer<int> out(6);
  parallel_for(6, [&](auto i) { out[i] = 2; }, {.name = "../a \"b\" */", .devices = "all"});
  std::set<std::string> extensions;
  for (const auto& file : std::filesystem::directory_iterator(folder.path / "dump")) {
    EXPECT_GT(file.file_size(), 0);
    extensions.insert(file.path().extension());
  }
  EXPECT_THAT(extensions, ElementsAre(".cl", ".ir", ".ll", ".ptx", ".s"));
  EXPECT_THAT(out.to_vector(), Each(2));
}

}  // namespace
}  // namespace yoke::testing
