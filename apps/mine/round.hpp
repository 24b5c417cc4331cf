#pragma once

// The arithmetic of mining one block.

#include <optional>
#include <string_view>

#include "mine/shabal.hpp"

namespace mine {

inline constexpr std::size_t scoops_in_nonce = 4096;

/// The part of a nonce that one round looks at.
using scoop = std::array<std::uint32_t, block_words>;
inline constexpr std::size_t nonce_bytes = scoops_in_nonce * sizeof(scoop);

/// What the network asks of miners for one block.
struct challenge {
  digest signature{};
  std::uint64_t height = 0;
  std::uint64_t base_target = 1;  ///< Never 0.

  /// Which scoop of each nonce counts.
  [[nodiscard]] std::size_t scoop_number() const;
  [[nodiscard]] std::uint64_t deadline_of(std::uint64_t hit) const { return hit / base_target; }

  bool operator==(const challenge&) const = default;
};

/// Throws std::invalid_argument unless the signature is 64 hexadecimal digits and the base target is above 0.
challenge make_challenge(std::string_view signature, std::uint64_t height, std::uint64_t base_target);

/// Decimal digits and nothing else, up to 2^64 - 1.
std::optional<std::uint64_t> parse_unsigned(std::string_view digits);

/// The lowest hit of those scoops, and the first index that has it. Throws yoke::usage_error if there are none.
yoke::extremum<std::uint64_t> find_lowest(const digest& generation_signature, yoke::view<const scoop> scoops);

/// The generation signature of the block after one with that signature and generator.
digest next_signature(const digest& previous, std::uint64_t generator);

/// The seconds that the network waits for a deadline, from height 878,000 on. `commitment` is the miner's over the
/// average.
std::uint64_t network_seconds(std::uint64_t deadline, double commitment = 1);

}  // namespace mine
