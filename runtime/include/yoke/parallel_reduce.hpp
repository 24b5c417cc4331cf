#pragma once

#include <memory>
#include <tuple>
#include <yoke/folds.hpp>
#include <yoke/parallel_for.hpp>

namespace yoke {

/// An element that takes a reduction's result. See yoke::into.
template <class T>
struct destination {
  /// Internal.
  view<T> element;
};

/// Element `index` of a buffer or a view, for parallel_reduce to leave its result in.
template <class Elements, std::integral Index = int>
auto into(Elements&& elements, Index index = 0, detail::site where = detail::site::here()) {
  const auto all = view(std::forward<Elements>(elements));
  return destination<typename decltype(all)::element_type>{all.subview(static_cast<std::size_t>(index), 1, where)};
}

namespace detail {

struct reduce_call {
  std::span<const fold> folds;
  /// Gives the leaves of a value for each fold.
  traced_function produce;
  /// For a plain body: puts the values of those items into a slab, from `at` on. `produce` then takes a place in that.
  void (*fill)(void* slab, const index_space& items, std::int64_t at) = nullptr;
  void* slab = nullptr;
  /// Inside a kernel: stores the result.
  void (*store)(const void* target, std::span<const operand> leaves) = nullptr;
  const void* target = nullptr;
};

/// `results` has room for all the folds' leaves.
void reduce(const index_space& items, const reduce_call& call, std::span<folded> results, const options& settings,
            site where);
/// The number of values in a slab.
std::size_t slab_size(const index_space& items, site where);

template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<std::tuple<T...>> = true;

/// Copies of a tuple's members, or of one value, each as a `Kept` of its type.
template <template <class> class Kept, class V>
auto copies_of(const V& value) {
  if constexpr (is_tuple<V>) {
    return std::apply([](const auto&... each) { return std::tuple<Kept<computed_t<decltype(each)>>...>(each...); },
                      value);
  } else {
    static_assert(kernel_value<V>,
                  "the body of yoke::parallel_reduce returns a number, a yoke::vec or a struct with a "
                  "YOKE_STRUCT, or for several operators a std::tuple of those");
    return std::tuple<Kept<computed_t<V>>>(value);
  }
}

/// The values of a plain body for some of the items, where a kernel can read them.
template <unsigned Rank, class Body, class Values>
class plain_slab;

template <unsigned Rank, class Body, class... V>
class plain_slab<Rank, Body, std::tuple<V...>> {
 public:
  plain_slab(Body& body, std::size_t size) : body_(body), size_(size), arrays_(elements<V>(new V[size])...) {}

  static void fill(void* self, const index_space& items, std::int64_t at) {
    const plain_slab& slab = *static_cast<const plain_slab*>(self);
    auto places = std::apply([at](const auto&... array) { return std::tuple(array.get() + at...); }, slab.arrays_);
    auto keep = [&](auto... index) {
      std::apply([&](auto*&... place) { std::tie(*place++...) = slab.body_(index...); }, places);
    };
    run_plain<Rank, decltype(keep)>(&keep, items);
  }

  /// Inside a kernel.
  auto operator()(const i64& at) const {
    return std::apply([&](const auto&... array) { return std::tuple(view(array.get(), size_)[at]...); }, arrays_);
  }

 private:
  template <class T>
  using elements = std::unique_ptr<T[]>;  // NOLINT(modernize-avoid-c-arrays): they need not be cleared.

  Body& body_;
  std::size_t size_;
  std::tuple<elements<V>...> arrays_;
};

/// Folds the values that `produce` returns as a tuple, each with its operator, and returns a tuple of the results.
template <unsigned Rank, class Produce, class... Operators, std::size_t... K>
auto fold_each(const index_space& items, std::tuple<Operators...>& ops, std::index_sequence<K...> /*each*/,
               Produce& produce, reduce_call call, const options& settings, site where) {
  using values = decltype(call_with_indices<Rank>(produce));
  static_assert(std::tuple_size_v<values> == sizeof...(K),
                "the body of yoke::parallel_reduce must return one value for each operator");
  using folders = std::tuple<folder<Operators, plain_t<std::tuple_element_t<K, values>>>...>;
  static_assert(
      ((leaf_count<typename std::tuple_element_t<K, folders>::type> == leaf_count<std::tuple_element_t<K, values>>) &&
       ...),
      "the identity of a yoke::reduction must be of the kind of the values that it combines");
  const folders each(std::get<K>(ops)...);
  const std::array<fold, sizeof...(K)> folds{std::get<K>(each).describe()...};
  constexpr std::size_t leaves = (leaf_count<std::tuple_element_t<K, values>> + ...);
  call.folds = folds;
  call.produce.trace = [](void* lambda, operand* next) {
    const values made = call_with_indices<Rank>(*static_cast<Produce*>(lambda));
    (give_leaves(std::get<K>(made), next), ...);
  };
  call.produce.lambda = &produce;
  call.produce.leaves = leaves;
  std::array<folded, leaves> results;
  reduce(items, call, results, settings, where);
  const folded* next = results.data();
  return std::tuple<typename std::tuple_element_t<K, folders>::result...>{
      std::get<K>(each).result_of(std::exchange(next, next + leaf_count<std::tuple_element_t<K, values>>))...};
}

template <unsigned Rank, class Body, class... Operators>
auto fold_body(const index_space& items, std::tuple<Operators...> ops, Body& body, reduce_call call,
               const options& settings, site where) {
  const std::index_sequence_for<Operators...> each;
  if constexpr (takes_traced_indices<Body, Rank>) {
    // The values are copied while the indices exist, since they may be among them.
    auto produce = [&body](auto&... index) { return copies_of<traced_t>(body(index...)); };
    call.produce.captures = closure_of(body);
    return fold_each<Rank>(items, ops, each, produce, call, settings, where);
  } else {
    static_assert(takes_indices<Body, const std::int64_t&, Rank>,
                  "the body of yoke::parallel_reduce takes one index for each of the range's dimensions: auto or "
                  "yoke::i64 for a kernel, or std::int64_t for plain C++");
    // The body's own choice of integer type is no cause for a warning here.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
    auto plain = [&body](auto... index) { return copies_of<std::type_identity_t>(body(index...)); };
#pragma GCC diagnostic pop
    using values = decltype(std::apply(plain, std::array<std::int64_t, Rank>{}));
    plain_slab<Rank, decltype(plain), values> slab(plain, slab_size(items, where));
    call.fill = &slab.fill;
    call.slab = &slab;
    return fold_each<1>(items, ops, each, slab, call, settings, where);
  }
}

}  // namespace detail

/// Combines the values that `body` returns for the items of the range, or for a count of them from 0. The order depends
/// on their number alone, so the result has the same bits on any devices and schedule.
///
/// `op` is one of the operators of <yoke/folds.hpp>, yoke::min or yoke::max. With a std::tuple of operators, the body
/// returns a tuple of as many values, and so does this. As for parallel_for, the body is a kernel or plain C++.
///
/// Throws usage_error for the mean, argmin or argmax of an empty range.
template <detail::range_or_count Range, class Operator, class Body>
[[nodiscard]] auto parallel_reduce(const Range& items, Operator op, Body&& body, const options& settings = {},
                                   detail::site where = detail::site::here()) {
  const auto all = detail::as_range(items, where);
  constexpr unsigned rank = decltype(all)::rank;
  if constexpr (detail::is_tuple<Operator>) {
    return detail::fold_body<rank>(all.space(), std::move(op), body, {}, settings, where);
  } else {
    return std::get<0>(
        detail::fold_body<rank>(all.space(), std::tuple<Operator>(std::move(op)), body, {}, settings, where));
  }
}

/// As above, and the result is assigned to an element, for later kernels to read. That of a buffer stays on the device
/// that made it.
template <detail::range_or_count Range, class Operator, class Body, class T>
void parallel_reduce(const Range& items, Operator op, Body&& body, const destination<T>& result,
                     const options& settings = {}, detail::site where = detail::site::here()) {
  using combining = detail::folder<Operator, detail::computed_t<T>>;
  static_assert(
      requires(const combining& own) { own.identity(); },
      "yoke::into takes the result of yoke::sum, yoke::min, yoke::max or a yoke::reduction");
  const auto all = detail::as_range(items, where);
  detail::reduce_call call{.folds = {}, .produce = {}, .target = &result};
  call.store = [](const void* target, std::span<const detail::operand> leaves) {
    static_cast<const destination<T>*>(target)->element[0] = detail::traced_from<detail::computed_t<T>>(leaves);
  };
  using made =
      std::tuple_element_t<0, decltype(detail::fold_body<decltype(all)::rank>(
                                  all.space(), std::tuple<Operator>(std::move(op)), body, call, settings, where))>;
  static_assert(std::is_same_v<made, T> || (detail::value<made> && detail::value<T>),
                "the element of yoke::into must be of the type of the reduction's result, unless both are numbers");
  detail::fold_body<decltype(all)::rank>(all.space(), std::tuple<Operator>(std::move(op)), body, call, settings, where);
}

}  // namespace yoke
