#include "disk_cache.hpp"

#include <sys/resource.h>

#include <fstream>
#include <yoke/cache.hpp>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

namespace fs = std::filesystem;

class disk_cache : public ::testing::Test {
 protected:
  static void write(const std::string& key, const std::string& value) {
    support::write_cache(support::entry_kind::host_code, key, value);
  }
  static std::optional<std::string> read(const std::string& key) {
    return support::read_cache(support::entry_kind::host_code, key);
  }

  [[nodiscard]] std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const auto& file : fs::recursive_directory_iterator(folder.path)) {
      if (file.is_regular_file()) found.push_back(file);
    }
    return found;
  }

  const scratch_folder folder;
  const scoped_variable place{"YOKE_CACHE_DIR", folder.path / "new"};
};

TEST_F(disk_cache, it_returns_the_bytes_that_were_written_under_a_key) {
  const std::string bytes("two\nlines\0", 10);
  write("a", bytes);
  write("b", "");
  EXPECT_EQ(read("a"), bytes);
  EXPECT_EQ(read("b"), "");
  EXPECT_EQ(read("c"), std::nullopt);
  EXPECT_EQ(support::read_cache(support::entry_kind::rates, "a"), std::nullopt);
}

TEST_F(disk_cache, an_entry_that_is_cut_short_or_changed_anywhere_is_a_miss) {
  write("a", "value");
  const fs::path entry = files().at(0);
  for (std::uintmax_t at = 0, size = file_size(entry); at < size; ++at) {
    write("a", "value");
    std::fstream(entry, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(at)).put('#');
    EXPECT_EQ(read("a"), std::nullopt) << at;
    write("a", "value");
    resize_file(entry, at);
    EXPECT_EQ(read("a"), std::nullopt) << at;
  }
}

TEST_F(disk_cache, so_is_one_that_others_could_have_written) {
  write("a", "value");
  permissions(files().at(0), fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(read("a"), std::nullopt);
}

TEST_F(disk_cache, a_folder_that_cannot_be_made_only_costs_a_compilation) {
  folder.write("file", "");
  const scoped_variable blocked("YOKE_CACHE_DIR", folder.path / "file/below");
  buffer<int> values(10);
  EXPECT_EQ(parallel_for(10, [&](auto i) { values[i] = 4; }, {.devices = "all"}).compilations, 3);
  EXPECT_THAT(values.to_vector(), Each(4));
}

TEST_F(disk_cache, a_write_that_runs_out_of_room_leaves_the_old_entry_and_no_draft) {
  if (!in_new_process("")) return;
  write("a", "old");
  const rlimit little{1000, RLIM_INFINITY};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &little), 0);
  write("a", std::string(5000, 'x'));
  EXPECT_EQ(read("a"), "old");
  EXPECT_EQ(files().size(), 1);
}

TEST_F(disk_cache, it_keeps_to_its_limit_by_dropping_what_was_used_longest_ago) {
  const scoped_variable limit("YOKE_CACHE_MB", "1");
  const std::string value(10000, 'x');
  write("forgotten", value);
  write("wanted", value);
  for (int k = 0; k < 400; ++k) {
    // Files' times are coarser than this loop.
    for (const fs::path& file : files()) last_write_time(file, last_write_time(file) - std::chrono::seconds(1));
    ASSERT_EQ(read("wanted"), value);
    write(std::to_string(k), value);
  }
  EXPECT_THAT(inspect_cache().sections.at(0).bytes, AllOf(::testing::Le(1 << 20), ::testing::Gt(1 << 19)));
  EXPECT_EQ(read("forgotten"), std::nullopt);
}

TEST_F(disk_cache, clearing_it_deletes_only_its_own_files) {
  write("a", "value");
  folder.write(files().at(0).parent_path() / "notes.txt", "mine");
  clear_cache();
  EXPECT_EQ(read("a"), std::nullopt);
  EXPECT_EQ(files().size(), 1);
}

}  // namespace
}  // namespace yoke::testing
