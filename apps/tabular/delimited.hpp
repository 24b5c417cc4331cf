#pragma once

#include "tabular/sheet.hpp"

namespace tabular {

/// Finds the separator, the title, the header and the decimal mark. `text` is the sheet's, without a byte order mark.
void read_delimited(sheet& into, std::string_view text, const hints& given);

}  // namespace tabular
