#include <sys/resource.h>

#include <csignal>

#include "files/input.hpp"
#include "files/output.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

namespace fs = std::filesystem;

TEST(file_output, gzip_goes_by_the_name_and_input_has_a_limit) {
  const scratch_folder folder;
  const std::string text(3'000'000, 'x');
  for (const char* name : {"plain", "packed.gz"}) {
    files::write(folder.path / name, text);
    EXPECT_TRUE(files::read(folder.path / name) == text);
    EXPECT_THAT(message_of<std::runtime_error>([&] { files::read(folder.path / name, 1000); }),
                HasSubstr("more than 1000 bytes"));
  }
  EXPECT_EQ(fs::file_size(folder.path / "plain"), text.size());
  EXPECT_EQ(run_command("gzip -dc " + quoted(folder.path / "packed.gz") + " | wc -c").output, "3000000\n");
}

TEST(file_output, a_write_that_fails_leaves_the_old_file_and_nothing_else) {
  const scratch_folder folder;
  folder.write("out", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message =
      message_of<std::runtime_error>([&] { files::write(folder.path / "out", std::string(2000, 'x')); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, HasSubstr("out: File too large"));
  EXPECT_EQ(files::read(folder.path / "out"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path), {}), 1);
}

TEST(file_output, an_input_is_not_replaced_under_any_name) {
  const scratch_folder folder;
  folder.write("in", "data");
  fs::create_symlink("in", folder.path / "soft");
  fs::create_hard_link(folder.path / "in", folder.path / "hard");
  const auto refusal = [&](const char* name) {
    return message_of<std::runtime_error>(
        [&] { files::require_writable(folder.path / name, std::array{folder.path / "in"}); });
  };
  for (const char* name : {"in", "./in", "soft", "hard"}) EXPECT_THAT(refusal(name), HasSubstr("would replace"));
  EXPECT_THAT(refusal("."), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal("none/out"), HasSubstr("No such file"));
  EXPECT_EQ(refusal("out"), "nothing was thrown");
  files::write(folder.path / "soft", "new");
  EXPECT_EQ(files::read(folder.path / "in"), "new");
}

}  // namespace
}  // namespace yoke::testing
