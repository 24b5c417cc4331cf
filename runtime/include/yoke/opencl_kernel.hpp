#pragma once

// Kernels that are already written in OpenCL C.

#include <functional>
#include <string>
#include <tuple>
#include <vector>
#include <yoke/detail/foreign.hpp>
#include <yoke/parallel_for.hpp>
#include <yoke/view.hpp>

namespace yoke {

/// How an opencl_kernel's arguments are marked.
namespace arg {

/// Which elements of an array a work-item may touch. Those past the array's ends do not count.
struct split {
  enum class unit : std::uint8_t { whole, item, row, group };

  unit per = unit::whole;
  std::int64_t elements = 0;
  std::int64_t halo = 0;
};

/// Any of them. If the kernel writes the array, it runs on one device.
inline constexpr split whole{};
/// Item number i, in row-major order, has those from `i * elements` on. It also reads `halo` more on each side.
constexpr split per_item(std::int64_t elements = 1, std::int64_t halo = 0) {
  return {split::unit::item, elements, halo};
}
/// The same for each value of the range's first index, such as for a matrix with a pitch.
constexpr split per_row(std::int64_t elements, std::int64_t halo = 0) { return {split::unit::row, elements, halo}; }
/// The same for each work-group.
constexpr split per_group(std::int64_t elements = 1, std::int64_t halo = 0) {
  return {split::unit::group, elements, halo};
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

template <class Elements>
using element_of = typename decltype(view(std::declval<Elements>()))::element_type;

template <class T>
foreign_argument describe(const T& given) {
  if constexpr (storable<T>) {
    return {{foreign_parameter::role::value, foreign_type<T>()}, to_bits(given)};
  } else {
    static_assert(
        requires { given.argument; },
        "an opencl_kernel's arguments are numbers, and yoke::arg::in, out, in_out and local");
    return given.argument;
  }
}

/// What the host's lambda gets for an argument.
template <storable T>
auto for_host(const T& number) {
  return std::tuple(number);
}
template <class T>
auto for_host(const foreign_array<T>& array) {
  const memory& bytes = array.argument.bytes;
  return std::tuple(std::span<T>(static_cast<T*>(bytes.data), static_cast<std::size_t>(bytes.count) / sizeof(T)));
}
inline auto for_host(const foreign_local& /*scratch*/) { return std::tuple(); }

}  // namespace detail

namespace arg {

/// A view, a buffer or a container that the kernel only reads.
template <class Elements>
auto in(Elements&& elements, split how = whole, detail::site where = detail::site::here()) {
  const view<const detail::element_of<Elements>> all = view(std::forward<Elements>(elements));
  return detail::mark(detail::foreign_parameter::role::in, all, how, where);
}

/// One that it only writes. Unless the split is `whole`, it writes every element of each part.
template <class Elements>
auto out(Elements&& elements, split how = whole, detail::site where = detail::site::here()) {
  static_assert(!std::is_const_v<detail::element_of<Elements>>, "yoke::arg::out needs elements that can be written");
  return detail::mark(detail::foreign_parameter::role::out, view(std::forward<Elements>(elements)), how, where);
}

/// One that it reads and writes, or of which it writes only some elements.
template <class Elements>
auto in_out(Elements&& elements, split how = whole, detail::site where = detail::site::here()) {
  static_assert(!std::is_const_v<detail::element_of<Elements>>, "yoke::arg::in_out needs elements that can be written");
  return detail::mark(detail::foreign_parameter::role::in_out, view(std::forward<Elements>(elements)), how, where);
}

/// `count` elements of local memory for each work-group.
template <class T>
detail::foreign_local local(std::size_t count) {
  return {{{detail::foreign_parameter::role::local, detail::foreign_type<T>()}, count * sizeof(T)}};
}

}  // namespace arg

/// An opencl_kernel with its arguments, ready for parallel_for. The range's last dimension is OpenCL's dimension 0.
template <class Host, class... Arguments>
struct opencl_call {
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

  detail::foreign_call call;
  std::tuple<Arguments...> arguments;
  Host host;
};

/// A kernel in OpenCL C, which runs unchanged across devices. It is built for each at its first launch there. Copies
/// share their code, and any thread may launch it.
class opencl_kernel {
 public:
  opencl_kernel(std::string source, std::string name, std::string build_options = {},
                detail::site where = detail::site::here())
      : program_(detail::make_foreign_program(std::move(source), std::move(name), std::move(build_options), where)) {}

  /// Binds its parameters, in order. A number must have its parameter's type.
  template <class... Arguments>
  [[nodiscard]] opencl_call<detail::no_host, Arguments...> operator()(const Arguments&... arguments) const {
    return {{program_, {detail::describe(arguments)...}}, {arguments...}, {}};
  }

 private:
  std::shared_ptr<detail::foreign_program> program_;
};

}  // namespace yoke
