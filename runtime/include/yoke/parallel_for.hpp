#pragma once

#include <concepts>
#include <utility>
#include <yoke/detail/launch.hpp>
#include <yoke/kernel.hpp>

namespace yoke {
namespace detail {

template <class T>
inline constexpr bool is_kernel_call = false;
template <unsigned Rank, std::size_t Arguments>
inline constexpr bool is_kernel_call<kernel_call<Rank, Arguments>> = true;

template <class T>
concept is_opencl_call = requires { typename std::remove_cvref_t<T>::written_in_opencl_c; };

/// `First` are the parameters before the indices.
template <class Body, class Index, unsigned Rank, class... First>
concept takes_indices = (Rank == 1 && std::invocable<Body&, First..., Index>) ||
                        (Rank == 2 && std::invocable<Body&, First..., Index, Index>) ||
                        (Rank == 3 && std::invocable<Body&, First..., Index, Index, Index>);

/// Stands for an index only where that is a std::size_t. In braces, it makes no generic lambda compile its body.
struct only_a_size {
  operator std::size_t() const;
};

/// Whether the body is a kernel. A traced value would seem to convert to a plain body's std::size_t: see var.
template <class Body, unsigned Rank>
concept takes_traced_indices =
    !requires(Body& body, only_a_size i) { body({i}); } && !requires(Body& body, only_a_size i) { body({i}, {i}); } &&
    !requires(Body& body, only_a_size i) { body({i}, {i}, {i}); } && takes_indices<Body, i64&, Rank>;

/// Calls `body` with the last Rank of three indices.
template <unsigned Rank, class Body, class Index>
void call_with(Body& body, Index& plane, Index& row, Index& col) {
  if constexpr (Rank == 1) {
    body(col);
  } else if constexpr (Rank == 2) {
    body(row, col);
  } else {
    body(plane, row, col);
  }
}

/// Inside a kernel: calls `body` with Rank indices, which `next()` records in turn.
template <unsigned Rank, class Body, class Next>
decltype(auto) call_with_traced(Body& body, const Next& next) {
  const auto index = [&next](bool used) { return i64(used ? next() : operand{}); };
  i64 plane = index(Rank >= 3);
  i64 row = index(Rank >= 2);
  i64 col = index(true);
  if constexpr (Rank == 1) {
    return body(col);
  } else if constexpr (Rank == 2) {
    return body(row, col);
  } else {
    return body(plane, row, col);
  }
}

inline operand record_index() { return record_parameter(scalar::i64); }

/// Inside a kernel: calls `body` with its indices.
template <unsigned Rank, class Body>
decltype(auto) call_with_indices(Body& body) {
  return call_with_traced<Rank>(body, record_index);
}

/// A function of no arguments that traces `body`, to which it refers.
template <unsigned Rank, class Body>
auto tracer_of(Body& body) {
  static_assert(std::is_void_v<decltype(call_with_indices<Rank>(body))>,
                "the kernel of yoke::parallel_for must not return a value - store it in a view or a buffer, or combine "
                "the values with yoke::parallel_reduce");
  return [&body] { call_with_indices<Rank>(body); };
}

/// Whether an asynchronous launch takes a Body for its own, because its kernel may view what the Body holds. It takes a
/// temporary, and a copy of a named lambda that cannot change its captures. Other objects may be viewed from outside
/// too, so a copy would not be the same data.
template <class Body, unsigned Rank, class... First>
constexpr bool is_kept_by_launch() {
  using object = std::remove_cvref_t<Body>;
  if constexpr (!std::is_class_v<object> || (std::is_lvalue_reference_v<Body> && std::is_copy_assignable_v<object>)) {
    return false;
  } else if constexpr (std::is_lvalue_reference_v<Body>) {
    return std::is_copy_constructible_v<object> && takes_indices<const object, i64&, Rank, First...>;
  } else {
    return std::is_constructible_v<object, Body>;
  }
}

template <unsigned Rank, class Body>
void run_plain(void* lambda, const index_space& space) {
  Body& body = *static_cast<Body*>(lambda);
  const index_space items = space;
  for (std::int64_t plane = items.first[0]; plane < items.last[0]; ++plane) {
    for (std::int64_t row = items.first[1]; row < items.last[1]; ++row) {
      for (std::int64_t col = items.first[2]; col < items.last[2]; ++col) {
        call_with<Rank>(body, std::as_const(plane), std::as_const(row), std::as_const(col));
      }
    }
  }
}

}  // namespace detail

/// Runs a yoke::kernel for every item of the range, and returns when the results are in place.
template <index_range Range, unsigned Rank, std::size_t Arguments>
report parallel_for(const Range& items, const kernel_call<Rank, Arguments>& call, const options& settings = {},
                    detail::site where = detail::site::here()) {
  static_assert(
      Rank == Range::rank,
      "the yoke::kernel needs one index for each of the range's dimensions, and one argument for each other parameter");
  return detail::launch_kernel(items.space(), *call.traced, {call.scalars.data(), call.scalar_count},
                               {call.arrays.data(), call.array_count}, settings, where);
}

/// Runs `body` for every item of the range, in no order, and returns when the results are in place.
///
/// A body that takes its indices as `auto` or `yoke::i64` is a kernel: it is called to trace it, and what it
/// recorded runs on the chosen devices. A body that takes plain integers is ordinary C++, called for each item on the
/// host's threads; it may launch again, and an exception from it reaches the caller.
template <index_range Range, class Body>
  requires(!detail::is_kernel_call<std::remove_cvref_t<Body>>)
report parallel_for(const Range& items, Body&& body, const options& settings = {},
                    detail::site where = detail::site::here()) {
  // A wrapper gives functions and constant objects an address that fits a void*.
  if constexpr (detail::is_opencl_call<Body>) {
    return detail::launch_foreign(items.space(), body.template bound<Range::rank>(), settings, where);
  } else if constexpr (detail::takes_traced_indices<Body, Range::rank>) {
    auto call = detail::tracer_of<Range::rank>(body);
    return detail::launch_lambda(items.space(), detail::body_of(call, body), settings, where);
  } else {
    static_assert(
        detail::takes_indices<Body, const std::int64_t&, Range::rank>,
        "the body of yoke::parallel_for takes one index for each of the range's dimensions: auto or yoke::i64 "
        "for a kernel, or std::int64_t for plain C++. A yoke::kernel is passed as kernel(arguments...)");
    // The body's own choice of integer type is no cause for a warning here.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
    auto call = [&body](auto... index) { body(index...); };
#pragma GCC diagnostic pop
    return detail::launch_plain(items.space(), &detail::run_plain<Range::rank, decltype(call)>, &call, settings, where);
  }
}

/// As above, for the indices from 0 up to `count`.
template <std::integral Count, class Body>
report parallel_for(Count count, Body&& body, const options& settings = {}, detail::site where = detail::site::here()) {
  return parallel_for(range(0, count, where), std::forward<Body>(body), settings, where);
}

/// The OpenCL C that a GPU would be given for a launch, for people to read. Nothing runs, and no driver is needed.
template <index_range Range, class Body>
  requires detail::takes_traced_indices<Body, Range::rank>
[[nodiscard]] std::string opencl_c(const Range& items, Body&& body, detail::site where = detail::site::here()) {
  auto call = detail::tracer_of<Range::rank>(body);
  return detail::print_lambda(items.space(), detail::body_of(call, body), where);
}

/// Runs one item of a launch in the interpreter, and returns a line for each of its accesses, operations and
/// decisions, with their values. It ends with the item's fault, if it has one. No array is changed.
template <detail::range_or_count Range, class Body>
[[nodiscard]] std::string inspect_item(const Range& items, const item_indices& item, Body&& body,
                                       detail::site where = detail::site::here()) {
  const auto all = detail::as_range(items, where);
  auto call = detail::tracer_of<decltype(all)::rank>(body);
  return detail::inspect_lambda(all.space(), item, detail::body_of(call, body), where);
}

/// As parallel_for, but returns once the kernel is traced, so later changes to captured values do not matter. The
/// launch follows earlier ones that touch the same data, and keeps what the lambda captured by value. Other memory
/// that it views must stay, and be left alone, until the event is done.
template <index_range Range, class Body>
event parallel_for_async(const Range& items, Body&& body, const options& settings = {},
                         detail::site where = detail::site::here()) {
  if constexpr (detail::is_kernel_call<std::remove_cvref_t<Body>>) {
    static_assert(std::remove_cvref_t<Body>::rank == Range::rank,
                  "the yoke::kernel needs one index for each of the range's dimensions");
    return detail::start_kernel(items.space(), body.traced, {body.scalars.data(), body.scalar_count},
                                {body.arrays.data(), body.array_count}, settings, where);
  } else if constexpr (detail::is_opencl_call<Body>) {
    return detail::start_foreign(items.space(), body.template bound<Range::rank>(), settings, where);
  } else {
    static_assert(detail::takes_traced_indices<Body, Range::rank>,
                  "the body of yoke::parallel_for_async is a kernel, with an index of type auto or yoke::i64 for each "
                  "of the range's dimensions. Yoke cannot see what plain C++ touches, so run that with std::async");
    if constexpr (detail::is_kept_by_launch<Body, Range::rank>()) {
      const auto kept = std::make_shared<std::remove_cvref_t<Body>>(std::forward<Body>(body));
      auto call = detail::tracer_of<Range::rank>(*kept);
      return detail::start_lambda(items.space(), detail::body_of(call, *kept), kept, settings, where);
    } else {
      auto call = detail::tracer_of<Range::rank>(body);
      return detail::start_lambda(items.space(), detail::body_of(call, body), nullptr, settings, where);
    }
  }
}

/// As above, for the indices from 0 up to `count`.
template <std::integral Count, class Body>
event parallel_for_async(Count count, Body&& body, const options& settings = {},
                         detail::site where = detail::site::here()) {
  return parallel_for_async(range(0, count, where), std::forward<Body>(body), settings, where);
}

}  // namespace yoke
