#include "tabular/words.hpp"

#include "support/support.hpp"
#include "tabular/field_output.hpp"

namespace yoke::testing {
namespace {

TEST(words, a_guard_is_no_part_of_one) {
  for (const std::string word : {"+ve", "=A1", " @home", "'-x"}) {
    EXPECT_EQ(tabular::as_guarded_field(word), "'" + word);
    EXPECT_EQ(tabular::folded("'" + word), tabular::folded(word));
  }
  EXPECT_EQ(tabular::as_guarded_field("-12"), "-12");
  EXPECT_EQ(tabular::folded("'Tis"), "'tis");
}

}  // namespace
}  // namespace yoke::testing
