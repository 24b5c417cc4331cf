#include "plot/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

namespace plot {

drawing::drawing(double width) : root_(document_.append_child("svg")) {
  root_.append_attribute("xmlns") = "http://www.w3.org/2000/svg";
  root_.append_attribute("width") = width;
  root_.append_attribute("font-size") = 13;
  root_.append_attribute("font-family") = "sans-serif";
  add("rect", {{"width", width}}).append_attribute("fill") = "white";
}

pugi::xml_node drawing::add(const char* element, std::initializer_list<std::pair<const char*, double>> numbers) {
  pugi::xml_node node = root_.append_child(element);
  for (const auto& [name, value] : numbers) node.append_attribute(name) = fmt::format("{:.1f}", value).c_str();
  return node;
}

pugi::xml_node drawing::label(double x, double y, std::string text) {
  // Names need not be UTF-8, and XML has no way to write most control characters.
  using nlohmann::json;
  text = json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  pugi::xml_node node = add("text", {{"x", x}, {"y", y}});
  node.text() = text.c_str();
  return node;
}

std::string drawing::finish(double height) {
  for (pugi::xml_node node : {root_, root_.first_child()}) node.append_attribute("height") = height;
  std::ostringstream text;
  document_.save(text, " ");
  return text.str();
}

}  // namespace plot
