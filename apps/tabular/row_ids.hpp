#pragma once

#include "tabular/dataset.hpp"

namespace tabular {

/// Takes the features that only tell the rows apart out of the data, with a notice, unless their positions are `kept`.
/// In a table that is sorted by its label they would give that away. Throws a std::runtime_error for a column that may
/// as well be a row id as a quantity.
void leave_out_row_ids(const sheet& shape, const std::set<std::size_t>& kept, dataset& data);

}  // namespace tabular
