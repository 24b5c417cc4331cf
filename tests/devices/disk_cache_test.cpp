#include "disk_cache.hpp"

#include "support/support.hpp"

namespace yoke::testing {
namespace {

using devices::read_cache;
using devices::write_cache;

TEST(disk_cache, returns_the_bytes_that_were_written_under_a_key) {
  const scratch_folder folder;
  const scoped_variable place("YOKE_CACHE_DIR", folder.path / "new");
  const std::string bytes("two\nlines\0", 10);
  write_cache("a", bytes);
  write_cache("b", "");
  EXPECT_EQ(read_cache("a"), bytes);
  EXPECT_EQ(read_cache("b"), "");
  EXPECT_EQ(read_cache("c"), std::nullopt);
}

TEST(disk_cache, a_damaged_entry_is_a_miss) {
  const scratch_folder folder;
  const scoped_variable place("YOKE_CACHE_DIR", folder.path);
  write_cache("a", "value");
  const std::filesystem::path entry = *std::filesystem::directory_iterator(folder.path);
  resize_file(entry, file_size(entry) - 1);
  EXPECT_EQ(read_cache("a"), std::nullopt);
}

TEST(disk_cache, a_folder_that_cannot_be_made_is_no_error) {
  const scratch_folder folder;
  folder.write("file", "");
  const scoped_variable place("YOKE_CACHE_DIR", folder.path / "file/below");
  write_cache("a", "value");
  EXPECT_EQ(read_cache("a"), std::nullopt);
}

}  // namespace
}  // namespace yoke::testing
