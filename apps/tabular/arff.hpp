#pragma once

// Weka's format: @relation, an @attribute for each column, @data, and the rows. KEEL's adds @inputs and
// @outputs.

#include "tabular/sheet.hpp"

namespace tabular {

inline constexpr std::size_t most_sparse_cells = std::size_t{1} << 30;

bool is_arff(std::string_view text);

/// `text` is the sheet's, without a byte order mark.
void read_arff(sheet& into, std::string_view text);

/// Whether a row of ARFF lists only the values that are not 0, as `{0 1.5, 7 yes}` does.
bool is_sparse(const record& row);
/// Gives such a row a field for each column. Throws if it is malformed.
void expand_sparse(const sheet& in, const record& row, std::vector<field>& fields);

}  // namespace tabular
