#pragma once

// Results that are not intervals of one rank's own. All of this is on the host's memory.

#include <string>

#include "analysis/interval_set.hpp"

namespace yoke::runtime::ranks {

/// Those bytes, one interval after another.
std::string copy_of(const ir::interval_set& part);

/// Which bytes of `part` differ from the copy `before`, or are in `overwritten`, and what they now are.
std::string changes_in(const ir::interval_set& part, std::string_view before, const ir::region& overwritten);
void apply_changes(const ir::interval_set& part, std::string_view changes);

/// Makes an accumulator the merger of every rank's copy of its bytes, in order, so that all get the same bits.
void merge_copies(const detail::memory& accumulator, ir::op effect, std::span<std::string> copies);

}  // namespace yoke::runtime::ranks
