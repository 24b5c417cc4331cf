#pragma once

// Words as fields of delimited text, which a spreadsheet must neither cut nor run.

#include <string>
#include <string_view>

namespace tabular {

/// Whether a spreadsheet would take a text for a formula, apart from any apostrophes before it. Those count too, so
/// that a reader can always take one guard away.
bool needs_guard(std::string_view text);

void append_quoted(std::string& to, std::string_view text);

/// In quotes if a spreadsheet might cut it.
std::string as_field(std::string_view word);
/// The same, with an apostrophe before a word that needs a guard and is no value.
std::string as_guarded_field(std::string_view word);

}  // namespace tabular
