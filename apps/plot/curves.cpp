#include "plot/curves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "plot/svg.hpp"

namespace plot {
namespace {

constexpr double left_edge = 70;
constexpr double panel_width = 620;
constexpr double panel_height = 170;
constexpr double panel_pitch = panel_height + 60;

/// From one round number to another, in about five round steps.
struct axis {
  axis(double least, double most, double finest) {
    const double rough = std::max((most - least) / 5, finest);
    const double unit = std::pow(10, std::floor(std::log10(rough)));
    step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : rough > unit ? 2 : 1);
    first = step * std::floor(least / step);
    steps = std::max(1, static_cast<int>(std::ceil((most - first) / step)));
  }

  [[nodiscard]] double tick(int k) const { return first + k * step; }
  [[nodiscard]] double fraction(double value) const { return (value - first) / (step * steps); }

  double first;
  double step;
  int steps;
};

void draw_panel(drawing& picture, const curve& shown, double top, double first_step) {
  const auto [least, most] = std::ranges::minmax(shown.values);
  const axis across(first_step, first_step + static_cast<double>(shown.values.size() - 1), 1);
  const axis up(least, most, std::max(std::abs(most) / 1000, 1e-30));
  const auto x = [&](double step) { return left_edge + panel_width * across.fraction(step); };
  const auto y = [&](double value) { return top + panel_height * (1 - up.fraction(value)); };
  picture.label(left_edge, top - 10, shown.name);
  for (int k = 0; k <= up.steps; ++k) {
    const double level = y(up.tick(k));
    picture.add("line", {{"x1", left_edge}, {"x2", left_edge + panel_width}, {"y1", level}, {"y2", level}})
        .append_attribute("stroke") = "#ddd";
    picture.label(left_edge - 8, level + 4, fmt::format("{:g}", up.tick(k))).append_attribute("text-anchor") = "end";
  }
  for (int k = 0; k <= across.steps; ++k) {
    picture.label(x(across.tick(k)), top + panel_height + 18, fmt::format("{:g}", across.tick(k)))
        .append_attribute("text-anchor") = "middle";
  }
  std::string points;
  for (double step = first_step; const double value : shown.values)
    points += fmt::format("{:.1f},{:.1f} ", x(step++), y(value));
  pugi::xml_node line = picture.add("polyline", {{"stroke-width", 2}});
  line.append_attribute("points") = points.c_str();
  line.append_attribute("stroke") = "#2b6cb0";
  line.append_attribute("fill") = "none";
}

}  // namespace

std::string draw_curves(const std::string& title, const std::string& step_name, std::span<const curve> curves,
                        int first_step) {
  drawing picture(left_edge + panel_width + 40);
  picture.label(left_edge, 28, title).append_attribute("font-weight") = "bold";
  double top = 66;
  for (const curve& shown : curves) {
    draw_panel(picture, shown, top, first_step);
    top += panel_pitch;
  }
  picture.label(left_edge + panel_width / 2, top - 22, step_name).append_attribute("text-anchor") = "middle";
  return picture.finish(top - 6);
}

}  // namespace plot
