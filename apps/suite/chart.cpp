#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "suite/results.hpp"

namespace suite {
namespace {

constexpr int width = 760;
constexpr int line = 18;
constexpr int margin = 16;
constexpr int bars_from = 110;
constexpr int longest_bar = 500;

pugi::xml_node add(pugi::xml_node parent, const char* element,
                   std::initializer_list<std::pair<const char*, double>> numbers) {
  pugi::xml_node node = parent.append_child(element);
  for (const auto& [name, value] : numbers) node.append_attribute(name) = fmt::format("{:.1f}", value).c_str();
  return node;
}

pugi::xml_node label(pugi::xml_node svg, double x, double y, std::string text) {
  // A driver's strings need not be UTF-8, and XML has no way to write most control characters.
  using nlohmann::json;
  text = json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  pugi::xml_node node = add(svg, "text", {{"x", x}, {"y", y}});
  node.text() = text.c_str();
  return node;
}

/// Draws from `y` down, and returns where it ended.
double draw_kernel(pugi::xml_node svg, const kernel_figures& kernel, double y) {
  label(svg, margin, y, kernel.name).append_attribute("font-weight") = "bold";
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
  pugi::xml_node mark = add(svg, "line", {{"x1", ideal_at}, {"x2", ideal_at}, {"y1", top}, {"y2", bottom}});
  mark.append_attribute("stroke") = "#555";
  mark.append_attribute("stroke-dasharray") = "3";
  for (const run_figures& run : kernel.runs) {
    label(svg, margin, y += line, run.name);
    const bool ran = run.why_not_run.empty();
    label(svg, bars_from + longest_bar + 10, y, ran ? fmt::format("{:.2f} ms", 1e3 * run.seconds) : "did not run");
    if (!ran) continue;
    add(svg, "rect", {{"x", bars_from}, {"y", y - 12}, {"width", scale / run.seconds}, {"height", line - 4}})
        .append_attribute("fill") = run.alone ? "#9aa5b1" : "#2b6cb0";
  }
  return y;
}

}  // namespace

std::string to_svg(const results& all) {
  pugi::xml_document document;
  pugi::xml_node svg = add(document, "svg", {{"width", width}, {"font-size", 13}});
  svg.append_attribute("xmlns") = "http://www.w3.org/2000/svg";
  svg.append_attribute("font-family") = "sans-serif";
  pugi::xml_node paper = add(svg, "rect", {{"width", width}});
  paper.append_attribute("fill") = "white";

  double y = margin + line;
  label(svg, margin, y, "Speed: longer is faster. Grey is one device alone, and the dashed line their sum.");
  for (const device_name& device : all.devices) {
    label(svg, margin, y += line, device.id);
    label(svg, bars_from, y, device.name);
  }
  for (const kernel_figures& kernel : all.kernels) y = draw_kernel(svg, kernel, y + 2 * line);
  for (pugi::xml_node node : {svg, paper}) node.append_attribute("height") = y + margin;

  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace suite
