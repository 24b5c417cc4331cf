#pragma once

// The user's structs in kernels.

#include <cstddef>
#include <yoke/detail/array_member.hpp>

/// Internal. As a template's argument, it makes lookup search the global namespace too.
struct yoke_global_namespace;

namespace yoke {

/// Internal. The argument by which YOKE_STRUCT's function is found: in T's namespace, in this one or in the global one.
template <class T, class = yoke_global_namespace>
struct struct_tag {};

namespace detail {

/// With only one candidate, g++ would ask for its result although it is for another struct, and still being defined.
void yoke_members_of() = delete;

template <class T>
concept listed_struct = std::is_class_v<T> && requires { yoke_members_of(struct_tag<T>()); };

/// The traced counterpart of a member's type.
template <class T>
struct member_type {
  static_assert(element_type<T>,
                "YOKE_STRUCT lists a member that kernels cannot hold - use numbers, enumerations, yoke::vec, "
                "yoke::half, std::complex after #include <yoke/complex.hpp>, structs with their own YOKE_STRUCT, and "
                "arrays of those");
  using traced = traced_t<T>;
};

/// A member of type T at `Offset`, and where its counterpart is in the traced struct.
template <class T, std::size_t Offset, auto Traced>
struct listed_member {
  using type = std::remove_cv_t<T>;
  static constexpr std::size_t offset = Offset;
  static constexpr auto traced = Traced;
};

/// Stands for an initialiser of any type.
struct any_initialiser {
  template <class T>
  operator T() const;
};

constexpr bool is_in_order(std::span<const part> parts) {
  for (std::size_t k = 1; k < parts.size(); ++k) {
    if (parts[k].offset <= parts[k - 1].offset) return false;
  }
  return true;
}

/// The kernel_type of the struct T. `Named` is a struct of traced members with the same names.
template <class T, class Named, class... Members>
struct struct_type {
  using traced = var<T>;
  static constexpr std::array<part, sizeof...(Members)> parts{
      part{Members::offset, &kernel_type<typename Members::type>::shape}...};
  static constexpr layout shape = layout_of_parts(sizeof(T), parts);
  static traced make(part_source& source) { return traced(source); }
  static void list(const traced& value, operand*& next) {
    (kernel_type<typename Members::type>::list(value.*Members::traced, next), ...);
  }

  static_assert(std::is_trivially_copyable_v<T> && !std::is_union_v<T>,
                "YOKE_STRUCT needs a struct that is copied as bytes: no union, and no copy constructor or destructor");
  static_assert(is_in_order(parts), "YOKE_STRUCT must list the members in the order of their declaration");
  static_assert(((alignof(T) % alignof(typename Members::type) == 0 &&
                  Members::offset % alignof(typename Members::type) == 0) &&
                 ...),
                "YOKE_STRUCT needs members that are aligned for their types, as devices do - do not pack the struct");

  /// It has no named member of its own, which could hide one of the user's.
  struct yoke_struct : Named {
    explicit yoke_struct(part_source& source) : Named{kernel_type<typename Members::type>::make(source)...} {}
    yoke_struct(const traced_t<typename Members::type>&... members)
      requires std::is_aggregate_v<T>
        : Named{members...} {}
  };
};

template <listed_struct T>
struct kernel_type<T> : decltype(yoke_members_of(struct_tag<T>())){};

}  // namespace detail

/// A struct in a kernel, with a traced member for each of T's. It is made from a plain T, or from a value for each
/// member in braces, and otherwise starts as `T{}` does.
template <detail::listed_struct T>
class var<T> : public detail::kernel_type<T>::yoke_struct {  // NOLINT(bugprone-exception-escape): as any var.
 public:
  using detail::kernel_type<T>::yoke_struct::yoke_struct;

  var() : var(T{}) {}
  var(const T& value) : var(detail::part_source(detail::leaves_of(value).data())) {}

 private:
  explicit var(detail::part_source&& source) : detail::kernel_type<T>::yoke_struct(source) {}
};

}  // namespace yoke

/// Lets kernels hold a struct. List all its members, in order, after the struct and outside any function or class.
//
// An aggregate that takes one more initialiser than the list has names has another member, even if that lies in what
// would be padding. For a struct with constructors, the structured binding makes the compiler count.
#define YOKE_STRUCT(type, ...)                                                                                      \
  [[maybe_unused]] inline auto yoke_members_of(::yoke::struct_tag<type> /*tag*/) {                                  \
    using yoke_plain = type;                                                                                        \
    constexpr auto yoke_takes_more = []<class T>(T*) {                                                              \
      return ::std::bool_constant<(::std::is_aggregate_v<T> && requires {                                           \
        T{YOKE_DETAIL_EACH(YOKE_DETAIL_BRACES, __VA_ARGS__)::yoke::detail::any_initialiser()};                      \
      })>();                                                                                                        \
    };                                                                                                              \
    static_assert(!decltype(yoke_takes_more(static_cast<yoke_plain*>(nullptr)))::value,                             \
                  "YOKE_STRUCT(" #type ", ...) leaves out a member or a base class - list all the members");        \
    [[maybe_unused]] const auto yoke_count = [](const yoke_plain& yoke_value) {                                     \
      [[maybe_unused]] const auto& [YOKE_DETAIL_NAMES(__VA_ARGS__)] = yoke_value;                                   \
    };                                                                                                              \
    struct yoke_named { /* NOLINT(bugprone-exception-escape) */                                                     \
      YOKE_DETAIL_EACH(YOKE_DETAIL_DECLARE, __VA_ARGS__)                                                            \
    };                                                                                                              \
    return ::yoke::detail::struct_type<yoke_plain, yoke_named YOKE_DETAIL_EACH(YOKE_DETAIL_MEMBER, __VA_ARGS__)>(); \
  }                                                                                                                 \
  static_assert(::yoke::detail::listed_struct<type>,                                                                \
                "put YOKE_STRUCT(" #type ", ...) in the struct's own namespace, or in the global one")

#define YOKE_DETAIL_BRACES(name) {},
#define YOKE_DETAIL_NAMES(first, ...) yoke_member_##first YOKE_DETAIL_EACH(YOKE_DETAIL_NEXT_NAME, __VA_ARGS__)
#define YOKE_DETAIL_NEXT_NAME(name) , yoke_member_##name
#define YOKE_DETAIL_DECLARE(name) ::yoke::detail::member_type<decltype(yoke_plain::name)>::traced name;
#define YOKE_DETAIL_MEMBER(name) \
  , ::yoke::detail::listed_member<decltype(yoke_plain::name), offsetof(yoke_plain, name), &yoke_named::name>

// Applies `macro` to each further argument. A step leaves the next one unexpanded, and each scan of the text takes one
// step more, which is enough for 120 members.
#define YOKE_DETAIL_EACH(macro, ...) \
  __VA_OPT__(YOKE_DETAIL_SCAN_27(YOKE_DETAIL_SCAN_27(YOKE_DETAIL_SCAN_27(YOKE_DETAIL_STEP(macro, __VA_ARGS__)))))
#define YOKE_DETAIL_STEP(macro, name, ...) \
  macro(name) __VA_OPT__(YOKE_DETAIL_NEXT_STEP YOKE_DETAIL_NO_ARGUMENTS(macro, __VA_ARGS__))
#define YOKE_DETAIL_NEXT_STEP() YOKE_DETAIL_STEP
#define YOKE_DETAIL_NO_ARGUMENTS ()
#define YOKE_DETAIL_SCAN_27(...) YOKE_DETAIL_SCAN_9(YOKE_DETAIL_SCAN_9(YOKE_DETAIL_SCAN_9(__VA_ARGS__)))
#define YOKE_DETAIL_SCAN_9(...) YOKE_DETAIL_SCAN_3(YOKE_DETAIL_SCAN_3(YOKE_DETAIL_SCAN_3(__VA_ARGS__)))
#define YOKE_DETAIL_SCAN_3(...) YOKE_DETAIL_SCAN(YOKE_DETAIL_SCAN(YOKE_DETAIL_SCAN(__VA_ARGS__)))
#define YOKE_DETAIL_SCAN(...) __VA_ARGS__
