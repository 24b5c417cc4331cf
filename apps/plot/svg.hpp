#pragma once

#include <pugixml.hpp>
#include <string>
#include <utility>

namespace plot {

/// An SVG picture on white paper.
class drawing {
 public:
  explicit drawing(double width);

  pugi::xml_node add(const char* element, std::initializer_list<std::pair<const char*, double>> numbers);
  /// Any bytes are safe as `text`.
  pugi::xml_node label(double x, double y, std::string text);

  [[nodiscard]] std::string finish(double height);

 private:
  pugi::xml_document document_;
  pugi::xml_node root_;
};

}  // namespace plot
