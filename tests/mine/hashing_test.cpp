#include <fmt/ranges.h>

#include <fstream>
#include <random>

#include "apps/run_yoke.hpp"
#include "mine/nonces.hpp"
#include "mine/oracle.hpp"

namespace yoke::testing {
namespace {

using nlohmann::json;

std::string as_hex(std::span<const std::uint8_t> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::vector<std::uint8_t> from_hex(const std::string& digits) {
  return tabulate<std::uint8_t>(std::ssize(digits) / 2, [&](std::int64_t k) {
    return std::stoi(digits.substr(static_cast<std::size_t>(2 * k), 2), nullptr, 16);
  });
}

YOKE_SUITE_ON_EVERY_EXECUTOR(hashing);

TEST_P(hashing, shabal_gives_the_published_answers) {
  EXPECT_EQ(as_hex(mine::hash({})), "aec750d11feee9f16271922fbaf5a9be142f62019ef8d720f858940070889014");
  EXPECT_EQ(as_hex(mine::hash(std::vector<std::uint8_t>(64))),
            "da8f08c02a67ba9a56bdd0798e48ae0714215e093b5b850649a37718993f54a2");
  const mine::challenge block = mine::make_challenge(some_signature, 500'000, 70'312);
  EXPECT_EQ(block.scoop_number(), 3696);
  EXPECT_EQ(as_hex(mine::next_signature(block.signature, 7'009'665'667'967'103'287)),
            "3d3941a3d148627ea9f1a00f41674f652e1283db37b1317c9bb340efa99f1ac0");
  EXPECT_EQ(mine::network_seconds(7'157'291'745'432), 1296);
  EXPECT_EQ(mine::network_seconds(0, 1e-3), 0);
}

TEST_P(hashing, find_lowest_gives_the_first_lowest_hit_of_any_count) {
  std::mt19937 random(1);
  for (const std::size_t count : {1U, 7U, 33U, 1000U, GetParam() == "check" ? 64U : 4097U}) {
    const mine::digest signature = mine::next_signature({}, count);
    std::vector<mine::scoop> scoops(count);
    for (mine::scoop& each : scoops) std::ranges::generate(each, std::ref(random));
    const auto lowest =
        std::ranges::min_element(scoops, {}, [&](const mine::scoop& each) { return plain_hit(signature, each); });
    scoops.back() = *lowest;
    const auto [hit, index] = mine::find_lowest(signature, scoops);
    EXPECT_EQ(hit, plain_hit(signature, *lowest));
    EXPECT_EQ(index, lowest - scoops.begin());
  }
  EXPECT_THROW(mine::find_lowest({}, {}), usage_error);
}

TEST(challenges, a_malformed_one_is_refused) {
  const auto refusal = [](const std::string& signature, std::uint64_t base_target) {
    return message_of<std::invalid_argument>([&] { mine::make_challenge(signature, 1, base_target); });
  };
  EXPECT_THAT(refusal(std::string(63, 'a'), 1), HasSubstr("has 63 characters"));
  for (const char* start : {"0x", "-1", "+1", " 1", "g0"})
    EXPECT_THAT(refusal(start + std::string(62, 'a'), 1), HasSubstr(start));
  EXPECT_THAT(refusal(some_signature, 0), HasSubstr("base target is 0"));
  EXPECT_EQ(mine::make_challenge(std::string(64, 'F'), 1, 1).signature.back(), 255);
}

/// A nonce is too much for the interpreter.
using nonce_making = on_every_executor;
INSTANTIATE_TEST_SUITE_P(on, nonce_making, ::testing::Values("host", "opencl:0", "all"),
                         [](const auto& test) { return test.param.substr(0, test.param.find(':')); });

TEST_P(nonce_making, nonces_equal_the_plain_ones_on_any_split) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  const scoped_variable split("YOKE_SCHEDULE", "even");
  const std::vector<std::uint64_t> numbers = counting<std::uint64_t>(GetParam() == "all" ? 41 : 17, high_nonce);
  mine::nonce_maker maker(numbers.size());
  maker.hash(some_account, numbers);
  maker.arrange();
  for (const std::size_t k : {std::size_t{0}, std::size_t{16}, numbers.size() - 1}) {
    for (std::size_t row = 0; row < mine::scoops_in_nonce; ++row)
      ASSERT_EQ(maker.row(row)[k], plain_scoop(some_account, numbers[k], row));
  }
}

/// The published answers, which are not a part of the project.
class known_answers {
 public:
  explicit known_answers(const std::filesystem::path& file) : all_(json::parse(std::ifstream(file))) {}

  void check_hashes() const {
    for (const json& one : all_.at("shabal256"))
      EXPECT_EQ(as_hex(mine::hash(from_hex(one.at("message_hex")))), text(one, "digest"));
    for (const json& one : all_.at("generation_signature")) {
      EXPECT_EQ(as_hex(mine::next_signature(mine::make_challenge(text(one, "previous_signature"), 0, 1).signature,
                                            number(one, "previous_generator_id"))),
                text(one, "generation_signature"));
    }
    for (const json& one : all_.at("scoop")) EXPECT_EQ(block_of(one).scoop_number(), one.at("scoop"));
    for (const json& one : all_.at("hit_from_scoop_data")) {
      mine::scoop data{};
      std::memcpy(data.data(), from_hex(one.at("scoop_data")).data(), sizeof data);
      EXPECT_EQ(mine::find_lowest(block_of(one).signature, {&data, 1}).value, number(one, "hit"));
    }
    for (const json& one : all_.at("network_deadline")) {
      const json& commitment = one.at("commitment_over_average");
      EXPECT_EQ(mine::network_seconds(number(one, "deadline"), commitment.is_null() ? 1.0 : commitment.get<double>()),
                one.at("seconds"));
    }
  }

  void check_nonces() {
    for (const json& one : all_.at("hit")) EXPECT_EQ(hit_of(one), number(one, "hit"));
    for (const json& one : all_.at("deadline")) {
      EXPECT_EQ(block_of(one).scoop_number(), one.at("scoop"));
      EXPECT_EQ(block_of(one).deadline_of(hit_of(one)), number(one, "deadline"));
    }
    const json& stages = all_.at("derived").at("nonce_stages");
    EXPECT_EQ(as_hex(mine::hash(from_hex(stages.at("seed")))), text(stages, "first_hash"));
    EXPECT_EQ(sha256(make(stages, "nonce", 1, mine::layout::poc1)), text(stages, "poc1_sha256"));
    EXPECT_EQ(sha256(make(stages, "nonce", 1)), text(stages, "poc2_sha256"));
    for (const json& one : all_.at("plot"))
      EXPECT_EQ(sha256(make(one, "start_nonce", one.at("nonces"))), text(one, "sha256"));
    for (const json& one : all_.at("derived").at("rounds")) {
      const mine::challenge block = block_of(one);
      const std::span row = make(one, "start_nonce", one.at("nonces")).row(block.scoop_number());
      for (std::size_t k = 0; k < row.size(); ++k)
        EXPECT_EQ(std::to_string(mine::find_lowest(block.signature, row.subspan(k, 1)).value),
                  one.at("hits").at(k).get<std::string>());
      const auto [hit, index] = mine::find_lowest(block.signature, row);
      EXPECT_EQ(block.deadline_of(hit), number(one, "best_deadline"));
      EXPECT_EQ(index, number(one, "best_nonce"));
    }
  }

 private:
  static std::string text(const json& one, const char* key) { return one.at(key); }
  static std::uint64_t number(const json& one, const char* key) { return std::stoull(text(one, key)); }

  static mine::challenge block_of(const json& one) {
    return mine::make_challenge(text(one, "generation_signature"), one.value("height", 0U),
                                std::stoull(one.value("base_target", "1")));
  }

  static std::string sha256(const mine::nonce_maker& made) {
    std::string bytes;
    for (std::size_t row = 0; row < mine::scoops_in_nonce; ++row)
      bytes.append(reinterpret_cast<const char*>(made.row(row).data()), made.row(row).size_bytes());
    const scratch_folder folder;
    folder.write("plot", bytes);
    return run_command("sha256sum " + quoted(folder.path / "plot")).output.substr(0, 64);
  }

  const mine::nonce_maker& make(const json& one, const char* start, std::size_t count,
                                mine::layout order = mine::layout::poc2) {
    const std::array wanted{number(one, "account_id"), number(one, start), count};
    if (std::exchange(hashed_, wanted) != wanted) maker_.hash(wanted[0], counting(count, wanted[1]));
    maker_.arrange(order);
    return maker_;
  }

  std::uint64_t hit_of(const json& one) {
    const mine::layout order = one.at("poc_version") == 1 ? mine::layout::poc1 : mine::layout::poc2;
    return mine::find_lowest(block_of(one).signature, make(one, "nonce", 1, order).row(one.at("scoop"))).value;
  }

  json all_;
  mine::nonce_maker maker_{32};
  std::array<std::uint64_t, 3> hashed_{};
};

const std::filesystem::path mining_data = REFERENCE_DATA;

TEST_P(nonce_making, every_known_answer_holds) {
  if (!std::filesystem::exists(mining_data)) GTEST_SKIP() << mining_data << " is not there";
  known_answers answers(mining_data / "vectors.json");
  answers.check_hashes();
  answers.check_nonces();
}

TEST(real_plot, it_is_scanned_and_its_zeroed_end_is_found) {
  if (!std::filesystem::exists(mining_data)) GTEST_SKIP() << mining_data << " is not there";
  const json found = json_from(
      fmt::format("mine scan {} --height 500000 --base-target 70312 --gensig {}", quoted(mining_data), some_signature));
  EXPECT_EQ(found.at("deadline"), "4025408631085");
  EXPECT_EQ(found.at("nonce"), "6");
  EXPECT_EQ(json_from("mine verify " + quoted(mining_data)).at("plots").at(0).at("first_damaged"),
            json::parse(R"([{"nonce":"7","first_scoop":4095,"scoops":1}])"));
}

}  // namespace
}  // namespace yoke::testing
