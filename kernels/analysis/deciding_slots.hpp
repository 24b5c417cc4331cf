#pragma once

#include <vector>

#include "ir/function.hpp"

namespace yoke::ir {

/// Whose accesses count. `written` leaves out the alias sets that the kernel only reads.
enum class of_arrays : std::uint8_t { all, written };

/// The launch's values that find_accesses may depend on: the integers that reach an index or a condition. It follows
/// neither floating point nor memory, so a seed or a step's number is usually not among them.
std::vector<std::size_t> slots_deciding_accesses(const function& kernel, of_arrays which);

/// Whether a value from memory may reach an index or a condition. If none does, the kernel makes the same accesses and
/// ends, whatever its arrays hold.
bool is_steered_by_data(const function& kernel);

/// For each result and each variable, whether it may reach an index or a condition.
std::vector<bool> deciding_values(const function& kernel);

/// For each result and each variable, whether a value from memory may reach it, or decide whether it is assigned.
std::vector<bool> depends_on_data(const function& kernel);

}  // namespace yoke::ir
