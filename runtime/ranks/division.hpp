#pragma once

// What each rank's share of a launch touches, and so how the results come together.

#include "programs/kernel_state.hpp"
#include "ranks/holdings.hpp"
#include "split.hpp"

namespace yoke::runtime::ranks {

struct alias_division {
  enum class results : std::uint8_t {
    none,
    /// Each rank has intervals of its own. A buffer's stay where they are, and a view's go to every rank.
    apart,
    /// Ranks write among each other's elements, or among bytes that are no elements. Each tells all what it changed.
    mingled,
    /// Each rank's copy is merged into every other's.
    accumulated,
  };

  results come = results::none;
  by_rank needed;
  by_rank written;
  ir::interval_set written_by_any;
  /// What this rank is certain to write, even if the value stays the same.
  ir::region own_overwritten;
};

struct division {
  /// If the shares cannot run apart, rank 0 gets all items.
  division(const variant& code, const launch& call, std::vector<scheduler::interval> wanted, int own_rank);

  std::vector<scheduler::interval> shares;
  std::vector<alias_division> aliases;
  std::string why_not_divided;
};

/// Whether all bytes between the alias set's elements are elements too. Others may be pointers, which must not travel.
bool is_dense(const variant& code, const launch& call, std::size_t alias);

/// The items that shares are best made of: planes, rows, or a few vectors.
std::int64_t unit_for(const ir::box& range, int ranks);

}  // namespace yoke::runtime::ranks
