#pragma once

// Runs one formula as a kernel on the host, and as plain C++ under oneTBB.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <random>
#include <string_view>
#include <yoke/yoke.hpp>

namespace bench::sweep {

/// The items of most cases. Their data stays in the last cache, so that memory does not hide slow code.
inline constexpr int side = 720;
inline constexpr int items = side * side;

/// What a formula works on: views in a kernel, and pointers in plain C++.
template <class In, class Out, class Order>
struct operands {
  In x;
  In y;
  Order order;  ///< Random numbers below `items`.
  Out out;
};

/// Words that mean the same in a kernel and in plain C++. `i` is any of the formula's indices.
template <class T, class Index>
auto local(const Index& /*i*/, T start = {}) {
  return std::conditional_t<std::integral<Index>, T, yoke::var<T>>(start);
}
template <class Index, class Count, class Body>
void repeat(const Index& /*i*/, const Count& count, const Body& body) {
  if constexpr (std::integral<Index>) {
    for (int k = 0; k < count; ++k) body(k);
  } else {
    yoke::for_(0, count, body);
  }
}
template <class Condition, class Body>
void when(const Condition& holds, const Body& body) {
  if constexpr (std::is_same_v<Condition, bool>) {
    if (holds) body();
  } else {
    yoke::if_(holds, body);
  }
}
template <class Condition, class A, class B>
auto pick(const Condition& holds, const A& a, const B& b) {
  if constexpr (std::is_same_v<Condition, bool>) {
    return holds ? a : b;
  } else {
    return yoke::select(holds, a, b);
  }
}

/// Only cases whose names contain this are run.
inline std::string_view wanted;

/// Runs both until warm, and prints their median times and the median ratio, if their results are the same bytes.
void compare(std::string_view name, const std::function<void()>& own, const std::function<void()>& peer,
             std::span<const std::byte> own_result, std::span<const std::byte> peers_result);

/// Calls `body(from, to)` for runs of [0, count), under oneTBB.
void in_runs(int count, const std::function<void(int, int)>& body);

/// Whole numbers below 200, in each of the `Number`s that an element is made of.
template <class T, class Number>
std::vector<T> made_up(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<Number> numbers(count * sizeof(T) / sizeof(Number));
  for (Number& number : numbers) number = static_cast<Number>(random() % 200);
  std::vector<T> elements(count);
  std::memcpy(static_cast<void*>(elements.data()), numbers.data(), count * sizeof(T));
  return elements;
}

const std::vector<int>& random_order();

/// A range of one to three dimensions. The peer's compiler knows it, as Yoke's does.
template <int... Extents>
struct shape {};

template <int... Inner, class In, class Out, class Formula>
[[gnu::noinline, gnu::flatten]] void plain_loops(const Formula& formula, int from, int to, const In* __restrict x,
                                                 const In* __restrict y, const int* __restrict order,
                                                 Out* __restrict out) {
  constexpr std::array<int, sizeof...(Inner)> inner{Inner...};
  const operands<const In*, Out*, const int*> pointers{x, y, order, out};
  for (int i = from; i < to; ++i) {
    if constexpr (sizeof...(Inner) == 0) {
      formula(pointers, i);
    } else if constexpr (sizeof...(Inner) == 1) {
      for (int j = 0; j < inner[0]; ++j) formula(pointers, i, j);
    } else {
      for (int j = 0; j < inner[0]; ++j) {
        for (int k = 0; k < inner[1]; ++k) formula(pointers, i, j, k);
      }
    }
  }
}

/// Times `formula(operands, indices...)`. Each array has room for four elements an item, and some rows more.
template <class In, class Out = In, class Number = In, int Outer, int... Inner, class Formula>
void time(std::string_view name, shape<Outer, Inner...> /*range*/, const Formula& formula) {
  if (name.find(wanted) == std::string_view::npos) return;
  constexpr std::size_t room = std::size_t{4} * (items + 2 * side);
  const std::vector<In> x = made_up<In, Number>(room, 1);
  const std::vector<In> y = made_up<In, Number>(room, 2);
  std::vector<Out> own(room);
  std::vector<Out> peers(room);
  const operands<yoke::view<const In>, yoke::view<Out>, yoke::view<const int>> views{x, y, random_order(), own};
  const auto launch = [&] {
    const yoke::options on_host{.devices = "host"};
    if constexpr (sizeof...(Inner) == 0) {
      yoke::parallel_for(Outer, [&](auto i) { formula(views, i); }, on_host);
    } else if constexpr (sizeof...(Inner) == 1) {
      yoke::parallel_for(yoke::range2{Outer, Inner...}, [&](auto r, auto c) { formula(views, r, c); }, on_host);
    } else {
      yoke::parallel_for(
          yoke::range3{Outer, Inner...}, [&](auto p, auto r, auto c) { formula(views, p, r, c); }, on_host);
    }
  };
  const auto loops = [&](int from, int to) {
    plain_loops<Inner...>(formula, from, to, x.data(), y.data(), random_order().data(), peers.data());
  };
  compare(name, launch, [&] { in_runs(Outer, loops); }, std::as_bytes(std::span(own)), std::as_bytes(std::span(peers)));
}

void time_strides();
void time_images();
void time_types();
void time_loops();
void time_shapes();
void time_twins();

}  // namespace bench::sweep
