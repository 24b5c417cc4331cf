#pragma once

// What the kernel language's templates call. Each function appends to the trace that the calling thread is recording,
// and throws usage_error if there is none.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <yoke/detail/op.hpp>
#include <yoke/detail/scalar.hpp>

namespace yoke::detail {

/// A line of the user's source. As a default argument, `site::here()` is the caller's line.
struct site {
  const char* file = "";
  std::int64_t line = 0;

  static constexpr site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
  bool operator==(const site&) const = default;
};

/// A node of a trace or, when `trace` is 0, a plain value with its bits in `payload`.
struct operand {
  std::uint64_t payload = 0;
  std::uint32_t trace = 0;
  scalar type = scalar::boolean;
};

/// Tells whether a buffer's memory still exists: a counter that is never freed moves on when it goes. That of the
/// user's own memory has no counter.
struct lifetime {
  const std::atomic<std::uint64_t>* counter = nullptr;
  std::uint64_t generation = 0;

  [[nodiscard]] bool has_ended() const {
    return counter != nullptr && counter->load(std::memory_order_relaxed) != generation;
  }
  bool operator==(const lifetime&) const = default;
};

/// Elements in the host's address space, `stride` bytes apart.
struct memory {
  void* data = nullptr;
  std::int64_t count = 0;
  std::uint32_t stride = 0;
  scalar type = scalar::u8;
  bool vouched_disjoint = false;
  bool vouched_racy = false;
  bool is_composite = false;  ///< For messages: these are a field of compounds, or the cells of a view3.
  lifetime life{};

  bool operator==(const memory&) const = default;
};

/// An array that a trace knows.
struct array_handle {
  std::uint32_t slot = 0;
  std::uint32_t trace = 0;
};

/// An `if_` with its `else_if_`s so far: the position of its `if_end` nodes, and their number.
struct branch_chain {
  std::uint32_t trace = 0;
  std::uint32_t first_end = 0;
  std::uint32_t depth = 0;
};

/// The bytes of a lambda, which hold what it captured by value and point to what it captured by reference.
using closure = std::span<const std::byte>;

template <class Lambda>
closure closure_of(const Lambda& lambda) {
  if constexpr (std::is_function_v<Lambda> || std::is_empty_v<Lambda>) {
    return {};
  } else {
    return {reinterpret_cast<const std::byte*>(std::addressof(lambda)), sizeof lambda};
  }
}

/// A user's lambda, for compiled code to trace by calling `call(context)`.
struct traced_body {
  void (*call)(void* context) = nullptr;
  void* context = nullptr;
  closure captures{};
};

/// `call` takes no argument, and calls the user's `lambda`. The result refers to both.
template <class Call, class Lambda>
traced_body body_of(Call& call, const Lambda& lambda) {
  return {[](void* context) { (*static_cast<Call*>(context))(); }, &call, closure_of(lambda)};
}

/// Records a function of operands, each converted to `type` first, and returns a new variable that holds the result.
operand record(op code, scalar type, operand a);
operand record(op code, scalar type, operand a, operand b);
operand record(op code, scalar type, const operand& a, const operand& b, const operand& c);

/// A variable of `type` that starts as `value`. Outside a kernel, it is the plain value.
operand record_variable(scalar type, operand value);
void record_assignment(operand& target, operand value);
/// `words[min(index, size - 1)]`, from a table that lives for ever and is compiled into the code.
operand record_lookup(std::span<const std::uint32_t> words, operand index);

/// The kernel's next scalar or array parameter.
operand record_parameter(scalar type);
array_handle record_array_parameter(scalar type);

array_handle record_array(const memory& elements, site where = {});
/// As above, and the trace keeps `owner` alive.
array_handle record_array(const memory& elements, const std::shared_ptr<const void>& owner);
array_handle record_private_array(scalar type, std::int64_t count, site where);
operand record_array_size(array_handle array);
/// A place: reading it loads, and assigning to it stores.
operand record_element(array_handle array, operand index, site where);
/// Updates a place or a variable, and returns a new variable with what it held.
operand record_atomic(op code, operand target, operand value, operand expected = {});
/// Room for one traced value, valid until the trace ends.
void* reference_storage();
/// Refuses the view of a buffer that is gone.
void require_alive(const memory& elements, site where);
/// Refuses a container that is a local variable of the kernel being traced: it would be gone when the kernel runs.
void require_outside_kernel(const void* container, site where);

/// Traces what only some items run, or run several times. Refuses it if it changes a plain variable outside itself,
/// which would happen once for all items. `construct` is what the message calls it.
void record_block(const traced_body& body, const char* construct, site where);
/// Calls `body`, whose changes to plain variables are meant to happen once.
void record_plain_code(const traced_body& body);

/// A `for_` between its test and its end.
struct counted_loop {
  operand value{};  ///< A variable with this pass's number, for the body.
  operand counter{};
  operand stride{};
  /// The rest are plain unless the counter may wrap, or needs more than 64 bits.
  operand is_first{};
  operand high{};
  operand high_stride{};
};

/// Opens a loop whose body gets numbers of `type`.
counted_loop begin_counted_loop(scalar type, operand first, operand last, operand step);
void end_counted_loop(counted_loop& loop);

void record_marker(op code, site where = {});
void record_condition(op code, operand condition);
/// Closes `chain.depth` branches, and notes where.
void close_chain(branch_chain& chain);
/// Opens the `else` of the chain's last branch. With `adopt`, what was traced since the chain closed moves into it.
void reopen_chain(const branch_chain& chain, bool adopt, site where);

/// Throws usage_error with the line and the text.
[[noreturn]] void refuse(site where, const char* text);

}  // namespace yoke::detail
