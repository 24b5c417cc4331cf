#pragma once

// Which columns are used, and as what.

#include "tabular/dataset.hpp"

namespace tabular {

/// A column is numeric if most of its values are numbers. Those with no value at all are left out, with a notice.
schema find_schema(const source& file, const column_choice& choice, std::vector<std::string>& notices);

/// Of the columns in one of a choice's lists.
std::set<std::size_t> positions_of(const sheet& in, const std::vector<std::string>& given);

/// Gives the columns their positions in another file.
void place_columns(schema& columns, const sheet& in, bool needs_label);

}  // namespace tabular
