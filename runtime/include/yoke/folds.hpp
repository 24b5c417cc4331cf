#pragma once

// The operators of reductions and scans, and what each makes of values of a type.

#include <cstring>
#include <limits>
#include <yoke/detail/compound.hpp>
#include <yoke/maths.hpp>

namespace yoke {
namespace detail {

enum class fold_kind : std::uint8_t { sum, mean, min, max, argmin, argmax, custom };

template <fold_kind Kind>
struct builtin_fold {};

}  // namespace detail

/// The sum. That of integers has 64 bits, and is unsigned only for u32 and u64. That of no values is 0. A yoke::vec, or
/// anything else that has a `+`, keeps its type.
inline constexpr detail::builtin_fold<detail::fold_kind::sum> sum;
/// The sum over the count: a float for floats, and otherwise a double.
inline constexpr detail::builtin_fold<detail::fold_kind::mean> mean;
/// The smallest or the largest value, with the lowest index that has it, as a yoke::extremum. NaNs count only if
/// there is nothing else.
inline constexpr detail::builtin_fold<detail::fold_kind::argmin> argmin;
inline constexpr detail::builtin_fold<detail::fold_kind::argmax> argmax;

/// An operator of your own: a lambda of two traced values, which is associative, and the plain value that it leaves
/// any other unchanged with. Its first operand is of earlier items than its second. Numbers are combined in the common
/// type of the identity and the items' values, and structs in the identity's type.
template <detail::element_type T, class Combine>
struct reduction {
  T identity;       ///< Such as 0 for a sum.
  Combine combine;  ///< The lambda.
};
template <class T, class Combine>
reduction(T, Combine) -> reduction<T, Combine>;

/// The result of argmin and argmax. In a range of several dimensions, `index` is the position in row-major order.
template <class T>
struct extremum {
  T value;             ///< The smallest or the largest.
  std::int64_t index;  ///< The first item that has it.
};

namespace detail {

/// A user's lambda of traced values. `trace` records its parameters and its body, and gives its result's leaves.
struct traced_function {
  void (*trace)(void* lambda, operand* leaves) = nullptr;
  void* lambda = nullptr;
  closure captures{};
  std::size_t leaves = 1;
};

/// An operator, for compiled code.
struct fold {
  fold_kind kind;
  scalar type = scalar::u8;  ///< That the values of a built-in one are converted to, and combined in.
  traced_function combine{};
  std::span<const operand> identity{};  ///< The leaves of a custom one's.
};

/// One leaf of a reduction's result.
struct folded {
  std::uint64_t bits = 0;
  std::int64_t index = 0;
};

/// Throws usage_error if a team's own operator shows that it is none. One that uses the kernel's values is not tried.
void examine_in_kernel(const fold& how, site where);

template <class T>
T from_bits(std::uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <class V>
void give_leaves(const V& value, operand*& next) {
  for (const operand& leaf : leaves_of(value)) *next++ = leaf;
}

/// The plain type in which a plain or traced V is computed with. That of a half is float.
template <class V>
struct computed : plain_type<V> {};
template <value V>
struct computed<V> : value_traits<V> {};
template <class V>
using computed_t = typename computed<std::remove_cvref_t<V>>::type;

/// What integers are summed in: 64 bits, with a sign if their promoted type has one.
template <class V>
using summed = std::conditional_t<std::is_floating_point_v<V>, V,
                                  std::conditional_t<std::is_signed_v<promoted<V>>, std::int64_t, std::uint64_t>>;

/// An operator for values of the plain type V, which a scan's `KeepsType`. Each has:
///   type, result    what the values are combined in, and what parallel_reduce returns
///   describe()      the fold, which refers to this object
///   result_of(...)  the result from its leaves
/// All but the mean, argmin and argmax also have `identity()` and `combine(a, b)`, for use inside a kernel.
template <class Operator, class V, bool KeepsType = false>
struct folder {
  static_assert(
      never<Operator>,
      "the operator is yoke::sum or a yoke::reduction{identity, lambda}, or for numbers yoke::min, yoke::max, "
      "yoke::mean, yoke::argmin or yoke::argmax");
};

template <fold_kind Kind, class Type, class Result = Type>
struct builtin_folder {
  using type = Type;
  using result = Result;
  static constexpr bool is_builtin = true;

  template <class Operator>
  explicit builtin_folder(Operator& /*op*/) {}

  static fold describe() { return {Kind, scalar_of<Type>()}; }
  static result result_of(const folded* leaves) {
    if constexpr (storable<result>) {
      return from_bits<result>(leaves->bits);
    } else {
      return {from_bits<Type>(leaves->bits), leaves->index};
    }
  }

  static Type identity()
    requires(Kind == fold_kind::sum || Kind == fold_kind::min || Kind == fold_kind::max)
  {
    using limits = std::numeric_limits<Type>;
    if constexpr (Kind == fold_kind::sum) {
      return {};
    } else if constexpr (limits::has_infinity) {
      return Kind == fold_kind::min ? limits::infinity() : -limits::infinity();
    } else {
      return Kind == fold_kind::min ? limits::max() : limits::lowest();
    }
  }
  static var<Type> combine(const var<Type>& a, const var<Type>& b) {
    return detail::apply<Type>(Kind == fold_kind::sum ? op::add : Kind == fold_kind::min ? op::min : op::max, a, b);
  }
};

template <class Type, class Combine>
class custom_folder {
 public:
  using type = Type;
  using result = Type;
  static constexpr bool is_builtin = false;

  custom_folder(const Type& start, Combine& operation)
      : identity_(start), leaves_(leaves_of(start)), combine_(&operation) {}

  [[nodiscard]] fold describe() const {
    // Each operator's function is its own, by which the compiled code tells operators apart.
    const auto trace = [](void* self, operand* leaves) {
      const auto& own = *static_cast<const custom_folder*>(self);
      // A function's parameters come before all else in its trace.
      const auto a = own.parameter();
      const auto b = own.parameter();
      const traced_t<Type> earlier = traced_from<Type>(a);
      give_leaves(own.combine(earlier, traced_from<Type>(b)), leaves);
    };
    return {.kind = fold_kind::custom,
            .combine = {trace, const_cast<custom_folder*>(this), closure_of(*combine_), leaf_count<Type>},
            .identity = leaves_};
  }

  static result result_of(const folded* leaves) {
    std::array<std::uint64_t, leaf_count<Type>> bits{};
    for (std::uint64_t& leaf : bits) leaf = leaves++->bits;
    return plain_from<Type>(bits);
  }

  [[nodiscard]] const Type& identity() const { return identity_; }
  [[nodiscard]] traced_t<Type> combine(const traced_t<Type>& a, const traced_t<Type>& b) const {
    return traced_t<Type>((*combine_)(a, b));
  }

 private:
  [[nodiscard]] std::array<operand, leaf_count<Type>> parameter() const {
    std::array<operand, leaf_count<Type>> leaves = leaves_;
    for (operand& leaf : leaves) leaf = record_parameter(leaf.type);
    return leaves;
  }

  Type identity_;
  std::array<operand, leaf_count<Type>> leaves_;
  Combine* combine_;
};

template <storable V, bool KeepsType>
struct folder<builtin_fold<fold_kind::sum>, V, KeepsType>
    : builtin_folder<fold_kind::sum, std::conditional_t<KeepsType, V, summed<V>>> {
  static_assert(!KeepsType || !std::is_same_v<V, bool>,
                "a scan keeps its type, so booleans cannot be summed - use int");
  using folder::builtin_folder::builtin_folder;
};

inline constexpr auto add_compounds = [](const auto& a, const auto& b) {
  static_assert(requires { a + b; }, "yoke::sum needs values that have a + - for a struct, write a yoke::reduction");
  return a + b;
};

template <compound V, bool KeepsType>
struct folder<builtin_fold<fold_kind::sum>, V, KeepsType> : custom_folder<V, decltype(add_compounds)> {
  explicit folder(builtin_fold<fold_kind::sum> /*op*/) : folder::custom_folder(V{}, add_compounds) {}
};

template <class V>
using mean_of = std::conditional_t<std::is_same_v<V, float>, float, double>;

template <storable V>
struct folder<builtin_fold<fold_kind::mean>, V>
    : builtin_folder<fold_kind::mean, std::conditional_t<std::is_integral_v<V> && sizeof(V) < 8, summed<V>, mean_of<V>>,
                     mean_of<V>> {
  using folder::builtin_folder::builtin_folder;
};

template <fold_kind Kind, storable V>
  requires(Kind == fold_kind::argmin || Kind == fold_kind::argmax)
struct folder<builtin_fold<Kind>, V> : builtin_folder<Kind, V, extremum<V>> {
  using folder::builtin_folder::builtin_folder;
};

template <storable V, bool KeepsType>
struct folder<extremes::least, V, KeepsType> : builtin_folder<fold_kind::min, V> {
  using folder::builtin_folder::builtin_folder;
};

template <storable V, bool KeepsType>
struct folder<extremes::greatest, V, KeepsType> : builtin_folder<fold_kind::max, V> {
  using folder::builtin_folder::builtin_folder;
};

template <class T, class V, bool KeepsType>
struct combined_type {
  using type = std::conditional_t<KeepsType, V, T>;
};
template <value T, storable V>
struct combined_type<T, V, false> {
  using type = common<V, T>;
};

template <class T, class Combine, class V, bool KeepsType>
struct folder<reduction<T, Combine>, V, KeepsType>
    : custom_folder<typename combined_type<T, V, KeepsType>::type, Combine> {
  explicit folder(reduction<T, Combine>& op)
      : folder::custom_folder(static_cast<typename folder::type>(op.identity), op.combine) {}
};

}  // namespace detail
}  // namespace yoke
