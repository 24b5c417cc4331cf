#pragma once

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <bitset>
#include <forward_list>
#include <yoke/error.hpp>

#include "trace/trace.hpp"

namespace yoke::ir {

/// Storage for the references that operator[] returns. The first block needs no allocation.
class reference_arena {
 public:
  void* allocate() {
    if (used_ == block_size) {
      current_ = &more_.emplace_front();
      used_ = 0;
    }
    return &(*current_)[sizeof(detail::operand) * used_++];
  }

 private:
  static constexpr std::size_t block_size = 64;
  struct alignas(detail::operand) block : std::array<std::byte, block_size * sizeof(detail::operand)> {};

  block first_;
  std::forward_list<block> more_;
  block* current_ = &first_;
  std::size_t used_ = 0;
};

/// A trace while it is being made.
struct recorder {
  recorder(trace& target, const origin& kernel, const void* frame) : out(target), source(kernel), stack_top(frame) {
    static std::atomic<std::uint32_t> counter;
    while (serial == 0) serial = counter.fetch_add(1, std::memory_order_relaxed);
  }

  [[noreturn]] void fail(std::string_view text, detail::site where = {}) const {
    throw usage_error(fmt::format("{} {}", source.prefix(where), text));
  }

  detail::operand append(const node& next) {
    if (out.nodes.size() >= most_nodes) {
      fail(fmt::format("has more than {} operations.\nC++ loops unroll while tracing: use yoke::for_ for long ones.",
                       most_nodes));
    }
    out.nodes.push_back(next);
    return {out.nodes.size() - 1, serial, is_comparison(next.code) ? scalar::boolean : next.type};
  }

  detail::operand append_value(op code, scalar type, std::uint64_t bits) {
    out.values.push_back(bits);
    return append({.code = code, .type = type, .a = static_cast<id>(out.values.size() - 1)});
  }

  detail::array_handle append_array(const detail::memory& elements) {
    out.arrays.push_back(elements);
    return {static_cast<std::uint32_t>(out.arrays.size() - 1), serial};
  }

  void require_own(std::uint32_t owner, detail::site where = {}) const {
    if (owner != serial) {
      fail("uses a traced value that escaped from another launch.\nPass data between launches in a view or a buffer.",
           where);
    }
  }

  id use(detail::operand value) {
    if (value.trace == 0) value = append_value(op::constant, value.type, value.payload);
    require_own(value.trace);
    return static_cast<id>(value.payload);
  }

  void open() {
    if (++depth > deepest_nesting) {
      fail(fmt::format("nests control more than {} deep.\nFlatten it; a long else_if_ chain can become a yoke::table.",
                       deepest_nesting));
    }
  }

  trace& out;
  const origin& source;
  const void* stack_top;
  std::uint32_t serial = 0;
  std::size_t depth = 0;
  std::size_t loops = 0;
  std::bitset<deepest_nesting + 1> past_test;  ///< For each open loop, from 1.
  std::int64_t private_bytes = 0;
  std::vector<std::uint32_t> private_arrays;
  reference_arena references;
};

/// This thread's. Throws usage_error outside a kernel.
recorder& current_recorder(detail::site where = {});

}  // namespace yoke::ir
