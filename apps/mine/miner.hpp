#pragma once

#include "mine/server.hpp"

namespace mine {

struct miner_settings {
  std::chrono::milliseconds poll_interval = std::chrono::seconds(3);
  /// The largest deadline to submit, where the server's own limit is not lower.
  std::uint64_t target_deadline = UINT64_MAX;
  /// Ends the mining when the round of that number, from 1, has been scanned and its submissions are settled, or the
  /// next block has come. With 0, only `stop` ends it.
  std::uint64_t rounds = 0;
  /// As in scan_settings.
  std::size_t piece = scan_settings().piece;
  std::stop_token stop{};
  /// These two are called from several threads, but never at once.
  message_sink tell = [](const std::string& /*message*/) {};
  message_sink warn = [](const std::string& /*message*/) {};
};

/// Mines the plots under those paths, which are looked for anew in each round. A server's failures only draw warnings.
void mine_plots(std::span<const std::filesystem::path> paths, const server& node, const miner_settings& settings);

}  // namespace mine
