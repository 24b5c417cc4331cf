#pragma once

#include "accelerator/chunk_run.hpp"
#include "decision.hpp"
#include "launch/launch.hpp"

namespace yoke::runtime {

/// Sums up one device's chunks: for the report, for the scheduler, and on the timeline.
class share_account {
 public:
  /// `item_seconds` is what is predicted, copies included.
  share_account(const launch_request& call, const devices::device& device, const scheduler::device_model& model,
                double item_seconds);

  /// In the order of their ends.
  void add(ir::interval items, const devices::chunk_record& record);
  /// When a chunk should end that was started then and is the oldest in flight, at the pace of the one before.
  [[nodiscard]] support::clock::time_point expected_end(ir::interval items, support::clock::time_point started) const;

  share sum;
  scheduler::observation seen;

 private:
  const launch_request& call_;
  const scheduler::device_model& model_;
  double predicted_item_seconds_;
  double latest_item_seconds_;
  devices::chunk_record latest_;
};

}  // namespace yoke::runtime
