#pragma once

#include "mine/round.hpp"

namespace bench {

/// A miner in plain C++ under oneTBB. Counts are multiples of 16.
struct mining_peer {
  yoke::extremum<std::uint64_t> (*find_lowest)(const mine::digest& signature, std::span<const mine::scoop> scoops);
  /// Fills `rows` as a plot file of the nonces from 0.
  void (*plot)(std::uint64_t account, std::span<mine::scoop> rows);
};

extern const mining_peer scalar_miner;
extern const mining_peer avx2_miner;

}  // namespace bench
