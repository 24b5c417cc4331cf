#include <fmt/format.h>

#include <yoke/report.hpp>

namespace yoke {

std::string to_string(const report& launch) {
  std::string text;
  if (const auto& [launches, fused, tiled, queued] = launch.batch; launches > 0)
    text +=
        fmt::format("batch: {} launches, of which {} fused, {} tiled and {} queued\n", launches, fused, tiled, queued);
  for (int rank = 0; const rank_share& part : launch.ranks)
    text += fmt::format("rank {}: {} items in {:.3f} ms, {} bytes in\n", rank++, part.items, part.seconds * 1e3,
                        part.bytes_received);
  for (const share& part : launch.shares) {
    text += fmt::format("{}: {} items in {:.3f} ms", part.device, part.items, part.seconds * 1e3);
    if (part.predicted_seconds > 0) text += fmt::format(" (predicted {:.3f})", part.predicted_seconds * 1e3);
    if (part.chunks > 1) text += fmt::format(", {} chunks", part.chunks);
    if (part.bytes_to_device + part.bytes_from_device > 0) {
      text += fmt::format(", {} bytes in, {} bytes out", part.bytes_to_device, part.bytes_from_device);
    }
    text += '\n';
  }
  if (launch.bytes_from_others > 0) text += fmt::format("other devices: {} bytes out\n", launch.bytes_from_others);
  for (const auto& [device, reason, items] : launch.failures)
    text += fmt::format("{}: failed, with {} items begun: {}\n", device, items, reason);
  for (const auto& [device, reason] : launch.left_out) text += fmt::format("{}: left out: {}\n", device, reason);
  for (const std::string& note : launch.notes) text += fmt::format("note: {}\n", note);
  return text;
}

}  // namespace yoke
