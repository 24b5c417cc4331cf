#include <fmt/format.h>

#include <algorithm>

#include "plot/svg.hpp"
#include "suite/results.hpp"

namespace suite {
namespace {

constexpr int width = 760;
constexpr int line = 18;
constexpr int margin = 16;
constexpr int bars_from = 110;
constexpr int longest_bar = 500;

/// Draws from `y` down, and returns where it ended.
double draw_kernel(plot::drawing& svg, const kernel_figures& kernel, double y) {
  svg.label(margin, y, kernel.name).append_attribute("font-weight") = "bold";
  double ideal = 0;
  double fastest = 0;
  for (const run_figures& run : kernel.runs) {
    const double speed = run.why_not_run.empty() ? 1 / run.seconds : 0;
    ideal += run.alone ? speed : 0;
    fastest = std::max(fastest, speed);
  }
  const double scale = longest_bar / std::max(ideal, fastest);
  const double top = y + 4;
  const double bottom = top + line * static_cast<double>(kernel.runs.size());
  const double ideal_at = bars_from + scale * ideal;
  pugi::xml_node mark = svg.add("line", {{"x1", ideal_at}, {"x2", ideal_at}, {"y1", top}, {"y2", bottom}});
  mark.append_attribute("stroke") = "#555";
  mark.append_attribute("stroke-dasharray") = "3";
  for (const run_figures& run : kernel.runs) {
    svg.label(margin, y += line, run.name);
    const bool ran = run.why_not_run.empty();
    svg.label(bars_from + longest_bar + 10, y, ran ? fmt::format("{:.2f} ms", 1e3 * run.seconds) : "did not run");
    if (!ran) continue;
    svg.add("rect", {{"x", bars_from}, {"y", y - 12}, {"width", scale / run.seconds}, {"height", line - 4}})
        .append_attribute("fill") = run.alone ? "#9aa5b1" : "#2b6cb0";
  }
  return y;
}

}  // namespace

std::string to_svg(const results& all) {
  plot::drawing svg(width);
  double y = margin + line;
  svg.label(margin, y, "Speed: longer is faster. Grey is one device alone, and the dashed line their sum.");
  for (const device_name& device : all.devices) {
    svg.label(margin, y += line, device.id);
    svg.label(bars_from, y, device.name);
  }
  for (const kernel_figures& kernel : all.kernels) y = draw_kernel(svg, kernel, y + 2 * line);
  return svg.finish(y + margin);
}

}  // namespace suite
