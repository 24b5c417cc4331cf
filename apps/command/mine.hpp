#pragma once

#include "mine/miner.hpp"
#include "mine/plotter.hpp"
#include "mine/verify.hpp"

namespace command {

struct plot_request {
  mine::nonce_range nonces;
  std::filesystem::path folder;
  mine::plot_settings settings;
};

void run_plot(const plot_request& request);

struct scan_request {
  std::vector<std::filesystem::path> paths;
  std::string signature;
  std::uint64_t height = 0;
  std::uint64_t base_target = 0;
  bool json = false;
};

void run_scan(const scan_request& request);

struct verify_request {
  std::vector<std::filesystem::path> paths;
  mine::verify_settings settings;
  bool json = false;
};

/// Returns 0 if every plot is sound, and otherwise 1.
int run_verify(const verify_request& request);

inline constexpr const char* passphrase_variable = "YOKE_MINE_PASSPHRASE";

struct mining_request {
  std::vector<std::filesystem::path> paths;
  mine::server_settings server;
  mine::miner_settings settings;
  std::filesystem::path passphrase_file;
};

void run_miner(const mining_request& request);

}  // namespace command
