#include "environment.hpp"

#include <unistd.h>

#include <list>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

std::vector<std::string> texts_of(char* const* entries) {
  std::vector<std::string> texts;
  for (; *entries != nullptr; ++entries) texts.emplace_back(*entries);
  return texts;
}

TEST(environment, a_variable_is_found_by_its_whole_name) {
  const scoped_variable set("YOKE_TEST_NAME", "a=b");
  EXPECT_STREQ(support::variable("YOKE_TEST_NAME"), "a=b");
  EXPECT_STREQ(support::variable("YOKE_TEST_NAM"), "");
  EXPECT_STREQ(support::variable("YOKE_TEST_NAMES"), "");
}

TEST(environment, a_list_that_is_being_read_survives_a_driver_that_sets_variables) {
  std::list<scoped_variable> added;
  {
    const support::environment_guard loading;
    char* const* const of_the_program = environ;
    const std::vector<std::string> before = texts_of(environ);
    for (const char* name : {"YOKE_TEST_A", "YOKE_TEST_B", "YOKE_TEST_C"}) {
      const support::environment_view reading;
      added.emplace_back(name, "1");
      EXPECT_EQ(texts_of(reading.entries()), before);
    }
    EXPECT_EQ(texts_of(of_the_program), before);
  }
  EXPECT_STREQ(support::variable("YOKE_TEST_C"), "1");
}

}  // namespace
}  // namespace yoke::testing
