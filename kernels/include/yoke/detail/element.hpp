#pragma once

#include <new>
#include <yoke/var.hpp>

namespace yoke::detail {

/// The argument of operator[]: any integer, traced or plain, with the line that it was written on.
struct subscript {
  template <integer I>
  subscript(const I& value, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : index(operand_of(value)), where{file, line} {}

  operand index;
  site where;
};

/// What operator[] refers to in an array of T.
template <class T>
using element_t = std::conditional_t<std::is_const_v<T>, const var<canonical<T>>, var<canonical<T>>>;

/// The trace owns the result, so that `auto` copies the element and `auto&` refers to it.
template <class T>
element_t<T>& element(array_handle array, const subscript& at) {
  const operand place = record_element(array, at.index, at.where);
  return *new (reference_storage()) var<canonical<T>>(place);
}

}  // namespace yoke::detail
