#pragma once

#include <fmt/format.h>

#include <array>
#include <bitset>
#include <forward_list>
#include <map>
#include <memory_resource>
#include <optional>
#include <yoke/error.hpp>

#include "trace/plain_watch.hpp"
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
  recorder(trace& target, const detail::traced_body& body, const origin& kernel, const tracing_options& how,
           const void* frame)
      : out(target),
        source(kernel),
        serial(how.serial),
        captures(body.captures),
        reach(how.reach),
        on_view(how.on_view),
        launch_frame(address_of(frame)) {}

  [[noreturn]] void fail(std::string_view text, detail::site where = {}) const {
    throw usage_error(fmt::format("{} {}", source.prefix(where), text));
  }

  detail::operand append(const node& next) {
    if (out.nodes.size() >= most_nodes) {
      fail(fmt::format("has more than {} operations.\nC++ loops unroll while tracing: use yoke::for_ for long ones.",
                       most_nodes));
    }
    out.nodes.push_back(next);
    if (next.code >= op::set && next.code <= op::finish) effects_until = out.nodes.size();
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
    if (!refused_variables.empty() && refused_variables.contains(value.payload))
      throw usage_error(refused_variables.at(value.payload));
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
  const std::uint32_t serial;
  std::size_t depth = 0;
  std::size_t loops = 0;
  std::bitset<deepest_nesting + 1> past_test;  ///< For each open loop, from 1.
  std::int64_t private_bytes = 0;
  std::vector<std::uint32_t> private_arrays;  ///< Those of one item or member alone.

  /// The `each` that is being traced.
  struct open_phase {
    id first_node;
    std::size_t outer_loops;
    detail::site where;
  };
  std::int64_t members = 0;  ///< Of a team, if the kernel has those.
  std::int64_t team_bytes = 0;
  std::optional<open_phase> phase;
  std::vector<id> per_member_variables;
  /// The `clear` nodes of the arrays that reductions and scans of the team have used, and of those that are free again.
  std::vector<node> fold_arrays;
  std::vector<node> free_fold_arrays;
  /// A trace whose inputs this one has from these slots on: see adoption.hpp.
  struct adoption {
    const trace* callee;
    id first_value;
    id first_array;
  };
  std::vector<adoption> adoptions;
  reference_arena references;
  std::pmr::monotonic_buffer_resource compounds{std::pmr::new_delete_resource()};  ///< See compounds.cpp.

  std::size_t effects_until = 0;  ///< The trace's length after its latest assignment, atomic or control.
  std::vector<id> open_effects;   ///< The results of the atomics whose statements have not ended.
  /// Variables that must not be used again, each with the message to say why: see operands.cpp.
  std::map<std::uint64_t, std::string> refused_variables;

  const detail::closure captures;
  const std::int64_t reach;  ///< As in tracing_options.
  const std::function<void(const detail::memory&)>* on_view;
  const std::int64_t launch_frame;          ///< The stack from here up is that of the code that launches.
  std::int64_t stack_top = 0;               ///< The stack below here is the kernel's.
  std::vector<plain_watch> watches;         ///< Of the open bodies.
  std::optional<plain_watch> after_return;  ///< Only some items run what follows a return_.
  std::vector<plain_change> changes;
};

/// This thread's, or null.
recorder* active_recorder();
/// This thread's. Throws usage_error outside a kernel.
recorder& current_recorder(detail::site where = {});

}  // namespace yoke::ir
