#pragma once

// The parts of an .xlsx file that are read before its sheets.

#include <map>

#include "calc/texts.hpp"
#include "calc/workbooks/archive.hpp"

namespace calc {

struct relationship {
  std::string type;  ///< Its last word.
  std::string part;
};

/// By their ids. The package's own are those of the part "".
std::map<std::string, relationship> relationships_of(const archive& parts, const std::filesystem::path& part);
std::optional<std::string> part_of_type(const std::map<std::string, relationship>& all, std::string_view type);

struct workbook_index {
  struct name {
    std::string text;
    std::int64_t sheet;  ///< Negative for the whole book.
    std::string meaning{};
  };

  struct tab {
    std::string name;
    std::string id;
    bool is_hidden;
  };

  std::vector<tab> sheets;
  std::vector<name> names;
  bool counts_from_1904 = false;
  bool rounds_as_shown = false;
  bool has_stale_results = false;
};

workbook_index read_index(const archive& parts, const std::string& part);
/// By the part with the file's extended properties.
bool is_saved_by_calc(const archive& parts, const std::string& part);
std::vector<cell> read_shared_strings(const archive& parts, const std::string& part, text_pool& into);
/// The code of each cell style's format, by the style's number.
std::vector<std::string> read_xlsx_styles(const archive& parts, const std::string& part);

/// Characters that XML cannot hold are written as _x000D_.
std::string unescaped(std::string_view text);

}  // namespace calc
