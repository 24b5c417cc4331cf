#include <fcntl.h>
#include <fmt/format.h>

#include <random>

#include "apps/run_yoke.hpp"
#include "files/input.hpp"
#include "mine/oracle.hpp"
#include "mine/plotter.hpp"
#include "mine/scan.hpp"
#include "mine/verify.hpp"

namespace yoke::testing {
namespace {

namespace fs = std::filesystem;

class plots : public ::testing::Test {
 protected:
  struct interruption {};

  /// In batches of 16. Stops while the third is hashed, so the first two are written.
  void plot_a_part() const {
    const auto interrupt = [](double done) {
      if (done > 0.9) throw interruption();
    };
    EXPECT_THROW(mine::write_plot(nonces, folder.path, {.memory = 1, .progress = interrupt}), interruption);
  }

  /// The bytes of a plot that was made in one go.
  [[nodiscard]] std::string whole() const {
    const scratch_folder other;
    return files::read(mine::write_plot(nonces, other.path).path);
  }

  [[nodiscard]] mine::plot_list listed() {
    return mine::find_plots({&folder.path, 1}, [&](const std::string& message) { warnings += message + '\n'; });
  }

  const scratch_folder folder;
  const mine::nonce_range nonces{some_account, high_nonce, 41};
  const fs::path path = folder.path / nonces.file_name();
  const std::string plot_command = fmt::format("mine plot --account {} --start {} --nonces 41 --memory 8 -o {}",
                                               some_account, high_nonce, quoted(folder.path));
  std::string warnings;
};

TEST_F(plots, the_command_writes_the_bytes_of_a_plain_plotter_and_never_twice) {
  const std::string arguments =
      "mine plot --account 010 --start 18446744073709551613 --nonces 3 -o " + quoted(folder.path / "new");
  const fs::path made = folder.path / "new/10_18446744073709551613_3";
  EXPECT_EQ(run_yoke(arguments).status, 0);
  EXPECT_TRUE(files::read(made) == plain_plot({10, UINT64_MAX - 2, 3}));
  const auto written_at = fs::last_write_time(made);
  EXPECT_THAT(run_yoke(arguments).output, HasSubstr("is finished already"));
  EXPECT_EQ(fs::last_write_time(made), written_at);
  EXPECT_THAT(
      run_yoke("mine plot --account 10 --start 18446744073709551615 --nonces 1 -o " + quoted(made.parent_path()))
          .output,
      HasSubstr("overlap"));
  fs::resize_file(made, 1000);
  EXPECT_THAT(run_yoke(arguments).output, HasSubstr("in the way"));
  EXPECT_EQ(fs::file_size(made), 1000);
}

TEST_F(plots, bad_requests_are_refused_and_leave_nothing) {
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"--account 1 --start 18446744073709551615 --nonces 2", "wrap past"},
                                          {"--account 18446744073709551616 --nonces 1", "not a whole number"},
                                          {"--account=-1 --nonces 1", "not a whole number"},
                                          {"--account 1 --nonces 0", "not a whole number from 1"},
                                          {"--account 1 --nonces 4294967296", "holds 1 to 4294967295"},
                                          {"--account 1 --nonces 4294967295", "the disk has"}}) {
    const command_result refused = run_yoke("mine plot -o " + quoted(folder.path) + ' ' + arguments);
    EXPECT_THAT(refused.output, HasSubstr(cause));
    EXPECT_NE(refused.status, 0);
  }
  EXPECT_TRUE(fs::is_empty(folder.path));
}

TEST_F(plots, an_unfinished_plot_is_never_taken_and_is_resumed_under_either_name) {
  const std::string expected = whole();
  for (const bool has_real_name : {false, true}) {
    plot_a_part();
    if (has_real_name) fs::rename(fs::path(path).concat(mine::unfinished_suffix), path);
    EXPECT_THAT(listed().plots, IsEmpty());
    EXPECT_THAT(std::exchange(warnings, ""), AllOf(HasSubstr(nonces.file_name()), HasSubstr("unfinished")));
    EXPECT_EQ(run_yoke("mine verify " + quoted(folder.path)).status, 1);
    EXPECT_EQ(mine::write_plot(nonces, folder.path).nonces_found, 32);
    EXPECT_TRUE(files::read(path) == expected);
    fs::remove(path);
    EXPECT_TRUE(fs::is_empty(folder.path));
  }
}

TEST_F(plots, a_kill_or_a_failed_write_leaves_it_ready_to_resume) {
  const std::string draft = quoted(fs::path(path).concat(mine::unfinished_suffix));
  run_command(fmt::format("({} {} & until test -s {} || test -e {}; do sleep 0.01; done; kill -9 $!; wait)",
                          quoted(YOKE_COMMAND), plot_command, draft, quoted(path)));
  fs::remove(path);
  plot_a_part();
  const command_result full = run_yoke(plot_command, "ulimit -f 1000;");
  EXPECT_THAT(full.output, AllOf(HasSubstr(nonces.file_name()), HasSubstr("File too large")));
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(run_command("flock " + draft + ' ' + quoted(YOKE_COMMAND) + ' ' + plot_command).output,
              HasSubstr("another process"));
  EXPECT_THAT(run_yoke(plot_command).output, HasSubstr("resumed after 32"));
  EXPECT_TRUE(files::read(path) == whole());
}

TEST_F(plots, verify_finds_any_changed_bit_in_what_it_samples) {
  std::string bytes = whole();
  folder.write(nonces.file_name(), bytes);
  EXPECT_EQ(run_yoke("mine verify --all " + quoted(path)).status, 0);
  bytes[nonces.offset(77, 20) + 63] ^= 1;
  bytes[nonces.offset(78, 20)] ^= 1;
  bytes.back() ^= 1;
  folder.write(nonces.file_name(), bytes);
  const command_result all = run_yoke("mine verify --all --memory 8 " + quoted(path));
  EXPECT_THAT(all.output, AllOf(HasSubstr("41 of 41 nonces checked, 2 damaged"),
                                HasSubstr(fmt::format("nonce {} differs in scoop 77 and 1 more", high_nonce + 20))));
  EXPECT_EQ(all.status, 1);
  const mine::verdict sampled = mine::verify(listed().plots.at(0), {.samples = 18});
  EXPECT_EQ(sampled.checked, 18);
  EXPECT_LE(sampled.damaged, 2);
  EXPECT_EQ(sampled.first_damaged.back().nonce, UINT64_MAX);
}

TEST_F(plots, a_small_sample_is_not_only_the_end_and_names_its_seed) {
  std::string bytes = whole();
  for (std::uint64_t position = 0; position < 30; ++position) bytes[nonces.offset(0, position)] ^= 1;
  folder.write(nonces.file_name(), bytes);
  EXPECT_THAT(run_yoke("mine verify --samples 4 --seed 5 " + quoted(path)).output, HasSubstr("--seed 5 repeats"));
}

TEST_F(plots, a_known_plot_is_read_again_once_it_changes_and_a_leftover_is_called_so) {
  folder.write(nonces.file_name(), whole());
  const std::vector<mine::plot> known = listed().plots;
  const mine::resume_mark mark{3};
  fs::rename(path, fs::path(path).concat(mine::unfinished_suffix));
  folder.write(nonces.file_name(),
               std::string(nonces.bytes() - 8, 'x').append(std::bit_cast<std::array<char, 8>>(mark).data(), 8));
  std::string said;
  EXPECT_THAT(mine::find_plots(
                  {&folder.path, 1}, [&](const std::string& message) { said += message; }, known)
                  .plots,
              IsEmpty());
  EXPECT_THAT(said, AllOf(HasSubstr("unfinished, at 3"), HasSubstr("can be deleted")));
}

/// Only the round's scoop is written, so the files are mostly holes.
class rounds : public plots {
 protected:
  void add(const mine::nonce_range& range) {
    std::vector<mine::scoop> row(range.count);
    for (std::uint64_t nonce = range.start; mine::scoop & each : row) {
      std::ranges::generate(each, std::ref(random));
      const mine::candidate found{range.account, nonce++, plain_hit(block.signature, each)};
      if (!best.contains(range.account) || found.beats(best[range.account])) best[range.account] = found;
    }
    const mine::plot_file file(folder.path / range.file_name(), range, O_WRONLY | O_CREAT);
    ASSERT_GT(pwrite(file.descriptor(), row.data(), row.size() * 64, static_cast<off_t>(range.offset(3696, 0))), 0);
    fs::resize_file(folder.path / range.file_name(), range.bytes());
  }

  const mine::challenge block = mine::make_challenge(some_signature, 500'000, 70'312);
  std::mt19937 random{1};
  std::map<std::uint64_t, mine::candidate> best;
};

TEST_F(rounds, each_account_gets_its_best_nonce_whatever_the_drives_and_pieces) {
  for (const mine::nonce_range& range :
       {nonces, {some_account, 0, 700}, {some_account, 700, 1}, {5, 0, 3}, {5, 9, 100}})
    add(range);
  std::vector<mine::plot> found = listed().plots;
  EXPECT_EQ(warnings, "");
  for (const std::size_t piece : {7U, 100U, 4096U}) {
    for (std::size_t k = 0; k < found.size(); ++k) found[k].drive = k % (1 + piece % 3);
    std::map<std::uint64_t, std::uint64_t> told;
    const mine::scan_outcome outcome = mine::scan(
        found, block,
        {.piece = piece, .improved = [&](const mine::candidate& better) { told[better.account] = better.nonce; }});
    EXPECT_EQ(outcome.nonces, 845);
    for (const auto& [account, expected] : best) {
      EXPECT_EQ(outcome.by_account.at(account).hit, expected.hit);
      EXPECT_EQ(told[account], expected.nonce);
    }
  }
  std::stop_source stop;
  EXPECT_EQ(mine::scan(std::span(found).last(3), block,
                       {.piece = 1, .stop = stop.get_token(), .improved = [&](auto&) { stop.request_stop(); }})
                .nonces,
            1);
}

TEST_F(rounds, bad_plots_are_named_and_the_round_goes_on) {
  add(nonces);
  const mine::candidate expected = best[some_account];
  for (const char* name : {"notes.txt", "1_0_8_8", "1_0_2", "1_18446744073709551615_2", "1_0_0", "1_0"})
    folder.write(name, "x");
  run_command("mkfifo " + quoted(folder.path / "2_0_1"));
  const std::string arguments =
      fmt::format("mine scan {} {} {} --height 500000 --base-target 70312 --gensig {}", quoted(folder.path),
                  quoted(path), quoted(folder.path / "gone"), some_signature);
  const std::string output = run_yoke(arguments).output;
  for (const char* warning : {"notes.txt\" is skipped: its name", "PoC1", "1_0_2\" is skipped: it has 1 bytes", "wrap",
                              "not 0", "not a plain file", "gone\" is skipped: No such file"})
    EXPECT_THAT(output, HasSubstr(warning));
  const nlohmann::json found = json_from(arguments);
  EXPECT_EQ(found.at("scoop"), 3696);
  EXPECT_EQ(found.at("nonce"), std::to_string(expected.nonce));
  EXPECT_EQ(found.at("hit"), std::to_string(expected.hit));
  EXPECT_EQ(found.at("deadline"), std::to_string(expected.hit / 70'312));
  EXPECT_EQ(found.at("nonces_scanned"), 41);

  add({some_account, high_nonce - 5, 6});
  const std::vector<mine::plot> both = listed().plots;
  EXPECT_THAT(warnings, HasSubstr(fmt::format("overlap: nonces {0} to {0}", high_nonce)));
  fs::resize_file(both.at(0).path, 0);
  const mine::scan_outcome outcome =
      mine::scan(both, block, {.warn = [&](const std::string& message) { warnings = message; }});
  EXPECT_THAT(warnings, AllOf(HasSubstr(both[0].nonces.file_name()), HasSubstr("shorter")));
  EXPECT_EQ(outcome.best()->hit, expected.hit);
}

}  // namespace
}  // namespace yoke::testing
