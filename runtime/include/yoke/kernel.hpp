#pragma once

#include <array>
#include <memory>
#include <tuple>
#include <utility>
#include <yoke/detail/launch.hpp>
#include <yoke/view3.hpp>

namespace yoke {

/// A kernel with its arguments, ready for parallel_for over a range of `Rank` dimensions. They are at most `Slots`
/// numbers and as many arrays of numbers.
template <unsigned Rank, std::size_t Slots>
struct kernel_call {
  static constexpr unsigned rank = Rank;  ///< The number of indices.

  /// Internal.
  std::shared_ptr<detail::traced_kernel> traced;
  std::array<std::uint64_t, Slots> scalars{};
  std::array<detail::memory, Slots> arrays{};
  std::size_t scalar_count = 0;
  std::size_t array_count = 0;
};

namespace detail {

/// How a type of parameter is declared in the trace, and how its argument is added to a kernel_call.
template <class Parameter>
struct parameter {
  static_assert(never<Parameter>,
                "a yoke::kernel's parameters are traced values, such as yoke::f32 or yoke::var<particle>, yoke::span, "
                "yoke::span2 and yoke::span3");
};

template <storable T>
struct parameter<var<T>> {
  static constexpr std::size_t slots = 1;
  static var<T> declare() { return var<T>(record_parameter(scalar_of<T>())); }

  template <class Call, class Argument>
  static void bind(Call& call, const Argument& argument) {
    static_assert(value<Argument> && !traced<Argument>, "this parameter of the yoke::kernel takes a plain number");
    call.scalars[call.scalar_count++] = to_bits(static_cast<T>(argument));
  }
};

/// Parameters must have a trace's first slots, and making a compound may take others. So that waits for `finished`.
template <class V>
struct compound_parameter {
  std::array<operand, leaf_count<V>> leaves;
};
template <class V>
V finished(compound_parameter<V>& declared) {
  return traced_from<V>(declared.leaves);
}
template <class Parameter>
Parameter& finished(Parameter& declared) {
  return declared;
}

template <compound V>
  requires(!is_plain<V>)
struct parameter<V> {
  static constexpr std::size_t slots = leaf_count<V>;
  static compound_parameter<V> declare() {
    compound_parameter<V> declared{leaves_of(plain_from<V>(std::array<std::uint64_t, slots>{}))};
    for (operand& leaf : declared.leaves) leaf = record_parameter(leaf.type);
    return declared;
  }

  template <class Call, class Argument>
  static void bind(Call& call, const Argument& argument) {
    static_assert(std::is_convertible_v<Argument, plain_t<V>>,
                  "this parameter of the yoke::kernel takes a plain value of its own type");
    for (const operand& leaf : leaves_of<plain_t<V>>(argument)) call.scalars[call.scalar_count++] = leaf.payload;
  }
};

template <class T>
struct parameter<span<T>> {
  static constexpr std::size_t slots = storable<T> ? 1 : layout_of<T>.fields + 1;
  static span<T> declare() {
    if constexpr (storable<T>) {
      return span<T>(record_array_parameter(scalar_of<T>()));
    } else {
      return span<T>(record_compounds_parameter(layout_of<T>));
    }
  }

  template <class Call, class Argument>
  static void bind(Call& call, Argument&& argument) {
    static_assert(
        std::is_convertible_v<Argument, view<T>>,
        "this parameter of the yoke::kernel takes a view, a buffer or a container of the span's element type, "
        "and a writable one unless that type is const");
    const view<T> elements = std::forward<Argument>(argument);
    if constexpr (storable<T>) {
      call.arrays[call.array_count++] = elements.memory();
    } else {
      bind_compounds(layout_of<T>, elements.memory_as({}), &call.arrays[call.array_count],
                     &call.scalars[call.scalar_count]);
      call.array_count += slots - 1;
      call.scalar_count += slots;
    }
  }
};

template <class T>
struct parameter<span2<T>> {
  static constexpr std::size_t slots = parameter<span<T>>::slots + 3;
  static span2<T> declare() {
    constexpr auto extent = parameter<i64>::declare;
    return {parameter<span<T>>::declare(), extent(), extent(), extent()};
  }

  template <class Call>
  static void bind(Call& call, const view2<T>& matrix) {
    parameter<span<T>>::bind(call, matrix.elements());
    for (const std::int64_t extent : {matrix.rows(), matrix.cols(), matrix.pitch()}) parameter<i64>::bind(call, extent);
  }
};

template <class T>
struct parameter<span3<T>> {
  static constexpr std::size_t slots = parameter<span<T>>::slots + 5;
  static span3<T> declare() {
    constexpr auto extent = parameter<i64>::declare;
    return {parameter<span<T>>::declare(), extent(), extent(), extent(), extent(), extent()};
  }

  template <class Call>
  static void bind(Call& call, const view3<T>& volume) {
    parameter<span<T>>::bind(call, volume.elements());
    for (const std::int64_t extent :
         {volume.planes(), volume.rows(), volume.cols(), volume.pitch(), volume.plane_pitch()})
      parameter<i64>::bind(call, extent);
  }
};

template <class Member>
struct signature;
template <class Result, class Class, class... Parameters, bool Noexcept>
struct signature<Result (Class::*)(Parameters...) const noexcept(Noexcept)> {
  using type = void(std::remove_cvref_t<Parameters>...);
};
template <class Result, class Class, class... Parameters, bool Noexcept>
struct signature<Result (Class::*)(Parameters...) noexcept(Noexcept)> {
  using type = void(std::remove_cvref_t<Parameters>...);
};

}  // namespace detail

template <class Signature>
class kernel;

/// A kernel that is traced once, when it is made, so what it captures is fixed then. Its parameters are one to three
/// indices, then values and spans. Copies share their code, and any thread may launch it. A launch throws usage_error
/// if a buffer that it captured has been destroyed, replaced or swapped.
template <class... Parameters>
class kernel<void(Parameters...)> {
 public:
  /// Traces `body`, which is a lambda or a function.
  template <class Body>
    requires(!std::same_as<Body, kernel> && std::invocable<Body, Parameters&...>)
  explicit kernel(Body body, detail::site where = detail::site::here()) {
    static_assert(std::is_void_v<std::invoke_result_t<Body&, Parameters&...>>,
                  "a yoke::kernel must not return a value - store it in a span");
    const auto kept = std::make_shared<Body>(std::move(body));
    traced_ =
        detail::trace_kernel({&trace<Body>, static_cast<void*>(kept.get()), detail::closure_of(*kept)}, kept, where);
  }

  /// Binds the parameters that follow the indices.
  template <class... Arguments>
  [[nodiscard]] auto operator()(Arguments&&... arguments) const {
    static_assert(sizeof...(Arguments) < sizeof...(Parameters) && sizeof...(Parameters) <= sizeof...(Arguments) + 3,
                  "give the yoke::kernel one argument for each parameter after its indices");
    constexpr unsigned rank = sizeof...(Parameters) - sizeof...(Arguments);
    static_assert(are_indices(std::make_index_sequence<rank>()),
                  "a yoke::kernel's first parameters are its indices, of type yoke::i64; is an argument missing?");
    kernel_call<rank, (detail::parameter<Parameters>::slots + ...) - rank> call{traced_};
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      (detail::parameter<nth<rank + K>>::bind(call, std::forward<Arguments>(arguments)), ...);
    }(std::index_sequence_for<Arguments...>());
    return call;
  }

 private:
  template <std::size_t K>
  using nth = std::tuple_element_t<K, std::tuple<Parameters...>>;

  template <std::size_t... K>
  static constexpr bool are_indices(std::index_sequence<K...> /*positions*/) {
    return (detail::integer<nth<K>> && ...);
  }

  template <class Body>
  static void trace(void* body) {
    // Braces make the parameters in order.
    std::tuple<decltype(detail::parameter<Parameters>::declare())...> declared{
        detail::parameter<Parameters>::declare()...};
    const auto call = [&](auto&&... parameters) { (*static_cast<Body*>(body))(parameters...); };
    std::apply([&](auto&... each) { call(detail::finished(each)...); }, declared);
  }

  std::shared_ptr<detail::traced_kernel> traced_;
};

template <class Body>
kernel(Body) -> kernel<typename detail::signature<decltype(&Body::operator())>::type>;
template <class... Parameters>
kernel(void (*)(Parameters...)) -> kernel<void(std::remove_cvref_t<Parameters>...)>;

}  // namespace yoke
