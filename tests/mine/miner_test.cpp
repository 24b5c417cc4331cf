#include "mine/miner.hpp"

#include "apps/run_yoke.hpp"
#include "mine/plotter.hpp"
#include "mine/pool.hpp"

namespace yoke::testing {
namespace {

using namespace std::chrono_literals;
using kind = mine::receipt::kind;

class mining : public ::testing::Test {
 protected:
  mining() { mine::write_plot({some_account, high_nonce, 4}, folder.path); }

  /// The deadline and the nonce.
  static std::pair<std::uint64_t, std::uint64_t> best_for(const mine::challenge& block) {
    std::pair<std::uint64_t, std::uint64_t> best{UINT64_MAX, 0};
    for (std::uint64_t nonce = high_nonce; nonce < high_nonce + 4; ++nonce)
      best = std::min(best, {plain_deadline(block, some_account, nonce), nonce});
    return best;
  }

  [[nodiscard]] command_result mine_once(const std::string& flags = "", const std::string& environment = "") const {
    return run_yoke(
        "mine run --rounds 1 --poll-interval 0.02 --url " + node.url() + ' ' + quoted(folder.path) + ' ' + flags,
        environment + " timeout 100");
  }

  const scratch_folder folder;
  pool node;
};

TEST_F(mining, it_submits_the_best_nonce_through_every_kind_of_bad_reply) {
  const auto [deadline, nonce] = best_for(node.open(500'000, {{"height", 500'000}, {"baseTarget", 70'312}}));
  node.script_info({"null", "", "<html>", pool::drop, pool::stall,
                    R"({"errorCode":7,"errorDescription":"not allowed"})",
                    R"({"generationSignature":"12","height":1,"baseTarget":1})",
                    std::string(100'000, '[') + std::string(100'000, ']'), std::string(2 << 20, ' ')});
  node.script_submissions(
      {"", pool::drop, pool::stall, R"({"result":"limit exceeded"})", R"({"error":{"code":0,"message":""}})"});
  const command_result run = mine_once("--timeout 1");
  EXPECT_EQ(run.status, 0);
  for (const char* message : {"no round at present", "is empty", "not JSON", "Timeout", "not allowed", "64 hexadecimal",
                              "over 1 MiB", "limit exceeded", "again in 0.04 s", "again in 0.08 s", "accepted"})
    EXPECT_THAT(run.output, HasSubstr(message));
  EXPECT_THAT(run.output, Not(HasSubstr("differs")));
  ASSERT_EQ(node.submissions().size(), 6);
  const httplib::Request last = node.submissions().back();
  EXPECT_EQ(last.get_param_value("nonce"), std::to_string(nonce));
  EXPECT_EQ(last.get_header_value("X-Deadline"), std::to_string(deadline));
  EXPECT_EQ(std::stoull(last.get_param_value("deadline")) / 70'312, deadline);
  EXPECT_FALSE(last.has_param("secretPhrase"));
}

TEST_F(mining, a_refusal_in_any_shape_gives_its_reason) {
  const mine::challenge block = node.open(1);
  const mine::server client({.url = node.url() + "/burst/"});
  for (const char* reply :
       {R"({"result":"no\u001b"})", R"({"errorCode":7,"errorDescription":"no\u001b"})",
        R"({"errorCode":"1008","errorDescription":"no\u001b"})", R"({"error":{"code":3,"message":"no\u001b"}})"}) {
    node.script_submissions({reply});
    const mine::receipt got = client.submit(block, {some_account, high_nonce});
    EXPECT_THAT(got.reason, HasSubstr(R"("no\x1b")"));
  }
}

TEST_F(mining, only_a_cause_that_lasts_makes_a_refusal_final) {
  const mine::challenge block = node.open(1);
  const mine::server client({.url = node.url()});
  const auto outcome_of = [&](const char* words, int status) {
    node.script_submissions({{nlohmann::json{{"result", words}}.dump(), status}});
    return client.submit(block, {some_account, high_nonce}).outcome;
  };
  for (const char* words :
       {"Cannot submit - new round starting", "Pool does not have mining info", "Server Interrupted",
        "Incorrect request", "busy", "Rate limit exceeded for deadlines", "context deadline exceeded"})
    EXPECT_EQ(outcome_of(words, 200), kind::try_again) << words;
  for (const char* words : {"Deadline exceeds maximum allowed deadline", "deadline exceeds deadline limit of the pool",
                            "Passphrase does not match reward recipient", "Not allowed", "Account ID not set"}) {
    for (const int status : {200, 400, 403}) EXPECT_EQ(outcome_of(words, status), kind::refused) << words;
    for (const int status : {408, 429, 500, 503}) EXPECT_EQ(outcome_of(words, status), kind::try_again) << words;
  }
  for (const char* words :
       {"Reward recipient not set to pool", "Given block height does not match current blockchain height"})
    EXPECT_EQ(outcome_of(words, 200), kind::doubted) << words;
}

TEST_F(mining, a_nonce_outlasts_passing_refusals_and_waits_as_it_is_asked) {
  const auto [deadline, nonce] = best_for(node.open(7));
  std::deque<pool::reply> replies(6, R"({"result":"try later"})");
  replies.insert(replies.end(), {R"({"errorCode":1,"errorDescription":"Incorrect request"})",
                                 R"({"result":"Reward recipient not set to pool"})",
                                 {R"({"error":{"code":429,"message":"slow down"}})", 429, "1"}});
  node.script_submissions(replies);
  EXPECT_THAT(mine_once().output, AllOf(HasSubstr("again in 1 s"), HasSubstr("accepted"), Not(HasSubstr("refused"))));
  ASSERT_EQ(node.submissions().size(), 10);
  EXPECT_EQ(node.submissions().back().get_param_value("nonce"), std::to_string(nonce));
}

TEST_F(mining, a_final_refusal_is_heard_once_and_a_doubted_one_four_times) {
  node.open(7);
  node.script_submissions({R"({"result":"Deadline exceeds maximum allowed deadline"})"});
  EXPECT_THAT(mine_once().output, HasSubstr("refused nonce"));
  EXPECT_EQ(node.submissions().size(), 1);
  node.script_submissions(std::deque<pool::reply>(9, R"({"result":"Reward recipient not set to pool"})"));
  EXPECT_THAT(mine_once().output, HasSubstr("refused nonce"));
  EXPECT_EQ(node.submissions().size(), 5);
}

TEST_F(mining, a_nonce_in_several_plots_is_counted_and_submitted_once) {
  node.open(7);
  const scratch_folder other;
  std::filesystem::copy(folder.path, other.path);
  mine::write_plot({some_account, high_nonce + 1, 2}, other.path);
  EXPECT_THAT(mine_once(quoted(other.path)).output, HasSubstr("scanned 4 nonces"));
  std::set<std::string> nonces;
  for (const httplib::Request& each : node.submissions())
    EXPECT_TRUE(nonces.insert(each.get_param_value("nonce")).second);
  EXPECT_TRUE(nonces.contains(std::to_string(best_for(node.open(7)).second)));
}

TEST_F(mining, only_deadlines_up_to_both_targets_are_submitted) {
  const std::uint64_t deadline = best_for(node.open(7)).first;
  EXPECT_THAT(mine_once("--target-deadline " + std::to_string(deadline - 1)).output, HasSubstr("scanned 4 nonces"));
  node.open(7, {{"targetDeadline", std::to_string(deadline - 1)}});
  EXPECT_EQ(mine_once().status, 0);
  EXPECT_THAT(node.submissions(), IsEmpty());
  node.open(7, {{"targetDeadline", deadline}});
  EXPECT_THAT(mine_once().output, HasSubstr("accepted"));
}

TEST_F(mining, a_damaged_plot_shows_in_the_deadline_of_the_server) {
  node.open(7);
  folder.write(mine::nonce_range{some_account, high_nonce, 4}.file_name(), std::string(4 * mine::nonce_bytes, 'x'));
  EXPECT_THAT(mine_once().output, AllOf(HasSubstr("deadline differs from ours"), HasSubstr("_4\" is damaged")));
}

TEST_F(mining, a_new_block_ends_the_scan_and_a_stalled_submission) {
  // A terabyte of holes, one scoop at a time, would take very long.
  const mine::nonce_range endless{UINT64_MAX, 0, 1 << 22};
  const std::filesystem::path holes = folder.path / endless.file_name();
  folder.write(holes, "");
  std::filesystem::resize_file(holes, endless.bytes());
  node.open(1);
  node.script_submissions({pool::stall});
  std::string told;
  std::thread miner([&] {
    mine::mine_plots(
        {&folder.path, 1}, mine::server({.url = node.url(), .timeout = 1h}),
        {.poll_interval = 10ms, .rounds = 2, .piece = 1, .tell = [&](const std::string& message) { told += message; }});
  });
  while (node.submissions().empty()) nap();
  std::filesystem::remove(holes);
  const auto [deadline, nonce] = best_for(node.open(2));
  miner.join();
  EXPECT_THAT(told, AllOf(HasSubstr("Block 1: abandoned"), HasSubstr("Block 2: scanned 4 nonces")));
  EXPECT_EQ(node.submissions().back().get_param_value("blockheight"), "2");
  EXPECT_EQ(node.submissions().back().get_param_value("nonce"), std::to_string(nonce));
}

TEST_F(mining, the_passphrase_reaches_the_node_and_is_never_printed) {
  node.open(7);
  const std::string secret = "tr\xC3\xA8s s3cret&nonce=1 100%";
  const scratch_folder home;
  home.write("secret", "\xEF\xBB\xBF" + secret + "\r\n");
  const pool proxy;
  for (const bool in_file : {true, false}) {
    node.script_submissions({nlohmann::json{{"result", "not " + secret + " or " + mine::url_escaped(secret)}}.dump()});
    const command_result run =
        in_file ? mine_once("--passphrase-file " + quoted(home.path / "secret"), "http_proxy=" + proxy.url())
                : mine_once("", "YOKE_MINE_PASSPHRASE='" + secret + "'");
    EXPECT_THAT(run.output, AllOf(HasSubstr("quote the passphrase"), Not(HasSubstr("s3cret"))));
    EXPECT_EQ(node.submissions().at(in_file ? 0 : 1).get_param_value("secretPhrase"), secret);
  }
}

TEST_F(mining, a_passphrase_file_is_read_by_its_mark_and_refused_where_it_is_in_doubt) {
  node.open(7);
  const scratch_folder home;
  const auto output_for = [&](const std::string& bytes) {
    home.write("secret", bytes);
    return mine_once("--passphrase-file " + quoted(home.path / "secret")).output;
  };
  EXPECT_THAT(output_for("two\nlines\n"), HasSubstr("as one line"));
  EXPECT_THAT(output_for("tr\xE8s\n"), HasSubstr("is not UTF-8"));
  EXPECT_THAT(output_for("oak elm \r\n"), HasSubstr("ends with a blank"));
  EXPECT_THAT(node.submissions(), IsEmpty());
  output_for({"\xFF\xFE\xE8\0s\0\r\0\n\0", 10});
  EXPECT_EQ(node.submissions().at(0).get_param_value("secretPhrase"), "\xC3\xA8s");
}

TEST_F(mining, a_passphrase_that_comes_back_changed_or_in_part_is_withheld_too) {
  const mine::challenge block = node.open(7);
  const mine::server client({.url = node.url(), .passphrase = "oak elm & fir yew ash"});
  const auto reason_for = [&](const char* words) {
    node.script_submissions({nlohmann::json{{"result", words}}.dump()});
    return client.submit(block, {some_account, high_nonce}).reason;
  };
  for (const char* echo : {"bad: oak elm & fir ye...", "OAK  ELM  &  FIR", "fir%2520yew%2520ash", "[fir, yew, ash]"})
    EXPECT_EQ(reason_for(echo), "(words that quote the passphrase)") << echo;
  EXPECT_EQ(reason_for("no oak here"), "\"no oak here\"");
  EXPECT_THROW(mine::server({.url = node.url() + "/burst?secret%50hrase=oak"}), std::invalid_argument);
  EXPECT_THAT(mine_once("--passphrase-file ''").output, HasSubstr("name is empty"));
}

TEST_F(mining, a_passphrase_that_is_typed_as_an_option_is_refused_and_not_repeated) {
  node.open(7);
  for (const auto& [typed, cause] : {std::pair{"--passphrase=s3cret", "--passphrase: there is no such option"},
                                     {"--passphrase s3cret words", "--passphrase: there is no such option"},
                                     {"-ps3cret", "-p: there is no such option"},
                                     {"--passphrase-file 's3cret words'", "no file has that name"}}) {
    const command_result run = mine_once(typed);
    EXPECT_NE(run.status, 0) << typed;
    EXPECT_THAT(run.output, AllOf(HasSubstr(cause), Not(HasSubstr("s3cret"))));
  }
  EXPECT_THAT(node.submissions(), IsEmpty());
}

TEST_F(mining, a_target_may_have_a_fraction_or_be_negative) {
  const mine::server client({.url = node.url()});
  const auto target_for = [&](const nlohmann::json& given) {
    node.open(7, {{"targetDeadline", given}});
    return client.ask().value_or(mine::mining_info{{}, 0}).target_deadline;
  };
  EXPECT_EQ(target_for(86'400.5), 86'400);
  EXPECT_EQ(target_for("1e3"), 1'000);
  EXPECT_EQ(target_for(-1), UINT64_MAX);
  EXPECT_EQ(target_for(1e30), UINT64_MAX);
}

TEST_F(mining, a_target_that_rises_within_a_block_lets_the_best_nonce_through) {
  const auto [deadline, nonce] = best_for(node.open(7, {{"targetDeadline", 1}}));
  std::stop_source done;
  const auto tell = [&, target = deadline](const std::string& message) {
    if (message.find("scanned") != std::string::npos) node.open(7, {{"targetDeadline", target}});
    if (message.find("accepted") != std::string::npos) done.request_stop();
  };
  mine::mine_plots({&folder.path, 1}, mine::server({.url = node.url()}),
                   {.poll_interval = 10ms, .stop = done.get_token(), .tell = tell});
  ASSERT_EQ(node.submissions().size(), 1);
  EXPECT_EQ(node.submissions()[0].get_param_value("nonce"), std::to_string(nonce));
}

TEST_F(mining, a_log_that_cannot_be_written_does_not_end_the_mining) {
  node.open(7);
  folder.write("stray", "");
  run_yoke("mine run --rounds 1 --url " + node.url() + ' ' + quoted(folder.path) + " >/dev/full 2>&1; true",
           "timeout 100");
  EXPECT_EQ(node.submissions().size(), 1);
}

// Making a server contacts nobody.
TEST(servers, a_passphrase_goes_over_plain_http_only_to_loopback) {
  for (const char* url : {"http://localhost:1", "http://127.9.9.9", "http://[::1]:1/api", "https://pool.invalid"})
    EXPECT_NO_THROW(mine::server({.url = url, .passphrase = "p"})) << url;
  for (const char* url : {"http://pool.invalid", "http://127.0.0.1.invalid", "http://localhost@pool.invalid",
                          "http://192.0.2.1/localhost"}) {
    EXPECT_THAT(message_of<std::invalid_argument>([&] { mine::server({.url = url, .passphrase = "p"}); }),
                HasSubstr("plain HTTP"));
    EXPECT_NO_THROW(mine::server({.url = url, .passphrase = "p", .allow_plain_http = true}));
  }
  for (const char* url : {"", "pool.invalid:8124", "file:///burst", "ftp://pool.invalid"})
    EXPECT_THROW(mine::server({.url = url}), std::invalid_argument) << url;
}

TEST(servers, a_certificate_must_be_trusted_and_name_the_host) {
  const scratch_folder folder;
  const std::filesystem::path certificate = folder.path / "certificate.pem";
  const std::filesystem::path key = folder.path / "key.pem";
  run_command(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=pool -addext "
      "subjectAltName=IP:127.0.0.1 -out " +
      quoted(certificate) + " -keyout " + quoted(key));
  pool node(std::make_unique<httplib::SSLServer>(certificate.c_str(), key.c_str()));
  const mine::challenge block = node.open(7);
  const auto ask = [&](const char* start, const std::filesystem::path& trusted) {
    return mine::server({.url = node.url(start), .ca_file = trusted}).ask().value_or(mine::mining_info()).block;
  };
  EXPECT_EQ(ask("https://127.0.0.1", certificate), block);
  EXPECT_THAT(message_of<std::runtime_error>([&] { ask("https://127.0.0.1", ""); }), HasSubstr("certificate"));
  EXPECT_THAT(message_of<std::runtime_error>([&] { ask("https://localhost", certificate); }), HasSubstr("certificate"));
}

}  // namespace
}  // namespace yoke::testing
