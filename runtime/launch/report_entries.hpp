#pragma once

// Filling in a launch's report.

#include <yoke/report.hpp>

#include "launch/launch_request.hpp"

namespace yoke::runtime {

/// Bytes of buffers that were fetched to the host, by device number.
using fetch_count = std::vector<std::int64_t>;

/// Adds to the device's share. Shares stay in device order.
void add_share(report& outcome, const share& part);

/// Adds what happened in another launch. Notes and failures are kept up to a limit, and `kernel` is the latest.
void add_report(report& all, const report& more);

/// The first reason for a device stands.
void leave_out(report& outcome, std::string_view device, std::string_view reason);
/// Names each back end, and so needs no driver.
void leave_out_accelerators(report& outcome, std::string_view reason);

/// Once the shares are complete.
void count_fetches(report& outcome, const fetch_count& fetched);

/// Once, when the launch has ended.
void count_in_users_items(report& outcome, const launch_request& call);

}  // namespace yoke::runtime
