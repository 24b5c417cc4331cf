#pragma once

#include "function_ref.hpp"
#include "ir/launch.hpp"

namespace yoke::ir {

/// Follows the interpreter through an item. It sees the functions of the maths library as single operations.
struct onlooker {
  /// The value of a pure operation.
  support::function_ref<std::uint64_t(const instruction&, std::span<const std::uint64_t> results)> compute;
  /// An access is about to touch that place.
  support::function_ref<void(id, void*)> touches;
  /// An instruction has run. The item stops unless this is true.
  support::function_ref<bool(id, std::span<const std::uint64_t> results)> goes_on_after;
};

void interpret(const function& kernel, const bindings& bound, const point& item, const origin& source,
               const onlooker& watching);

}  // namespace yoke::ir
