#pragma once

// Kernels that are already written in OpenCL C.

#include <cstring>
#include <functional>
#include <string>
#include <tuple>
#include <vector>
#include <yoke/detail/foreign.hpp>
#include <yoke/parallel_for.hpp>
#include <yoke/view.hpp>
#include <yoke/view2.hpp>

namespace yoke {

/// How an opencl_kernel's arguments are marked.
namespace arg {

/// Which elements of an array a work-item may touch. Those past the array's ends do not count. Make one with `whole`,
/// `per_item`, `per_row`, `per_group` or `strided`.
struct split {
  /// Internal.
  enum class unit : std::uint8_t { whole, item, row, group };

  /// Internal.
  unit per = unit::whole;
  std::int64_t elements = 0;
  std::int64_t halo = 0;
  std::optional<std::int64_t> stride{};
};

/// An item may touch any element. If the kernel writes the array, it runs on one device, unless that is yoke::disjoint.
inline constexpr split whole{};
/// Item number i, in row-major order, has the elements from `i * elements` on, and reads `halo` more on each side.
constexpr split per_item(std::int64_t elements = 1, std::int64_t halo = 0) {
  return {split::unit::item, elements, halo};
}
/// As per_item, for each value of the range's first index, such as for a matrix with a pitch.
constexpr split per_row(std::int64_t elements, std::int64_t halo = 0) { return {split::unit::row, elements, halo}; }
/// As per_item, for each work-group.
constexpr split per_group(std::int64_t elements = 1, std::int64_t halo = 0) {
  return {split::unit::group, elements, halo};
}
/// The array is rows of `stride` elements, each of which is split as `each_row` says. So with the default, item i has
/// elements i, i + stride, i + 2 stride and so on: a column. Parts and halos end with their row.
constexpr split strided(std::int64_t stride, split each_row = per_item()) {
  each_row.stride = stride;
  return each_row;
}

}  // namespace arg

namespace detail {

/// An opencl_kernel's text, with its code.
class foreign_program;

struct foreign_argument {
  foreign_parameter parameter{};
  std::uint64_t word = 0;  ///< A value's bits, the bytes of local memory, or the size of an array's elements.
  memory bytes{};
  arg::split split{};
  std::int64_t cols = 0;                      ///< Of a view2.
  std::int64_t pitch = 0;                     ///< The same. It is 0 for other arrays.
  std::vector<std::uint64_t> struct_words{};  ///< The bytes of a struct or vector that is a value.
};

struct foreign_call {
  std::shared_ptr<foreign_program> program;
  std::vector<foreign_argument> arguments{};
  std::vector<std::int64_t> group{};  ///< In the order of the range's dimensions. If it is empty, Yoke chooses.
  std::function<void(const index_space&)> on_host{};
};

std::shared_ptr<foreign_program> make_foreign_program(std::string source, std::string name, std::string build_options,
                                                      site where);

/// OpenCL C has no arrays or arguments of bool.
template <class T>
std::optional<scalar> foreign_type() {
  if constexpr (storable<T>) return scalar_of<T>() == scalar::boolean ? scalar::u8 : scalar_of<T>();
  return std::nullopt;
}

/// What may stand for a struct or a vector. A span or a view is plain bytes too, but only points to its elements.
template <class T>
concept foreign_struct = std::is_trivially_copyable_v<T> && !std::is_scalar_v<T> && !std::is_array_v<T> &&
                         !std::ranges::view<T> && !requires { typename T::element_type; };

/// For the likes of std::array, std::complex and cl_float4.
template <class T>
std::optional<scalar> lane_type_of() {
  if constexpr (requires { typename T::value_type; }) {
    return foreign_type<typename T::value_type>();
  } else if constexpr (std::is_union_v<T> && requires { requires std::is_array_v<decltype(T::s)>; }) {
    return foreign_type<std::remove_extent_t<decltype(T::s)>>();
  }
  return std::nullopt;
}

template <class T>
struct foreign_array {
  foreign_argument argument;
};
struct foreign_local {
  foreign_argument argument;
};
struct no_host {};

template <class T>
foreign_array<T> mark(foreign_parameter::role kind, const view<T>& elements, arg::split how, site where) {
  static_assert(std::is_trivially_copyable_v<T>, "the elements are copied to devices as bytes");
  return {{{kind, foreign_type<T>()}, sizeof(T), elements.template as<std::uint8_t>(where).memory(), how}};
}

template <class T>
foreign_array<T> mark(foreign_parameter::role kind, const view2<T>& matrix, arg::split how, site where) {
  foreign_array<T> marked = mark(kind, matrix.elements(), how, where);
  marked.argument.cols = matrix.cols();
  marked.argument.pitch = matrix.pitch();
  return marked;
}

template <class T>
inline constexpr bool is_view2 = false;
template <class T>
inline constexpr bool is_view2<view2<T>> = true;

/// A view2 as it is, and any other array as a view.
template <class Elements>
  requires is_view2<std::remove_cvref_t<Elements>> || requires { view(std::declval<Elements>()); }
auto viewed(Elements&& elements) {
  if constexpr (is_view2<std::remove_cvref_t<Elements>>) {
    return elements;
  } else {
    return view(std::forward<Elements>(elements));
  }
}

template <class Elements>
using element_of = typename decltype(viewed(std::declval<Elements>()))::element_type;

template <class T>
view<const T> read_only(const view<T>& elements) {
  return elements;
}
template <class T>
view2<const T> read_only(const view2<T>& matrix) {
  return matrix;
}

template <class T>
foreign_argument describe_struct(T value) {
#if __has_builtin(__builtin_clear_padding)
  // Launches are compared by their values' bytes.
  __builtin_clear_padding(&value);
#endif
  foreign_argument argument{{foreign_parameter::role::value, std::nullopt, sizeof(T), lane_type_of<T>()}};
  argument.struct_words.resize((sizeof(T) + 7) / 8);
  std::memcpy(argument.struct_words.data(), &value, sizeof(T));
  return argument;
}

template <class T>
foreign_argument describe(const T& given) {
  if constexpr (storable<T>) {
    return {{foreign_parameter::role::value, foreign_type<T>()}, to_bits(given)};
  } else if constexpr (foreign_struct<T>) {
    return describe_struct(given);
  } else {
    static_assert(
        requires { given.argument; },
        "an opencl_kernel's arguments are numbers, plain structs, and yoke::arg::in, out, in_out and local");
    return given.argument;
  }
}

/// What the host's lambda gets for an argument.
template <class T>
auto for_host(const T& value) {
  return std::tuple<T>(value);
}
template <class T>
auto for_host(const foreign_array<T>& array) {
  const memory& bytes = array.argument.bytes;
  return std::tuple(std::span<T>(static_cast<T*>(bytes.data), static_cast<std::size_t>(bytes.count) / sizeof(T)));
}
inline auto for_host(const foreign_local& /*scratch*/) { return std::tuple(); }

}  // namespace detail

namespace arg {

/// A view, a view2, a buffer or a container that the kernel only reads.
template <class Elements>
auto in(Elements&& elements, split how = whole, detail::site where = detail::site::here()) {
  const auto all = detail::read_only(detail::viewed(std::forward<Elements>(elements)));
  return detail::mark(detail::foreign_parameter::role::in, all, how, where);
}

/// An array that the kernel only writes. Unless the split is `whole`, it writes every element of each part.
template <class Elements>
auto out(Elements&& elements, split how = whole, detail::site where = detail::site::here()) {
  static_assert(!std::is_const_v<detail::element_of<Elements>>, "yoke::arg::out needs elements that can be written");
  return detail::mark(detail::foreign_parameter::role::out, detail::viewed(std::forward<Elements>(elements)), how,
                      where);
}

/// An array that the kernel reads and writes, or of which it writes only some elements.
template <class Elements>
auto in_out(Elements&& elements, split how = whole, detail::site where = detail::site::here()) {
  static_assert(!std::is_const_v<detail::element_of<Elements>>, "yoke::arg::in_out needs elements that can be written");
  return detail::mark(detail::foreign_parameter::role::in_out, detail::viewed(std::forward<Elements>(elements)), how,
                      where);
}

/// `count` elements of local memory for each work-group.
template <class T>
detail::foreign_local local(std::size_t count) {
  constexpr std::int64_t struct_bytes = detail::storable<T> ? 0 : sizeof(T);
  return {{{detail::foreign_parameter::role::local, detail::foreign_type<T>(), struct_bytes}, count * sizeof(T)}};
}

}  // namespace arg

/// An opencl_kernel with its arguments, ready for parallel_for. The range's last dimension is OpenCL's dimension 0.
template <class Host, class... Arguments>
struct opencl_call {
  /// Internal.
  using written_in_opencl_c = void;

  /// With work-groups of these extents, in the range's order. They must divide the range's.
  template <std::integral... Extents>
  [[nodiscard]] opencl_call in_groups(Extents... extents) const {
    opencl_call result = *this;
    result.call.group = {static_cast<std::int64_t>(extents)...};
    return result;
  }

  /// With plain C++ that does one item's work, so that the host takes a share. It gets the item's indices, then the
  /// arguments: arrays as std::span, and local memory left out.
  template <class Lambda>
  [[nodiscard]] opencl_call<Lambda, Arguments...> on_host(Lambda lambda) const {
    return {call, arguments, std::move(lambda)};
  }

  /// Internal.
  template <unsigned Rank>
  [[nodiscard]] detail::foreign_call bound() const {
    detail::foreign_call result = call;
    if constexpr (!std::is_same_v<Host, detail::no_host>) {
      const auto given = std::apply([](auto&... each) { return std::tuple_cat(detail::for_host(each)...); }, arguments);
      result.on_host = [lambda = host, given](const detail::index_space& items) {
        auto body = [&lambda, given](auto... index) {
          std::apply([&](const auto&... each) { lambda(index..., each...); }, given);
        };
        detail::run_plain<Rank, decltype(body)>(&body, items);
      };
    }
    return result;
  }

  /// Internal.
  detail::foreign_call call;
  std::tuple<Arguments...> arguments;
  Host host;
};

/// A kernel in OpenCL C, which runs unchanged across devices. It is built for each at its first launch there. Copies
/// share their code, and any thread may launch it.
class opencl_kernel {
 public:
  /// `name` is that of a kernel function in `source`. The build options go to each device's compiler.
  opencl_kernel(std::string source, std::string name, std::string build_options = {},
                detail::site where = detail::site::here())
      : program_(detail::make_foreign_program(std::move(source), std::move(name), std::move(build_options), where)) {}

  /// Binds its parameters, in order. A number must have its parameter's type, and a struct or vector its size.
  template <class... Arguments>
  [[nodiscard]] opencl_call<detail::no_host, Arguments...> operator()(const Arguments&... arguments) const {
    return {{program_, {detail::describe(arguments)...}}, {arguments...}, {}};
  }

 private:
  std::shared_ptr<detail::foreign_program> program_;
};

}  // namespace yoke
