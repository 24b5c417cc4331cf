#include <fmt/format.h>

#include <yoke/report.hpp>

namespace yoke {

std::string to_string(const report& launch) {
  std::string text;
  for (const share& part : launch.shares) {
    text += fmt::format("{}: {} items in {:.3f} ms", part.device, part.items, part.seconds * 1e3);
    if (part.bytes_to_device + part.bytes_from_device > 0) {
      text += fmt::format(", {} bytes in, {} bytes out", part.bytes_to_device, part.bytes_from_device);
    }
    text += '\n';
  }
  for (const auto& [device, reason] : launch.left_out) text += fmt::format("{}: left out: {}\n", device, reason);
  for (const std::string& note : launch.notes) text += fmt::format("note: {}\n", note);
  return text;
}

}  // namespace yoke
