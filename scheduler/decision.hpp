#pragma once

// Which devices take part in a launch, and what the launch then teaches.

#include <span>
#include <vector>

#include "history.hpp"
#include "policy.hpp"

namespace yoke::scheduler {

/// A split, with the models that led to it. Both lists run parallel to the devices that were offered.
struct decision {
  std::vector<device_model> devices;
  std::vector<interval> shares;
  double seconds = 0;  ///< Expected of the launch.
  bool trial = false;  ///< It is not expected to be the best, but finds out.

  [[nodiscard]] bool is_shared() const;
};

/// Sharing a launch has risks that the model does not see, such as a thread that wakes late, so it must win clearly.
double with_risks(double shared_seconds);

/// The models with what has been learned in place of their first guesses.
std::vector<device_model> corrected(const history& known, const workload& work, std::span<const device_model> devices,
                                    bool shared);

/// Every device gets a share.
decision use_all(const history& known, const workload& work, std::span<const device_model> devices);

/// The fastest of each device alone and of those that help each other, by the model and by how such launches went
/// before. From 0.5% to 2% of the time goes to trials of what was rejected, so that no verdict is for
/// ever. With `can_share` false, one device is chosen.
decision choose(history& known, const workload& work, std::span<const device_model> devices, bool can_share);

/// The adaptive schedule's policy for a decision.
std::unique_ptr<policy> policy_for(const workload& work, const decision& taken);

/// What one device did in a launch.
struct observation {
  std::int64_t items = 0;
  double full_items = 0;  ///< With each chunk counted as at least the device's fill.
  double compute_seconds = 0;
  double dearest_item_seconds = 0;
  std::int64_t chunks = 0;

  void add_chunk(const device_model& device, std::int64_t chunk_items, double seconds);
};

/// Adds one device's rate.
void learn_rate(history& known, std::int64_t launch_items, const device_model& device, bool shared,
                const observation& seen);

/// Adds each device's rate, and what those do not explain. `seen` runs parallel to the decision's devices, and
/// `seconds` is the whole launch's time, if it followed the decision.
void learn(history& known, const workload& work, const decision& taken, std::span<const observation> seen,
           std::optional<double> seconds);

}  // namespace yoke::scheduler
