#pragma once

// What the kernel language's templates call. Each function appends to the trace that the calling thread is recording,
// and throws usage_error if there is none.

#include <cstdint>
#include <memory>
#include <span>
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

/// Elements in the host's address space, `stride` bytes apart.
struct memory {
  void* data = nullptr;
  std::int64_t count = 0;
  std::uint32_t stride = 0;
  scalar type = scalar::u8;
  bool vouched_disjoint = false;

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
operand record_atomic(op code, operand target, operand value);
/// Room for one traced value, valid until the trace ends.
void* reference_storage();
/// Refuses a container that is a local variable of the kernel being traced: it would be gone when the kernel runs.
void require_outside_kernel(const void* container, site where);

void record_marker(op code, site where = {});
void record_condition(op code, operand condition);
/// Closes `chain.depth` branches, and notes where.
void close_chain(branch_chain& chain);
/// Opens the `else` of the chain's last branch. With `adopt`, what was traced since the chain closed moves into it.
void reopen_chain(const branch_chain& chain, bool adopt, site where);

/// Throws usage_error with the line and the text.
[[noreturn]] void refuse(site where, const char* text);

}  // namespace yoke::detail
