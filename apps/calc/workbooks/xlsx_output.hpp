#pragma once

// The parts of an .xlsx file that is being written.

#include <map>
#include <pugixml.hpp>

#include "calc/book.hpp"

namespace calc {

inline constexpr std::string_view xml_declaration = R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";
inline constexpr std::string_view xlsx_schemas = "http://schemas.openxmlformats.org";

/// As a text in the file: valid UTF-8, with what XML cannot hold written as _x000D_.
std::string for_xlsx(std::string_view text);
void append_xml(std::string& to, const pugi::xml_node& node);

/// A sheet's XML, made a row at a time as it is asked for. A cell's style has the number of its format.
class sheet_stream {
 public:
  sheet_stream(const book& from, std::size_t sheet);

  /// Returns how many bytes it wrote, which is 0 at the end.
  std::size_t read(char* to, std::size_t room);

 private:
  void append_widths();
  void append_row();
  format_id format_in(std::size_t column);
  /// Each completes a cell whose address is written.
  void append_text(std::string_view text);
  void append_value(double number, format_id id);

  const book& book_;
  std::size_t number_;
  const sheet& sheet_;
  std::vector<std::string> column_names_;
  std::vector<std::span<const format_run>> formats_ahead_;  ///< For each column, from the run of the last number on.
  std::string ready_;
  std::size_t taken_ = 0;
  std::int64_t row_ = 0;
  pugi::xml_document scratch_;
  pugi::xml_node text_ = scratch_.append_child("t");
};

}  // namespace calc
