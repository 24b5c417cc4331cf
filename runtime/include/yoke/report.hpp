#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include <yoke/characteristics.hpp>

namespace yoke {

/// All that one device did in a launch.
struct share {
  std::string device{};                ///< "host", "opencl:0", ...
  std::int64_t items = 0;              ///< How many it ran.
  std::int64_t first = 0;              ///< The position of its lowest item in the range, from 0, in row-major order.
  double seconds = 0;                  ///< With copies, and without compiling.
  std::int64_t bytes_to_device = 0;    ///< What was copied to it.
  std::int64_t bytes_from_device = 0;  ///< What was copied back.
  std::int64_t chunks = 1;             ///< How many runs of items it was given.
  double predicted_seconds = 0;        ///< For those items. 0 if nothing was predicted.
};

/// A device that was asked for, and got no items.
struct omission {
  std::string device{};  ///< Its id.
  std::string reason{};  ///< Why, for people to read.
};

/// A device that failed part-way. Others ran the items that it had not finished.
struct device_failure {
  std::string device{};           ///< Its id.
  std::string reason{};           ///< What went wrong, for people to read.
  std::int64_t items_undone = 0;  ///< The items that it had begun.
};

/// All that one process did in a launch under yoke::mpi.
struct rank_share {
  /// As in a share.
  std::int64_t items = 0;
  std::int64_t first = 0;
  double seconds = 0;
  std::int64_t bytes_received = 0;  ///< Of buffers, before it could start.
};

/// How a batch ran its launches. Each figure counts launches.
struct batch_summary {
  std::int64_t launches = 0;  ///< All of them.
  std::int64_t fused = 0;     ///< Ran in one kernel with a neighbour.
  std::int64_t tiled = 0;     ///< Ran on the host in turns with their neighbours, while the data was in its cache.
  std::int64_t queued = 0;    ///< Went to an accelerator with their neighbours, with one wait for them all.
};

/// What happened in a launch, or in all those of a batch.
struct report {
  std::vector<share> shares{};             ///< In device order, and only those with items.
  std::vector<omission> left_out{};        ///< The devices that got no items.
  std::vector<std::string> notes{};        ///< Further remarks, such as that YOKE_CHECK is on.
  characteristics kernel{};                ///< What the kernel asks of a device. Empty for plain C++.
  int compilations = 0;                    ///< The devices for which this launch had to get code.
  int cache_hits = 0;                      ///< How many of those found it on disk.
  std::vector<device_failure> failures{};  ///< The devices that failed part-way.
  std::int64_t bytes_from_others = 0;      ///< Of buffers, fetched from devices that have no share.
  /// By rank, if the launch was shared between processes. All else then concerns this one alone.
  std::vector<rank_share> ranks{};
  batch_summary batch{};  ///< All 0 unless this is a batch's report.
};

/// A few lines for people to read.
std::string to_string(const report& launch);

}  // namespace yoke
