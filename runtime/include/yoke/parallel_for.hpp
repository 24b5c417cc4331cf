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

template <class Body, class Index, unsigned Rank>
concept takes_indices =
    (Rank == 1 && std::invocable<Body&, Index>) || (Rank == 2 && std::invocable<Body&, Index, Index>) ||
    (Rank == 3 && std::invocable<Body&, Index, Index, Index>);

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

template <unsigned Rank, class Body>
void trace_lambda(void* body) {
  const auto index = [](bool used) { return i64(used ? record_parameter(scalar::i64) : operand{}); };
  i64 plane = index(Rank >= 3);
  i64 row = index(Rank >= 2);
  i64 col = index(true);
  call_with<Rank>(*static_cast<Body*>(body), plane, row, col);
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
/// A body that takes its indices as `auto` or `yoke::i64` is a kernel: it is called once, to trace it, and what it
/// recorded runs on the chosen devices. A body that takes plain integers is ordinary C++, called for each item on the
/// host's threads; it may launch again, and an exception from it reaches the caller.
template <index_range Range, class Body>
  requires(!detail::is_kernel_call<std::remove_cvref_t<Body>>)
report parallel_for(const Range& items, Body&& body, const options& settings = {},
                    detail::site where = detail::site::here()) {
  // A wrapper gives functions and constant objects an address that fits a void*.
  if constexpr (detail::is_opencl_call<Body>) {
    return detail::launch_foreign(items.space(), body.template bound<Range::rank>(), settings, where);
  } else if constexpr (detail::takes_indices<Body, i64&, Range::rank>) {
    auto call = [&body](auto&... index) { body(index...); };
    return detail::launch_lambda(items.space(), &detail::trace_lambda<Range::rank, decltype(call)>, &call, settings,
                                 where);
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

/// The OpenCL C that a GPU would be given for that launch, for people to read. Nothing runs, and no driver is needed.
template <index_range Range, class Body>
  requires detail::takes_indices<Body, i64&, Range::rank>
[[nodiscard]] std::string opencl_c(const Range& items, Body&& body, detail::site where = detail::site::here()) {
  auto call = [&body](auto&... index) { body(index...); };
  return detail::print_lambda(items.space(), &detail::trace_lambda<Range::rank, decltype(call)>, &call, where);
}

/// As parallel_for, but returns once the kernel is traced, so later changes to captured values do not matter. The
/// launch follows earlier ones that touch the same data. A view's memory must stay, and be left alone, until the event
/// is done.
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
    static_assert(detail::takes_indices<Body, i64&, Range::rank>,
                  "the body of yoke::parallel_for_async is a kernel, with an index of type auto or yoke::i64 for each "
                  "of the range's dimensions. Yoke cannot see what plain C++ touches, so run that with std::async");
    auto call = [&body](auto&... index) { body(index...); };
    return detail::start_lambda(items.space(), &detail::trace_lambda<Range::rank, decltype(call)>, &call, settings,
                                where);
  }
}

/// As above, for the indices from 0 up to `count`.
template <std::integral Count, class Body>
event parallel_for_async(Count count, Body&& body, const options& settings = {},
                         detail::site where = detail::site::here()) {
  return parallel_for_async(range(0, count, where), std::forward<Body>(body), settings, where);
}

}  // namespace yoke
