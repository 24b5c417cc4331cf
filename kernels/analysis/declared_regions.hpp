#pragma once

#include "analysis/strided_set.hpp"
#include "ir/foreign.hpp"

namespace yoke::ir {

/// Exactly the bytes of a foreign kernel's array that its split gives the slabs from `from` up to `to`.
region declared_region(const detail::memory& array, const foreign_values::split& parts, std::int64_t from,
                       std::int64_t to, bool with_halo);

}  // namespace yoke::ir
