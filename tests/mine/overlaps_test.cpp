#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "mine/oracle.hpp"
#include "mine/scan.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

/// Only the round's scoop is written, so the plots are mostly holes.
class overlaps : public ::testing::Test {
 protected:
  /// Six nonces up to the last that there is.
  static constexpr std::uint64_t first = UINT64_MAX - 5;

  overlaps() {
    for (std::uint64_t k = 0; k < 6; ++k) {
      const mine::candidate own{some_account, first + k, plain_hit(block.signature, true_scoop(first + k))};
      if (k == 0 || own.beats(winner)) winner = own;
    }
  }

  [[nodiscard]] mine::scoop true_scoop(std::uint64_t nonce) const {
    return plain_scoop(some_account, nonce, block.scoop_number());
  }

  void put(const mine::plot& into, std::uint64_t nonce, const mine::scoop& data) const {
    const mine::plot_file file(into.path, into.nonces, O_WRONLY);
    const auto offset = static_cast<off_t>(into.nonces.offset(block.scoop_number(), nonce - into.nonces.start));
    ASSERT_EQ(pwrite(file.descriptor(), data.data(), sizeof data, offset), sizeof data);
  }

  /// In a folder of its own.
  void add(std::uint64_t skipped, std::uint64_t count, dev_t drive = 0) {
    const mine::nonce_range nonces{some_account, first + skipped, count};
    const std::filesystem::path path = folder.path / std::to_string(held.size()) / nonces.file_name();
    folder.write(path, "");
    std::filesystem::resize_file(path, nonces.bytes());
    held.push_back({path, nonces, drive});
    for (std::uint64_t k = 0; k < count; ++k) put(held.back(), nonces.start + k, true_scoop(nonces.start + k));
  }

  /// Returns the warnings.
  std::string expect_six_nonces_and_the_winner() {
    std::string warnings;
    for (const std::size_t piece : {1U, 4U, 100U}) {
      std::set<std::uint64_t> told;
      const auto improved = [&](const mine::candidate& better) { EXPECT_TRUE(told.insert(better.nonce).second); };
      const mine::scan_outcome outcome = mine::scan(
          held, block,
          {.piece = piece, .improved = improved, .warn = [&](const std::string& text) { warnings += text; }});
      EXPECT_EQ(outcome.nonces, 6) << piece;
      EXPECT_EQ(outcome.by_account.at(some_account).hit, winner.hit) << piece;
      EXPECT_TRUE(told.contains(winner.nonce));
    }
    return warnings;
  }

  const scratch_folder folder;
  const mine::challenge block = mine::make_challenge(some_signature, 500'000, 70'312);
  std::vector<mine::plot> held;
  mine::candidate winner;
};

TEST_F(overlaps, each_nonce_counts_once_in_plots_that_cross_nest_or_repeat) {
  add(0, 4);
  add(2, 4, 1);
  add(3, 1);
  add(0, 4, 2);
  add(5, 1);
  EXPECT_EQ(expect_six_nonces_and_the_winner(), "");
}

TEST_F(overlaps, a_file_that_is_named_twice_or_linked_is_one_plot) {
  add(0, 6);
  const std::filesystem::path path = held[0].path;
  std::filesystem::create_symlink(path, folder.path / path.filename());
  std::filesystem::create_directory(folder.path / "hard");
  std::filesystem::create_hard_link(path, folder.path / "hard" / path.filename());
  const std::array paths{path, path, folder.path, folder.path / "hard"};
  EXPECT_EQ(mine::find_plots(paths, [](const std::string& message) { ADD_FAILURE() << message; }).plots.size(), 1);
}

TEST_F(overlaps, another_copy_stands_in_for_one_that_is_damaged_or_unreadable) {
  add(0, 6);
  add(0, 6);
  for (const mine::plot& damaged : held) {
    put(damaged, winner.nonce, {});
    EXPECT_THAT(expect_six_nonces_and_the_winner(), HasSubstr("a copy is damaged"));
    put(damaged, winner.nonce, true_scoop(winner.nonce));
  }
  std::filesystem::resize_file(held[0].path, 0);
  EXPECT_THAT(expect_six_nonces_and_the_winner(), HasSubstr("is skipped"));
}

TEST_F(overlaps, a_false_hit_in_one_copy_does_not_hide_the_true_one) {
  add(0, 6);
  add(0, 6, 1);
  mine::scoop lucky{};
  while (plain_hit(block.signature, lucky) >= winner.hit) ++lucky[0];
  put(held[0], winner.nonce == first ? first + 1 : first, lucky);
  EXPECT_THAT(expect_six_nonces_and_the_winner(), HasSubstr("a copy is damaged"));
}

}  // namespace
}  // namespace yoke::testing
