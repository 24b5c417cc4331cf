#pragma once

// Weka's format: @relation, an @attribute for each column, @data, and the rows.

#include "tabular/sheet.hpp"

namespace tabular {

bool is_arff(std::string_view text);

/// `text` is the sheet's, without a byte order mark.
void read_arff(sheet& into, std::string_view text);

}  // namespace tabular
