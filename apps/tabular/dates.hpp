#pragma once

#include "tabular/values.hpp"

namespace tabular {

/// A date, a time of day, or both. A time with an offset, such as `+02:00`, becomes UTC. As in a spreadsheet, a year of
/// two digits lies between 1930 and 2029.
std::optional<value> parse_moment(std::string_view text, date_order order);

/// Whether it begins with the first three letters of a month or a weekday.
bool begins_as_a_date_may(std::string_view text);

/// Whether it is a whole number from 1900 to 2099.
bool may_be_year(std::string_view text);

}  // namespace tabular
