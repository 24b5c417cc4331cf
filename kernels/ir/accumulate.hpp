#pragma once

// Atomic updates outside generated code, and the copies that threads and devices keep of an accumulator.

#include <optional>

#include "ir/function.hpp"

namespace yoke::ir {

/// Atomically sets an element of 4 or 8 bytes to `effect(element, value)`, and returns what it held.
std::uint64_t update(void* element, op effect, scalar type, std::uint64_t value);

/// Atomically stores `value`, unless the element's bits differ from `expected`, and returns what it held.
std::uint64_t exchange(void* element, scalar type, std::uint64_t value, std::optional<std::uint64_t> expected);

/// Sets each element to the identity of `effect`.
void clear_accumulator(const detail::memory& copy, op effect);

/// Merges a copy into as many elements from `original` on, with the same stride. Others may do so meanwhile.
void merge_accumulator(const detail::memory& copy, op effect, void* original);

}  // namespace yoke::ir
