#pragma once

#include <bit>
#include <cstring>
#include <yoke/operators.hpp>
#include <yoke/parallel_for.hpp>

namespace yoke {
namespace detail {

enum class fold_kind : std::uint8_t { sum, mean, min, max, argmin, argmax, custom };

template <fold_kind Kind>
struct builtin_fold {};

/// `yoke::min` and `yoke::max` are also functions of two values. Passed as an operator, each is its overload of this
/// type.
using extreme_fold = fold_kind (*)(builtin_fold<fold_kind::custom>);

/// A user's lambda of traced values. `trace` records its parameters and its body, and returns its result.
struct traced_function {
  operand (*trace)(void* lambda) = nullptr;
  void* lambda = nullptr;
  closure captures{};
};

struct fold {
  fold_kind kind;
  scalar type;  ///< That values are converted to, and combined in.
  traced_function combine{};
  operand identity{};
};

struct folded {
  std::uint64_t bits;
  std::int64_t index;
};

folded reduce(const index_space& items, const fold& how, traced_function produce, const options& settings, site where);

template <class T>
T from_bits(std::uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// Inside a kernel: the value of `body` for its indices. It is copied while they exist, since it may be one of them.
template <unsigned Rank, class Body>
auto value_with_indices(Body& body) {
  auto copied = [&body](auto&... index) { return var(body(index...)); };
  return call_with_indices<Rank>(copied);
}

/// What integers are summed in: 64 bits, with a sign if their promoted type has one.
template <class V>
using summed = std::conditional_t<std::is_floating_point_v<V>, V,
                                  std::conditional_t<std::is_signed_v<promoted<V>>, std::int64_t, std::uint64_t>>;

}  // namespace detail

/// The sum. That of integers has 64 bits, and is unsigned only for u32 and u64. That of no values is 0.
inline constexpr detail::builtin_fold<detail::fold_kind::sum> sum;
/// The sum over the count: a float for floats, and otherwise a double.
inline constexpr detail::builtin_fold<detail::fold_kind::mean> mean;
/// The smallest or the largest value, with the lowest index that has it, as a yoke::extremum. NaNs count only if
/// there is nothing else.
inline constexpr detail::builtin_fold<detail::fold_kind::argmin> argmin;
inline constexpr detail::builtin_fold<detail::fold_kind::argmax> argmax;
/// The smallest or the largest value that is not NaN. Where there is none, the type's other end, which may be infinite.
constexpr detail::fold_kind min(detail::builtin_fold<detail::fold_kind::custom> /*as_operator*/) {
  return detail::fold_kind::min;
}
constexpr detail::fold_kind max(detail::builtin_fold<detail::fold_kind::custom> /*as_operator*/) {
  return detail::fold_kind::max;
}

/// An operator of your own: a lambda of two traced values, which is associative, and the plain value that it leaves
/// any other unchanged with. Its first operand is of earlier items than its second. It works in the common type of that
/// and the items' values.
template <detail::storable T, class Combine>
struct reduction {
  T identity;
  Combine combine;
};
template <class T, class Combine>
reduction(T, Combine) -> reduction<T, Combine>;

/// The result of argmin and argmax. In a range of several dimensions, `index` is the position in row-major order.
template <class T>
struct extremum {
  T value;
  std::int64_t index;
};

namespace detail {

/// Each calls `run(fold)` and gives its result the operator's type, for values of type V.
template <class V, class Run>
auto fold_with(builtin_fold<fold_kind::sum> /*op*/, const Run& run) {
  return from_bits<summed<V>>(run({fold_kind::sum, scalar_of<summed<V>>()}).bits);
}

template <class V, class Run>
auto fold_with(builtin_fold<fold_kind::mean> /*op*/, const Run& run) {
  using result = std::conditional_t<std::is_same_v<V, float>, float, double>;
  constexpr bool sums_exactly = std::is_integral_v<V> && sizeof(V) < sizeof(std::int64_t);
  return from_bits<result>(run({fold_kind::mean, sums_exactly ? scalar_of<summed<V>>() : scalar_of<result>()}).bits);
}

template <class V, fold_kind Kind, class Run>
extremum<V> fold_with(builtin_fold<Kind> /*op*/, const Run& run) {
  const folded best = run({Kind, scalar_of<V>()});
  return {from_bits<V>(best.bits), best.index};
}

template <class V, class Run>
V fold_with(extreme_fold op, const Run& run) {
  return from_bits<V>(run({op({}), scalar_of<V>()}).bits);
}

template <class V, class T, class Combine, class Run>
auto fold_with(reduction<T, Combine>& op, const Run& run) {
  using result = common<V, T>;
  const auto trace = [](void* combine) {
    const var<result> a(record_parameter(scalar_of<result>()));
    const var<result> b(record_parameter(scalar_of<result>()));
    return var((*static_cast<Combine*>(combine))(a, b)).handle();
  };
  return from_bits<result>(run({fold_kind::custom,
                                scalar_of<result>(),
                                {trace, &op.combine, closure_of(op.combine)},
                                operand_of(op.identity)})
                               .bits);
}

}  // namespace detail

/// Combines the values that the kernel `body` returns for the items of the range, and stores none of them. The order
/// depends on the number of items alone, so the result has the same bits on any devices and schedule.
///
/// Throws usage_error for the mean, argmin or argmax of an empty range.
template <index_range Range, class Operator = detail::extreme_fold, class Body>
[[nodiscard]] auto parallel_reduce(const Range& items, Operator op, Body&& body, const options& settings = {},
                                   detail::site where = detail::site::here()) {
  static_assert(detail::takes_traced_indices<Body, Range::rank>,
                "the body of yoke::parallel_reduce is a kernel that returns a value, with an index of type auto or "
                "yoke::i64 for each of the range's dimensions");
  auto call = [&body] { return detail::value_with_indices<Range::rank>(body); };
  const auto trace = [](void* lambda) { return (*static_cast<decltype(call)*>(lambda))().handle(); };
  return detail::fold_with<detail::value_t<decltype(call())>>(op, [&](const detail::fold& how) {
    return detail::reduce(items.space(), how, {trace, &call, detail::closure_of(body)}, settings, where);
  });
}

/// As above, for the indices from 0 up to `count`.
template <std::integral Count, class Operator = detail::extreme_fold, class Body>
[[nodiscard]] auto parallel_reduce(Count count, Operator op, Body&& body, const options& settings = {},
                                   detail::site where = detail::site::here()) {
  return parallel_reduce(range(0, count, where), std::move(op), std::forward<Body>(body), settings, where);
}

}  // namespace yoke
