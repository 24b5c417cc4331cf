#pragma once

// Plots of one account may share nonces. Such a nonce counts once, and its other copies stand in if one is damaged.

#include <map>
#include <mutex>

#include "mine/plot_file.hpp"

namespace mine {

/// Nonces in a row that the same plots hold.
struct run {
  nonce_range nonces;
  std::vector<const plot*> copies;
};

/// Every nonce of those plots once, by account and first nonce.
std::vector<run> runs_in(std::span<const plot> plots);

/// What has been read of shared nonces in one round. Any threads may use it at once.
class copy_log {
 public:
  enum class sighting : std::uint8_t { first, same, different };

  /// Compares scoops with the copies that came before. All copies of a run must be cut at the same nonces.
  sighting enter(std::uint64_t account, std::uint64_t first_nonce, std::span<const scoop> scoops);

 private:
  std::mutex mutex_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<std::size_t>> checksums_;
};

/// Whether a scoop that was read of that nonce can be believed. If another copy disagrees, the nonce is recomputed.
bool is_genuine(const run& shared, std::uint64_t nonce, std::size_t scoop_number, const scoop& read);

}  // namespace mine
