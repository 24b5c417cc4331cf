#pragma once

// From an index on a path to the entries that say which elements it reaches.

#include <vector>

#include "analysis/accesses.hpp"
#include "analysis/symbolic_values.hpp"

namespace yoke::ir {

/// One entry for all the values of `index`. `is_inside` is left to the caller.
access access_at(id at, const affine& index, const path_facts& facts);

/// Takes accesses apart into as many cases as the kernel's use of their arrays calls for.
class piece_recorder {
 public:
  piece_recorder(const function& kernel, symbolic_values& values) : kernel_(kernel), values_(values) {}

  void record(id at, const affine& index, const path_facts& facts, detailed_accesses& found);

 private:
  struct alias_use {
    bool is_written = false;
    unsigned accesses = 0;
  };

  alias_use use_of(id at);

  const function& kernel_;
  symbolic_values& values_;
  std::vector<alias_use> uses_;  ///< Empty until an index has cases.
};

}  // namespace yoke::ir
