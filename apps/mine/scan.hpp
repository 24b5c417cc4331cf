#pragma once

#include <map>
#include <stop_token>

#include "mine/plot_file.hpp"

namespace mine {

/// A nonce, and how well it does in a round.
struct candidate {
  std::uint64_t account = 0;
  std::uint64_t nonce = 0;
  std::uint64_t hit = 0;
  std::filesystem::path plot{};

  /// Of equal hits, the lowest nonce wins.
  [[nodiscard]] bool beats(const candidate& other) const {
    return std::tie(hit, nonce) < std::tie(other.hit, other.nonce);
  }
};

struct scan_settings {
  /// The most scoops that are read at once. Fewer are, where many drives would otherwise hold over 128 MiB.
  std::size_t piece = std::size_t{1} << 18;
  std::stop_token stop{};
  /// Gets each candidate that is its account's best so far.
  std::function<void(const candidate&)> improved{};
  /// Of a plot that cannot be read, and of copies of a nonce that differ.
  message_sink warn = [](const std::string& /*message*/) {};
};

struct scan_outcome {
  std::size_t scoop_number = 0;
  std::uint64_t nonces = 0;    ///< How many were hashed, each counted once.
  std::size_t unreadable = 0;  ///< Plots.
  std::map<std::uint64_t, candidate> by_account{};

  /// Null if nothing was read.
  [[nodiscard]] const candidate* best() const;
};

/// One round. Each drive has a thread that reads the round's scoops, while the caller hashes them and makes the calls
/// of `settings`. If it is stopped, the outcome covers what was hashed by then. Plots that share nonces are
/// all read, and a further copy is hashed only where it differs.
scan_outcome scan(std::span<const plot> plots, const challenge& block, const scan_settings& settings = {});

}  // namespace mine
