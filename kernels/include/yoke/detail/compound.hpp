#pragma once

// A *compound* is a type of several numbers that kernels handle as one: a struct, a vec, an array member, a complex
// number. Its *leaves* are those numbers, in the order of their declaration. Traces know only the leaves.
//
// `kernel_type` is the one place where a type is described. Code that must work for any type needs only the functions
// at the end of this file, which take numbers too.

#include <array>
#include <cstddef>
#include <span>
#include <yoke/detail/operands.hpp>
#include <yoke/var.hpp>

namespace yoke::detail {

struct layout;

/// A member of a plain type, `offset` bytes from its start.
struct part {
  std::size_t offset = 0;
  const layout* type = nullptr;
};

/// A plain type as a tree, for compiled code to walk. A number has no parts, and an array has one.
struct layout {
  std::size_t size = 0;
  scalar type = scalar::u8;  ///< Of a number.
  std::span<const part> parts{};
  std::size_t length = 0;  ///< Of an array.
  std::size_t leaves = 1;
  /// As `leaves`, with an array's elements counted once. An array of this type is one array of numbers for each.
  std::size_t fields = 1;
};

constexpr layout layout_of_parts(std::size_t size, std::span<const part> parts, std::size_t length = 0) {
  layout whole{size, scalar::u8, parts, length, 0, 0};
  for (const part& each : parts) {
    whole.leaves += each.type->leaves * (length == 0 ? 1 : length);
    whole.fields += each.type->fields;
  }
  return whole;
}

/// An array of compounds, or a compound's array member, as a trace knows it. The trace owns it.
struct compound_array;

/// Gives a traced value that is being made its parts, in order.
class part_source {
 public:
  /// New variables that start as `leaves`.
  explicit part_source(const operand* leaves) : leaves_(leaves) {}
  /// References to the parts of an element.
  part_source(const compound_array* array, operand index, site where);

  operand number(scalar type);
  const compound_array* array(const layout& type);

 private:
  const operand* leaves_ = nullptr;
  const compound_array* array_ = nullptr;
  operand index_;
  site where_;
  std::size_t field_ = 0;
};

/// Describes the plain type T, if kernels can hold one. A specialisation has:
///   traced               the counterpart of T in kernels
///   shape                T's layout
///   make(part_source&)   a `traced` of the next parts
///   list(value, next)    writes a `traced`'s leaves to `next`, and moves that on
template <class T>
struct kernel_type {};

template <storable T>
struct kernel_type<T> {
  using traced = var<canonical<T>>;
  static constexpr layout shape{sizeof(T), scalar_of<T>()};
  static traced make(part_source& parts) { return traced(parts.number(scalar_of<T>())); }
  static void list(const traced& value, operand*& next) { *next++ = value.handle(); }
};

template <class V>
struct plain_type {
  using type = V;
};
template <class T>
struct plain_type<var<T>> {
  using type = T;
};

/// The plain and the traced counterpart of a type that may be either.
template <class V>
using plain_t = typename plain_type<std::remove_cvref_t<V>>::type;
template <class V>
using traced_t = typename kernel_type<plain_t<V>>::traced;

template <class V>
concept is_plain = std::is_same_v<plain_t<V>, std::remove_cvref_t<V>>;
/// A number or a compound, plain or traced.
template <class V>
concept kernel_value = requires { typename traced_t<V>; };
/// A half is a compound, whose one leaf is its bits, and also a `value`, which is a float.
template <class V>
concept compound = kernel_value<V> && !storable<plain_t<V>>;
/// What an array can hold.
template <class T>
concept element_type = kernel_value<T> && is_plain<T>;

template <class V>
inline constexpr const layout& layout_of = kernel_type<plain_t<V>>::shape;
template <class V>
inline constexpr std::size_t leaf_count = kernel_type<plain_t<V>>::shape.leaves;

/// Between the bytes of a plain value and its leaves.
void read_leaves(const layout& type, const void* value, operand* leaves);
void write_leaves(const layout& type, void* value, const std::uint64_t* bits);

/// The leaves of a plain or a traced value. Each has its scalar type. A plain value's have their bits as `payload`. A
/// traced value's are its own variables or elements, and not copies: record_assignment to one changes the value.
template <kernel_value V>
std::array<operand, leaf_count<V>> leaves_of(const V& value) {
  std::array<operand, leaf_count<V>> leaves;
  operand* next = leaves.data();
  if constexpr (is_plain<V>) {
    read_leaves(layout_of<V>, &value, next);
  } else {
    kernel_type<plain_t<V>>::list(value, next);
  }
  return leaves;
}

/// A new traced V that starts as the first `leaf_count<V>` of `leaves`, each converted to its leaf's type.
template <kernel_value V>
traced_t<V> traced_from(std::span<const operand> leaves) {
  part_source parts(leaves.data());
  return kernel_type<plain_t<V>>::make(parts);
}

/// The plain V whose leaves have the first `leaf_count<V>` of `bits`, as to_bits gives them.
template <kernel_value V>
plain_t<V> plain_from(std::span<const std::uint64_t> bits) {
  std::array<std::byte, sizeof(plain_t<V>)> bytes{};
  write_leaves(layout_of<V>, bytes.data(), bits.data());
  return std::bit_cast<plain_t<V>>(bytes);
}

/// record_select for each pair of leaves, whose types agree. The results replace `a`.
void record_selects(const noted_operand& condition, std::span<operand> a, std::uint32_t length_after_a,
                    std::span<const operand> b, const choice_end& end);

}  // namespace yoke::detail

namespace yoke {

template <detail::compound T>
  requires(detail::is_plain<T> && !detail::value<T>)
var(const T&) -> var<T>;

}  // namespace yoke
