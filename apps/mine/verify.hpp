#pragma once

#include "mine/nonces.hpp"
#include "mine/plot_file.hpp"

namespace mine {

struct verify_settings {
  /// How many nonces to recompute, if the plot has more.
  std::uint64_t samples = 64;
  std::uint64_t seed = 1;
  std::size_t memory = nonce_maker::usual_memory;
  /// Gets the part that is done.
  std::function<void(double)> progress{};
};

struct verdict {
  static constexpr std::size_t most_listed = 100;

  struct damage {
    std::uint64_t nonce;
    std::size_t first_scoop;
    std::size_t scoops;  ///< How many of the nonce's differ.
  };

  std::uint64_t checked = 0;
  std::uint64_t damaged = 0;
  std::vector<damage> first_damaged{};  ///< In order.
};

/// Recomputes nonces of the plot, and compares every byte of them. A sample is short runs that are spread over the
/// plot, and ends with its last nonce. Throws std::runtime_error if the plot cannot be read.
verdict verify(const plot& subject, const verify_settings& settings = {});

}  // namespace mine
