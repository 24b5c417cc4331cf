#pragma once

// What the harness measured, and its three forms.

#include <string>
#include <vector>
#include <yoke/report.hpp>

namespace suite {

struct device_name {
  std::string id;
  std::string name;
  bool exact = true;
};

/// One kernel on one device, or under one schedule.
struct run_figures {
  std::string name{};
  bool alone = false;
  bool same_bits = true;      ///< As the host's.
  std::string why_not_run{};  ///< If the device could not run it. The figures then mean nothing.
  double seconds = 0;
  double efficiency = 0;
  std::vector<yoke::share> shares{};  ///< Of the last launch.
};

struct kernel_figures {
  std::string name{};
  std::vector<run_figures> runs{};
};

struct results {
  double size = 0;
  int rounds = 0;
  unsigned host_threads = 0;
  int ranks = 1;
  std::vector<device_name> devices{};
  std::vector<kernel_figures> kernels{};  ///< Each has the same runs.
};

/// A table for people, in parts, so that it can grow as the figures come.
std::string table_heading(const results& setting, const kernel_figures& first);
std::string table_row(const kernel_figures& kernel);
std::string table_notes(const results& all);

std::string to_json(const results& all);

/// For each kernel, a bar for each run's speed, beside the ideal.
std::string to_svg(const results& all);

}  // namespace suite
