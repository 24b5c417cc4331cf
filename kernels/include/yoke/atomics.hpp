#pragma once

// Updates of an element that other items may be updating too. Each returns what the element held before.
//
// A launch that only accumulates into an array, with one of these but the exchanges, and ignores its result,
// still splits. None orders other accesses: what one item stores, another sees only after the launch.

#include <yoke/detail/operands.hpp>
#include <yoke/var.hpp>

namespace yoke {
namespace detail {

template <class T, class V>
var<T> update(op code, var<T>& element, const V& value, open_effect& effect, operand expected = {}) {
  static_assert(sizeof(T) >= 4, "atomics work on elements of 32 and 64 bits");
  return var<T>(effect.open(record_atomic(code, element.handle(), operand_of(value), expected)));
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

/// `element &= value`.
template <std::integral T, detail::integer V>
var<T> atomic_and(var<T>& element, const V& value, detail::open_effect&& effect = {}) {
  return detail::update(detail::op::atomic_and, element, value, effect);
}

/// `element |= value`.
template <std::integral T, detail::integer V>
var<T> atomic_or(var<T>& element, const V& value, detail::open_effect&& effect = {}) {
  return detail::update(detail::op::atomic_or, element, value, effect);
}

/// `element ^= value`.
template <std::integral T, detail::integer V>
var<T> atomic_xor(var<T>& element, const V& value, detail::open_effect&& effect = {}) {
  return detail::update(detail::op::atomic_xor, element, value, effect);
}

/// `element = value`.
template <class T, detail::value V>
var<T> atomic_exchange(var<T>& element, const V& value, detail::open_effect&& effect = {}) {
  return detail::update(detail::op::atomic_exchange, element, value, effect);
}

/// Stores `desired` if the element has the bits of `expected`, each converted to its type. So the result has those bits
/// just if it stored.
template <class T, detail::value E, detail::value V>
var<T> atomic_compare_exchange(var<T>& element, const E& expected, const V& desired,
                               detail::open_effect&& effect = {}) {
  return detail::update(detail::op::atomic_compare_exchange, element, desired, effect, detail::operand_of(expected));
}

}  // namespace yoke
