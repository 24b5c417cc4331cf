#pragma once

#include <span>
#include <string>
#include <vector>

namespace plot {

/// Finite values at consecutive steps. There is at least one.
struct curve {
  std::string name;
  std::vector<double> values;
};

/// SVG with one panel for each curve, one above the other.
std::string draw_curves(const std::string& title, const std::string& step_name, std::span<const curve> curves,
                        int first_step = 0);

}  // namespace plot
