#pragma once

// The traced counterpart of a C array or a std::array, as a struct's member or as an element.

#include <initializer_list>
#include <yoke/detail/element.hpp>

namespace yoke {
namespace detail {

/// A zeroed private array of that type.
const compound_array* declare_array_member(const layout& type);
void copy_elements(const compound_array* to, const compound_array* from);
/// As kernel_type::list.
void list_leaves(const compound_array* array, operand*& next);

template <class T, std::size_t N>
struct array_type {
  static_assert(N > 0, "an array that kernels hold needs at least one element");

  using traced = var<std::array<std::remove_cv_t<T>, N>>;
  static constexpr part each{0, &kernel_type<std::remove_cv_t<T>>::shape};
  static constexpr layout shape = layout_of_parts(N * sizeof(T), {&each, 1}, N);
  static traced make(part_source& parts) { return traced(parts.array(shape)); }
  static void list(const traced& value, operand*& next) { list_leaves(value.elements(), next); }
};

template <element_type T, std::size_t N>
struct kernel_type<std::array<T, N>> : array_type<T, N> {};
template <element_type T, std::size_t N>
struct kernel_type<T[N]> : array_type<T, N> {};  // NOLINT(modernize-avoid-c-arrays): the user's.

/// For a range-based `for`, which unrolls.
template <class Array>
struct member_iterator {
  Array* array;
  std::size_t position;

  auto& operator*() const { return (*array)[position]; }
  void operator++() { ++position; }
  bool operator==(const member_iterator&) const = default;
};

}  // namespace detail

/// N elements that plain or traced values may index. Those of a local variable count as a yoke::array.
template <detail::element_type T, std::size_t N>
class var<std::array<T, N>> {  // NOLINT(bugprone-exception-escape): its moves are not noexcept.
 public:
  using value_type = T;

  /// Elements that start as `T{}`, or copies of those of another array.
  var() : var(std::array<T, N>{}) {}
  var(const var& other) : var(detail::declare_array_member(detail::layout_of<var>)) { *this = other; }
  var(const std::array<T, N>& values) : var(detail::traced_from<var>(detail::leaves_of(values)).elements()) {}
  /// The first elements, in order.
  var(std::initializer_list<detail::traced_t<T>> values, detail::site where = detail::site::here()) : var() {
    if (values.size() > N) detail::refuse(where, "the array has more initial values than elements.\nEnlarge it.");
    std::size_t k = 0;
    for (const auto& value : values) (*this)[k++] = value;
  }
  /// Internal.
  template <std::same_as<const detail::compound_array*> Handle>
  explicit var(Handle elements) : elements_(elements) {}
  ~var() = default;

  /// Assigns every element.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the kernel assigns the values to themselves.
  var& operator=(const var& other) {
    detail::copy_elements(elements_, other.elements_);
    return *this;
  }

  /// The element, to read or assign.
  auto& operator[](const detail::subscript& at) { return element(at); }
  const auto& operator[](const detail::subscript& at) const { return element(at); }
  /// The number of elements.
  [[nodiscard]] static constexpr std::size_t size() { return N; }

  /// For a range-based `for`, which unrolls.
  [[nodiscard]] detail::member_iterator<var> begin() { return {this, 0}; }
  [[nodiscard]] detail::member_iterator<var> end() { return {this, N}; }
  [[nodiscard]] detail::member_iterator<const var> begin() const { return {this, 0}; }
  [[nodiscard]] detail::member_iterator<const var> end() const { return {this, N}; }

  /// Internal.
  [[nodiscard]] const detail::compound_array* elements() const { return elements_; }

 private:
  [[nodiscard]] auto& element(const detail::subscript& at) const {
    detail::part_source parts(elements_, at.index, at.where);
    using traced = detail::traced_t<T>;
    return *new (detail::reference_storage(sizeof(traced))) traced(detail::kernel_type<T>::make(parts));
  }

  const detail::compound_array* elements_;
};

}  // namespace yoke
