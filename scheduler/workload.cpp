#include "workload.hpp"

#include <algorithm>
#include <cmath>

namespace yoke::scheduler {
namespace {

double missing(const std::vector<portion>& held, portion wanted) {
  double left = wanted.to - wanted.from;
  for (const portion& part : held)
    left -= std::max(0.0, std::min(part.to, wanted.to) - std::max(part.from, wanted.from));
  return std::max(left, 0.0);
}

bool is_away(const home& base, const device_model& device, portion share) {
  return base.is_spread ? share.to - share.from >= 1 : device.key != base.key;
}

void add_data(cost& sum, const workload& work, const data_use& use, const device_model& device, portion share,
              horizon view) {
  const bool stays = device.byte_seconds > 0 && device.key < use.held.size() && use.held[device.key].has_value() &&
                     (!use.stays_only_whole || share.to - share.from >= 1);
  const bool must_return = use.is_shared && work.base && is_away(*work.base, device, share);
  const auto bringing = [&](double bytes, portion wanted) {
    const double uploaded = stays ? bytes * missing(*use.held[device.key], wanted) : 0;
    const double not_on_host = bytes * missing(use.on_host, wanted);
    const double fetched = stays ? std::min(uploaded, not_on_host) : not_on_host;
    const double seconds = (uploaded >= 1 ? device.copy_seconds + uploaded * device.byte_seconds : 0) +
                           (fetched >= 1 ? use.fetch_seconds + fetched * use.fetch_byte_seconds : 0);
    return view == horizon::long_run && !must_return ? seconds / use.uploads_last : seconds;
  };
  // What every chunk touches, as a scattered update does, must be where a single device runs the launch.
  const bool is_whole = share.to - share.from >= 1;
  const double kept = use.written + (is_whole ? use.per_chunk - use.per_chunk_read : 0);
  sum.moving += bringing(use.read, share);
  sum.common += bringing(use.common + (is_whole ? use.per_chunk_read : 0), {0, 1});

  const double link = (share.to - share.from) * device.byte_seconds;
  if (const double results = kept * (share.to - share.from); must_return && results > 0)
    sum.deferred += work.base->copy_seconds + results * work.base->byte_seconds;
  if (stays) {
    sum.deferred += kept * link / (must_return ? 1 : use.results_stay);
    return;
  }
  sum.in += use.read * link;
  sum.out += use.written * link;
  sum.common += use.common * device.byte_seconds;
  sum.chunk += use.per_chunk * device.byte_seconds;
}

}  // namespace

double cost::exposed() const {
  return std::max(0.0, moving + in + compute + out - std::max({moving + in, compute, out}));
}

double cost::seconds() const {
  // In k chunks a k-th stays exposed, and each adds its launch. The best k leaves twice the geometric mean.
  const double left = overlaps ? std::min(exposed(), 2 * std::sqrt(exposed() * chunk)) : exposed();
  return startup() + std::max({moving + in, compute, out}) + left;
}

cost cost_of(const workload& work, const device_model& device, interval share, horizon view) {
  cost sum{.chunk = device.launch_seconds,
           .compute = device.item_seconds * static_cast<double>(std::max(share.size(), device.fill)),
           .overlaps = device.depth > 1 && share.size() >= 2 * device.fill};
  const auto total = static_cast<double>(work.total);
  const portion part{static_cast<double>(share.first) / total, static_cast<double>(share.last) / total};
  for (const data_use& use : work.data) add_data(sum, work, use, device, part, view);
  sum.chunk += device.copy_seconds * ((sum.in > 0 ? 1 : 0) + (sum.out > 0 ? 1 : 0));
  return sum;
}

}  // namespace yoke::scheduler
