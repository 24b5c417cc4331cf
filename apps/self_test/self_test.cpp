#include "self_test/self_test.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

namespace self_test {

verdict try_on(const yoke::device_info& device, const check& wanted) {
  using enum verdict::kind;
  if (!device.why_unusable.empty()) return {skipped, device.why_unusable};
  const std::string expected =
      wanted.run({.devices = wanted.is_large ? "host" : "auto", .is_slight = !wanted.is_large});
  for (const std::string& devices : {device.id, "host," + device.id}) {
    yoke::report last;
    std::string got;
    try {
      got = wanted.run({.devices = devices, .schedule = yoke::schedule::even, .report_to = &last});
    } catch (const yoke::error& failure) {
      return {failed, failure.what()};
    }
    if (!last.failures.empty()) return {failed, last.failures.front().reason};
    // The host stands in for a device that is left out, which must not count as a pass.
    const auto left_out = std::ranges::find(last.left_out, device.id, &yoke::omission::device);
    if (devices == device.id && left_out != last.left_out.end())
      return {last.kernel.uses_double && !device.double_precision ? skipped : failed, left_out->reason};
    if (got == expected) continue;
    if (wanted.rounds && !device.exact()) return {skipped, "it rounds otherwise, and is marked as inexact"};
    return {failed, fmt::format("on {}, the results differ from byte {} on", devices,
                                std::ranges::mismatch(got, expected).in1 - got.begin())};
  }
  return {passed};
}

}  // namespace self_test
