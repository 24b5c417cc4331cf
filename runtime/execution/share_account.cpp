#include "execution/share_account.hpp"

#include <algorithm>

#include "launch/timeline.hpp"

namespace yoke::runtime {

using support::clock;
using support::seconds_between;

share_account::share_account(const launch_request& call, const devices::device& device,
                             const scheduler::device_model& model, double item_seconds)
    : sum{.device = device.id(), .first = call.range.items(), .chunks = 0},
      call_(call),
      model_(model),
      predicted_item_seconds_(item_seconds),
      latest_item_seconds_(model.measured ? item_seconds : 0) {}

clock::time_point share_account::expected_end(ir::interval items, clock::time_point started) const {
  return std::max(started, latest_.ended) +
         support::duration_of(latest_item_seconds_ * static_cast<double>(items.size()));
}

// Each stage of a chunk begins once the chunk before has left that stage.
void share_account::add(ir::interval items, const devices::chunk_record& record) {
  const clock::time_point began = std::max(record.began, latest_.ended);
  const clock::time_point uploading = std::max(record.began, latest_.uploaded);
  const clock::time_point computing = std::max(record.computing, latest_.computed);
  const clock::time_point downloading = std::max(record.computed, latest_.ended);
  latest_ = {.uploaded = std::max(record.uploaded, uploading),
             .computed = std::max(record.computed, computing),
             .ended = std::max(record.ended, downloading)};
  seen.add_chunk(model_, items.size(), seconds_between(computing, latest_.computed));
  latest_item_seconds_ = seconds_between(began, latest_.ended) / static_cast<double>(items.size());
  sum.first = std::min(sum.first, items.first);
  sum.items += items.size();
  sum.seconds += seconds_between(began, latest_.ended);
  sum.predicted_seconds = predicted_item_seconds_ * static_cast<double>(sum.items);
  sum.bytes_to_device += record.bytes_to_device;
  sum.bytes_from_device += record.bytes_from_device;
  ++sum.chunks;

  if (call_.wanted.trace_file.empty()) return;
  if (record.bytes_to_device > 0)
    trace(call_, sum.device + " upload", uploading, latest_.uploaded, {{"bytes", record.bytes_to_device}});
  trace(call_, model_.key == 0 ? "" : sum.device + " compute", computing, latest_.computed,
        {{"first", items.first}, {"items", items.size()}});
  if (record.bytes_from_device > 0)
    trace(call_, sum.device + " download", downloading, latest_.ended, {{"bytes", record.bytes_from_device}});
}

}  // namespace yoke::runtime
