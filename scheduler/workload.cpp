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

void add_data(cost& sum, const data_use& use, const device_model& device, portion share, horizon view) {
  const bool stays = device.byte_seconds > 0 && device.key < use.held.size() && use.held[device.key].has_value();
  const auto bringing = [&](portion wanted) {
    const double not_there = stays ? missing(*use.held[device.key], wanted) : 0;
    const double not_on_host = missing(use.on_host, wanted);
    const double seconds = not_there * device.byte_seconds +
                           (stays ? std::min(not_there, not_on_host) : not_on_host) * use.fetch_byte_seconds;
    return view == horizon::long_run ? seconds / use.uploads_last : seconds;
  };
  sum.moving += use.read * bringing(share);
  sum.common += use.common * bringing({0, 1});

  const double link = (share.to - share.from) * device.byte_seconds;
  if (stays) {
    sum.deferred += use.written * link / use.results_stay;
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
  for (const data_use& use : work.data) add_data(sum, use, device, part, view);
  return sum;
}

}  // namespace yoke::scheduler
