#pragma once

// Updates of an element that other items may be updating too. Each returns what the element held before.
//
// A launch that only accumulates into an array, with one of these and ignoring its result, still splits.

#include <yoke/detail/operands.hpp>
#include <yoke/var.hpp>

namespace yoke {
namespace detail {

template <class T, class V>
var<T> update(op code, var<T>& element, const V& value, open_effect& effect) {
  static_assert(sizeof(T) >= 4, "atomics work on elements of 32 and 64 bits");
  return var<T>(effect.open(record_atomic(code, element.handle(), operand_of(value))));
}

}  // namespace detail

/// Adds `value`, converted to the element's type. A floating-point sum's last bits depend on the order of the items.
template <class T, detail::value V>
var<T> atomic_add(var<T>& element, const V& value, detail::open_effect&& effect = {}) {
  return detail::update(detail::op::atomic_add, element, value, effect);
}

/// `element = min(element, value)`, so a value that is NaN changes nothing.
template <class T, detail::value V>
var<T> atomic_min(var<T>& element, const V& value, detail::open_effect&& effect = {}) {
  return detail::update(detail::op::atomic_min, element, value, effect);
}

/// `element = max(element, value)`, so a value that is NaN changes nothing.
template <class T, detail::value V>
var<T> atomic_max(var<T>& element, const V& value, detail::open_effect&& effect = {}) {
  return detail::update(detail::op::atomic_max, element, value, effect);
}

}  // namespace yoke
