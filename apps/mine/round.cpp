#include "mine/round.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace mine {
namespace {

/// Of the signature and then the number, highest byte first.
digest hash_pair(const digest& signature, std::uint64_t number) {
  std::vector<std::uint8_t> message(signature.begin(), signature.end());
  for (int shift = 56; shift >= 0; shift -= 8) message.push_back(static_cast<std::uint8_t>(number >> shift));
  return hash(message);
}

template <class Number>
bool read_digits(std::string_view digits, Number& number, int base) {
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  return error == std::errc() && end == digits.end();
}

}  // namespace

std::size_t challenge::scoop_number() const {
  const digest bytes = hash_pair(signature, height);
  return (std::size_t{bytes[30]} << 8 | bytes[31]) % scoops_in_nonce;
}

challenge make_challenge(std::string_view signature, std::uint64_t height, std::uint64_t base_target) {
  challenge made{.height = height, .base_target = base_target};
  if (signature.size() != 2 * made.signature.size()) {
    throw std::invalid_argument(fmt::format(
        "the generation signature must be 64 hexadecimal digits, but has {} characters.", signature.size()));
  }
  for (std::size_t k = 0; k < made.signature.size(); ++k) {
    if (!read_digits(signature.substr(2 * k, 2), made.signature[k], 16)) {
      throw std::invalid_argument(fmt::format("the generation signature must be 64 hexadecimal digits, but holds {:?}.",
                                              signature.substr(2 * k, 2)));
    }
  }
  if (base_target == 0) throw std::invalid_argument("the base target is 0, and hits are divided by it.");
  return made;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view digits) {
  std::uint64_t number = 0;
  return read_digits(digits, number, 10) ? std::optional(number) : std::nullopt;
}

yoke::extremum<std::uint64_t> find_lowest(const digest& generation_signature, yoke::view<const scoop> scoops) {
  const auto signature_words = std::bit_cast<std::array<std::uint32_t, digest_words>>(generation_signature);
  const yoke::view signature{signature_words};
  const auto words = scoops.as<std::uint32_t>();
  const auto hit = [&](const yoke::i64& index) {
    // The message is the signature, the scoop and the padding.
    const auto word = [&](int k) -> yoke::u32 {
      if (k < digest_words) return signature[k];
      if (k < digest_words + block_words) return words[index * block_words + (k - digest_words)];
      return k == digest_words + block_words ? padding_word : 0;
    };
    shabal state;
    state.absorb(block_of(word));
    const auto result = state.finish(block_of([&](int k) { return word(block_words + k); }));
    return yoke::cast<std::uint64_t>(result[1]) << 32 | result[0];
  };
  return yoke::parallel_reduce(scoops.size(), yoke::argmin, hit, {.name = "hits"});
}

digest next_signature(const digest& previous, std::uint64_t generator) { return hash_pair(previous, generator); }

std::uint64_t network_seconds(std::uint64_t deadline, double commitment) {
  const double factor = std::clamp(std::pow(commitment, 0.4515449935), 0.125, 8.0);
  const double scaled = std::max(static_cast<double>(deadline) / factor, 1.0);
  return deadline == 0 ? 0 : static_cast<std::uint64_t>(std::log(scaled) * 240 / std::log(240.0));
}

}  // namespace mine
