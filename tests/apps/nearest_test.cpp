#include "nearest/nearest.hpp"

#include <random>

#include "apps/idx_files.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

using nearest::images;

YOKE_SUITE_ON_EVERY_EXECUTOR(search);

images random_images(std::int64_t count, std::int64_t rows, std::int64_t cols, unsigned greys) {
  std::mt19937 random(static_cast<unsigned>(count));
  return {count, rows, cols, tabulate<std::uint8_t>(count * rows * cols, [&](auto) { return random() % greys; })};
}

TEST_P(search, it_agrees_with_the_plain_loop_on_any_count_and_on_ties) {
  for (const std::int64_t count : {1, 97, 401}) {
    for (const unsigned greys : {2U, 256U}) {
      const images known = random_images(count, 2, 3, greys);
      const images queries = random_images(37, 2, 3, greys);
      EXPECT_EQ(nearest::find_with_yoke(known, queries).indices, nearest::find_with_plain_loop(known, queries));
    }
  }
}

TEST_P(search, the_largest_sums_tell_distances_that_differ_by_one) {
  images known{3, 32, 32, std::vector<std::uint8_t>(std::size_t{3} * 1024)};
  known.bytes[0] = known.bytes[1] = known.bytes[1024] = known.bytes[2048] = known.bytes[2049] = 1;
  const images black{1, 32, 32, std::vector<std::uint8_t>(1024)};
  EXPECT_THAT(nearest::find_with_yoke(known, black).indices, ElementsAre(1));
}

TEST(search_limits, images_must_be_alike_and_small) {
  const auto refusal = [](const images& a, const images& b) {
    return message_of<std::runtime_error>([&] { nearest::find_with_yoke(a, b); });
  };
  EXPECT_THAT(refusal(random_images(1, 2, 3, 9), random_images(1, 3, 2, 9)),
              HasSubstr("are 2 x 3, but the test images are 3 x 2"));
  EXPECT_THAT(refusal(random_images(1, 33, 32, 9), random_images(1, 33, 32, 9)), HasSubstr("the limit is 1024"));
}

class idx : public ::testing::Test {
 protected:
  [[nodiscard]] std::string refusal_of(std::string_view bytes) const {
    folder.write("bad", bytes);
    std::string message = message_of<std::runtime_error>([&] { nearest::read_images(folder.path / "bad"); });
    EXPECT_THAT(message, HasSubstr(folder.path / "bad"));
    return message;
  }

  [[nodiscard]] std::string gzipped(std::string_view bytes) const {
    folder.write("plain", bytes);
    return run_command("gzip -c " + quoted(folder.path / "plain")).output;
  }

  const scratch_folder folder;
  const std::string two_images = idx_file({2, 1, 3}, "abcde\xff");
};

TEST_F(idx, a_file_reads_the_same_compressed_or_not) {
  for (const std::string& bytes : {two_images, gzipped(two_images)}) {
    folder.write("file", bytes);
    const images read = nearest::read_images(folder.path / "file");
    EXPECT_THAT((std::array{read.count, read.rows, read.cols}), ElementsAre(2, 1, 3));
    EXPECT_THAT(read.bytes, ElementsAre('a', 'b', 'c', 'd', 'e', 255));
  }
}

TEST_F(idx, each_fault_is_named) {
  EXPECT_THAT(refusal_of(""), HasSubstr("is empty"));
  EXPECT_THAT(refusal_of("<html>Not found</html>"), HasSubstr("not an IDX file"));
  EXPECT_THAT(refusal_of(std::string(two_images).replace(2, 1, "\x09")), HasSubstr("not unsigned bytes"));
  EXPECT_THAT(refusal_of(std::string(two_images).replace(2, 1, "\x0a")), HasSubstr("type 0x0a"));
  EXPECT_THAT(refusal_of(idx_file({2}, "ab")), HasSubstr("has 1 dimensions, and a file of images has 3"));
  EXPECT_THAT(refusal_of(two_images.substr(0, 9)), HasSubstr("inside its header"));
  EXPECT_THAT(refusal_of(two_images.substr(0, 20)), HasSubstr("ends after 4 of its 6 bytes"));
  EXPECT_THAT(refusal_of(two_images + '\n'), HasSubstr("longer than the 6 bytes"));
  EXPECT_THAT(refusal_of(idx_file({0, 28, 28}, "")), HasSubstr("no data"));
  EXPECT_THAT(refusal_of(idx_file({~0U, ~0U, ~0U}, "")), HasSubstr("limit is 4 GiB"));
  EXPECT_THAT(message_of<std::runtime_error>([&] { nearest::read_labels(folder.path); }), HasSubstr("Is a directory"));
  EXPECT_THAT(message_of<std::runtime_error>([&] { nearest::read_labels(folder.path / "none"); }),
              HasSubstr("No such file"));
}

TEST_F(idx, so_is_damage_to_its_compression) {
  std::string packed = gzipped(two_images);
  EXPECT_THAT(refusal_of(packed.substr(0, packed.size() - 3)), HasSubstr("cut short"));
  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(refusal_of(packed), HasSubstr("damaged"));
}

}  // namespace
}  // namespace yoke::testing
