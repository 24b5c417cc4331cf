#pragma once

// What every kind of array shares: how a trace knows it, and what its operator[] refers to.

#include <new>
#include <yoke/detail/compound.hpp>

namespace yoke::detail {

/// The argument of operator[]: any integer, traced or plain, with the line that it was written on.
struct subscript {
  template <integer I>
  subscript(const I& value, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : index(operand_of(value)), where{file, line} {}

  operand index;
  site where;
};

/// An array of T that a trace knows.
template <class T>
using handle_of = std::conditional_t<storable<T>, array_handle, const compound_array*>;

/// What operator[] refers to in an array of T.
template <class T>
using element_t = std::conditional_t<std::is_const_v<T>, const traced_t<T>, traced_t<T>>;

/// Room for one traced compound, valid until the trace ends.
void* reference_storage(std::size_t bytes);

/// The trace owns the result, so that `auto` copies the element and `auto&` refers to it.
template <class T>
element_t<T>& element(handle_of<T> array, const subscript& at) {
  if constexpr (storable<T>) {
    const operand place = record_element(array, at.index, at.where);
    return *new (reference_storage()) traced_t<T>(place);
  } else {
    part_source parts(array, at.index, at.where);
    return *new (reference_storage(sizeof(traced_t<T>))) traced_t<T>(kernel_type<plain_t<T>>::make(parts));
  }
}

/// Declares `count` numbers in the trace, as record_private_array does.
using array_maker = array_handle (*)(scalar type, std::int64_t count, site where);

const compound_array* declare_compounds(const layout& element, std::int64_t count, array_maker make, site where);

/// `count` elements that are not in the user's memory, in one array from `make` for each of T's fields.
template <class T>
handle_of<T> declare_array(std::int64_t count, array_maker make, site where) {
  if constexpr (storable<T>) {
    return make(scalar_of<T>(), count, where);
  } else {
    return declare_compounds(layout_of<T>, count, make, where);
  }
}

/// Compounds in the host's address space. The type of `elements` is ignored.
const compound_array* record_compounds(const layout& element, const memory& elements, site where);
operand record_array_size(const compound_array* array);

/// The kernel's next parameter is an array of compounds. That is an array for each field, and a scalar more than those.
const compound_array* record_compounds_parameter(const layout& element);
/// Fills in the arguments for such a parameter.
void bind_compounds(const layout& element, const memory& elements, memory* arrays, std::uint64_t* scalars);

/// A copy of constant compounds, with the numbers of each field together.
struct compound_table;
std::shared_ptr<const compound_table> make_compound_table(const layout& element, const void* values, std::size_t count);
const compound_array* record_compounds(const std::shared_ptr<const compound_table>& table);

/// Refuses at compile time, with the remedy, a type that no array of a kernel can hold.
template <class T>
constexpr bool require_element() {
  static_assert(element_type<T>,
                "kernels do not know this element type - list a struct's members with YOKE_STRUCT(type, members...), "
                "take one with .field(&type::member), or for std::complex #include <yoke/complex.hpp>");
  return true;
}

}  // namespace yoke::detail
