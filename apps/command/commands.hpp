#pragma once

// The subcommands. Each prints to standard output, and throws a std::exception whose message is for the user.

#include <cstdint>
#include <filesystem>

#include "suite/harness.hpp"

namespace command {

void print_device_tree();
void print_device_json();
/// Returns 0, or 1 if a device failed.
int run_self_test(bool as_json);

struct report_settings {
  std::filesystem::path file = "yoke-report.md";
  int seconds = 600;  ///< For each part.
};

/// Returns 0, or 1 if a part of it failed.
int write_report(const report_settings& settings);

struct demo_settings {
  std::filesystem::path folder;  ///< Empty for Debian's Fashion-MNIST, or generated images if that is not installed.
  std::int64_t queries = 1000;
};

void run_demo(const demo_settings& settings);

void print_cache();

struct bench_settings {
  suite::plan plan;
  std::filesystem::path json_file;
  std::filesystem::path svg_file;
};

void run_bench(const bench_settings& settings);

}  // namespace command
