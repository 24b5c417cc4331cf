#pragma once

#include <cstdint>
#include <span>

namespace yoke::ir {

/// Fills `words` from the address `first` on, as far as that can be read, and returns how many those are. The system
/// reads them, since `first` may be any number that looked like an address.
std::size_t read_into(std::span<std::int64_t> words, std::int64_t first);

}  // namespace yoke::ir
