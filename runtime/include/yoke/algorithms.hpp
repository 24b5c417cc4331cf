#pragma once

// Scans, selection and sorting. Each array is a contiguous view, a buffer or a container. Results have the same bits on
// any devices and schedule.

#include <vector>
#include <yoke/opencl_kernel.hpp>
#include <yoke/parallel_reduce.hpp>

namespace yoke {

/// How an array divides into runs of neighbouring elements, which may be empty.
class segments {
 public:
  /// Segment s is the elements from `offsets[s]` up to `offsets[s + 1]`. The offsets are copied, and must not fall.
  template <std::ranges::range Offsets>
    requires std::integral<std::ranges::range_value_t<Offsets>>
  explicit segments(const Offsets& offsets) : offsets_(std::begin(offsets), std::end(offsets)) {}

  /// `count` segments of `length` elements each, from the start: the rows of a matrix.
  template <std::integral Count, std::integral Length>
  static segments rows(Count count, Length length, detail::site where = detail::site::here()) {
    return {static_cast<std::int64_t>(count), static_cast<std::int64_t>(length), where};
  }

  /// The number of segments.
  [[nodiscard]] std::size_t size() const { return offsets_.empty() ? 0 : offsets_.size() - 1; }
  /// Where each segment begins, and then where the last ends.
  [[nodiscard]] std::span<const std::int64_t> offsets() const { return offsets_; }

 private:
  segments(std::int64_t count, std::int64_t length, detail::site where);

  std::vector<std::int64_t> offsets_;
};

namespace detail {

/// Contiguous elements of any type. `type` is only that of numbers.
struct sequence {
  std::byte* data = nullptr;
  std::int64_t count = 0;
  std::int64_t element_size = 1;
  scalar type = scalar::u8;
};

template <class Elements>
sequence sequence_of(Elements&& elements, site where) {
  using element = element_of<Elements>;
  static_assert(std::is_trivially_copyable_v<element>, "the elements are moved as bytes");
  const auto all = view(std::forward<Elements>(elements));
  const memory bytes = all.template as<std::uint8_t>(where).memory();
  require_alive(bytes, where);
  return {static_cast<std::byte*>(bytes.data), static_cast<std::int64_t>(all.size()), sizeof(element),
          foreign_type<element>().value_or(scalar::u8)};
}

template <class Elements>
concept writable = !std::is_const_v<element_of<Elements>>;
/// `Out` can take copies of `In`'s elements, which are numbers.
template <class Input, class Out>
concept numbers_into =
    storable<element_of<Input>> && std::same_as<std::remove_const_t<element_of<Input>>, element_of<Out>>;

/// `Out` can take the scan of `In`.
template <class Input, class Out>
concept scannable_into = element_type<element_of<Out>> && !narrow<element_of<Out>> &&
                         std::same_as<std::remove_const_t<element_of<Input>>, element_of<Out>>;

struct scan_call {
  sequence in;
  sequence out;
  fold how;
  bool inclusive;
  /// Inside a kernel: gives the leaves of an element of either array, to read or assign.
  void (*element)(const sequence& array, const i64& at, operand* leaves);
};

template <class T>
void element_leaves(const sequence& array, const i64& at, operand* leaves) {
  give_leaves(view(reinterpret_cast<T*>(array.data), array.count)[at], leaves);
}

void scan(const scan_call& call, const options& settings, site where);

template <class Input, class Out, class Operator>
void scan(Input& in, Out& out, Operator& op, bool inclusive, const options& settings, site where) {
  using element = element_of<Out&>;
  const folder<Operator, computed_t<element>, true> combining(op);
  static_assert(!decltype(combining)::is_builtin || sizeof(element) >= 4,
                "a scan computes in its output's type, so yoke::sum, yoke::min and yoke::max need 32 bits or more");
  scan({sequence_of(in, where), sequence_of(out, where), combining.describe(), inclusive, &element_leaves<element>},
       settings, where);
}

/// Stores the kernel's values in `out`, and scans them there.
template <class Range, class Body, class Out, class Operator>
void scan_values(const Range& items, Body& body, Out& out, Operator& op, bool inclusive, const options& settings,
                 site where) {
  static_assert(takes_traced_indices<Body, 1>,
                "the body of a scan is a kernel that returns a value, with an index of type auto or yoke::i64");
  const range all = as_range(items, where);
  const auto results = view(out);
  const auto count = static_cast<std::uint64_t>(all.last) - static_cast<std::uint64_t>(all.first);
  if ((all.first < all.last ? count : 0) != results.size())
    refuse(where, "the scan's range has not one item for each element of its output.\nTake a subview of the output.");
  auto store = [&](const i64& at) {
    i64 index = at + all.first;
    results[at] = body(index);
  };
  auto call = tracer_of<1>(store);
  launch_lambda(range(0, results.size()).space(), body_of(call, body), settings, where);
  scan(results, results, op, inclusive, settings, where);
}

std::size_t copy_if(const sequence& in, const sequence& out, traced_function keep, const options& settings, site where);
/// With no `parts`, the keys are one segment.
void sort_by_key(const sequence& keys, const sequence& values, const segments* parts, const options& settings,
                 site where);
void smallest(const sequence& keys, const segments& parts, std::int64_t k, const sequence& positions,
              const options& settings, site where);

}  // namespace detail

/// `out[i]` becomes the combination of `in[0]` to `in[i]` by yoke::sum, yoke::min, yoke::max or a yoke::reduction. The
/// two may be the same array.
template <class Input, class Out, class Operator>
  requires detail::scannable_into<Input, Out>
void inclusive_scan(Input&& in, Out&& out, Operator op, const options& settings = {},
                    detail::site where = detail::site::here()) {
  detail::scan(in, out, op, true, settings, where);
}

/// As inclusive_scan, of `in[0]` to `in[i - 1]`. So `out[0]` is the operator's result for no values.
template <class Input, class Out, class Operator>
  requires detail::scannable_into<Input, Out>
void exclusive_scan(Input&& in, Out&& out, Operator op, const options& settings = {},
                    detail::site where = detail::site::here()) {
  detail::scan(in, out, op, false, settings, where);
}

/// These scan the values that the kernel `body` returns for a range or a count of items. It runs once for each.
template <detail::range_or_count Range, class Body, class Out, class Operator>
void inclusive_scan(const Range& items, Body&& body, Out&& out, Operator op, const options& settings = {},
                    detail::site where = detail::site::here()) {
  detail::scan_values(items, body, out, op, true, settings, where);
}
template <detail::range_or_count Range, class Body, class Out, class Operator>
void exclusive_scan(const Range& items, Body&& body, Out&& out, Operator op, const options& settings = {},
                    detail::site where = detail::site::here()) {
  detail::scan_values(items, body, out, op, false, settings, where);
}

/// Copies the numbers for which the kernel `keep(value)` is true to the start of `out`, in order, and returns how many
/// they are. Throws bounds_error, and writes nothing, if they do not fit.
template <class Input, class Out, class Predicate>
  requires detail::numbers_into<Input, Out>
std::size_t copy_if(Input&& in, Out&& out, Predicate keep, const options& settings = {},
                    detail::site where = detail::site::here()) {
  const auto trace = [](void* lambda, detail::operand* result) {
    using element = detail::canonical<detail::element_of<Out>>;
    const var<element> value(detail::record_parameter(detail::scalar_of<element>()));
    *result = var((*static_cast<Predicate*>(lambda))(value)).handle();
  };
  return detail::copy_if(detail::sequence_of(in, where), detail::sequence_of(out, where),
                         {trace, &keep, detail::closure_of(keep)}, settings, where);
}

/// Sorts numbers into rising order, and moves each value, which may be a struct, with its key. Equal keys keep their
/// order. -0 equals 0, and NaNs are equal and come last.
template <detail::writable Keys, detail::writable Values>
  requires detail::storable<detail::element_of<Keys>>
void sort_by_key(Keys&& keys, Values&& values, const options& settings = {},
                 detail::site where = detail::site::here()) {
  detail::sort_by_key(detail::sequence_of(keys, where), detail::sequence_of(values, where), nullptr, settings, where);
}

/// The same within each segment.
template <detail::writable Keys, detail::writable Values>
  requires detail::storable<detail::element_of<Keys>>
void sort_by_key(Keys&& keys, Values&& values, const segments& parts, const options& settings = {},
                 detail::site where = detail::site::here()) {
  detail::sort_by_key(detail::sequence_of(keys, where), detail::sequence_of(values, where), &parts, settings, where);
}

/// `positions[s * k + j]` becomes the position within segment s of the key that sort_by_key would put j-th there, or -1
/// if the segment is too short. The positions are std::int64_t.
template <class Keys, std::integral Count, class Positions>
  requires detail::storable<detail::element_of<Keys>> && std::same_as<detail::element_of<Positions>, std::int64_t>
void smallest(Keys&& keys, const segments& parts, Count k, Positions&& positions, const options& settings = {},
              detail::site where = detail::site::here()) {
  detail::smallest(detail::sequence_of(keys, where), parts, static_cast<std::int64_t>(k),
                   detail::sequence_of(positions, where), settings, where);
}

}  // namespace yoke
