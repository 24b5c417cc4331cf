#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <forward_list>
#include <utility>
#include <yoke/error.hpp>

#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"
#include "trace/trace.hpp"

namespace yoke {
namespace {

using detail::operand;
using ir::id;
using ir::op;
using ir::scalar;

/// Storage for the references that operator[] returns. The first block needs no allocation.
class reference_arena {
 public:
  void* allocate() {
    if (used_ == block_size) {
      current_ = &more_.emplace_front();
      used_ = 0;
    }
    return &(*current_)[sizeof(operand) * used_++];
  }

 private:
  static constexpr std::size_t block_size = 64;
  struct alignas(operand) block : std::array<std::byte, block_size * sizeof(operand)> {};

  block first_;
  std::forward_list<block> more_;
  block* current_ = &first_;
  std::size_t used_ = 0;
};

struct recorder {
  recorder(ir::trace& target, const ir::origin& origin, const void* frame)
      : out(target), source(origin), stack_top(frame) {
    static std::atomic<std::uint32_t> counter;
    while (serial == 0) serial = counter.fetch_add(1, std::memory_order_relaxed);
  }

  [[noreturn]] void fail(std::string_view text, detail::site where = {}) const {
    throw usage_error(fmt::format("{} {}", source.prefix(where), text));
  }

  operand append(const ir::node& node) {
    if (out.nodes.size() >= ir::most_nodes) {
      fail(fmt::format("has more than {} operations.\nC++ loops unroll while tracing: use yoke::for_ for long ones.",
                       ir::most_nodes));
    }
    out.nodes.push_back(node);
    return {out.nodes.size() - 1, serial, ir::is_comparison(node.code) ? scalar::boolean : node.type};
  }

  operand append_value(op code, scalar type, std::uint64_t bits) {
    out.values.push_back(bits);
    return append({.code = code, .type = type, .a = static_cast<id>(out.values.size() - 1)});
  }

  detail::array_handle append_array(const detail::memory& elements) {
    out.arrays.push_back(elements);
    return {static_cast<std::uint32_t>(out.arrays.size() - 1), serial};
  }

  void require_own(std::uint32_t trace, detail::site where = {}) const {
    if (trace != serial) {
      fail("uses a traced value that escaped from another launch.\nPass data between launches in a view or a buffer.",
           where);
    }
  }

  id use(operand value) {
    if (value.trace == 0) value = append_value(op::constant, value.type, value.payload);
    require_own(value.trace);
    return static_cast<id>(value.payload);
  }

  void open() {
    if (++depth > ir::deepest_nesting) {
      fail(fmt::format("nests control more than {} deep.\nFlatten it; a long else_if_ chain can become a yoke::table.",
                       ir::deepest_nesting));
    }
  }

  ir::trace& out;
  const ir::origin& source;
  const void* stack_top;
  std::uint32_t serial = 0;
  std::size_t depth = 0;
  std::size_t loops = 0;
  std::bitset<ir::deepest_nesting + 1> past_test;  ///< For each open loop, from 1.
  std::int64_t private_bytes = 0;
  reference_arena references;
};

thread_local recorder* active = nullptr;

recorder& current(detail::site where = {}) {
  if (active == nullptr) {
    throw usage_error(
        (where.line == 0 ? "" : fmt::format("{}:{}: ", where.file, where.line)) +
        "a traced value, or an element of a view or a buffer, is used outside a kernel.\nKernels take their index as "
        "auto or yoke::i64. In plain C++, index the container itself, or call to_vector().");
  }
  return *active;
}

operand convert_plain(scalar type, operand value) {
  if (value.trace != 0) current();
  const ir::standard_float_mode mode;
  return {ir::evaluate(op::cast, type, value.type, value.payload), 0, type};
}

}  // namespace

void ir::record_trace(trace& into, const origin& source, void (*body)(void*), void* context) {
  into.nodes.clear();
  into.sites.clear();
  into.tables.clear();
  into.values.clear();
  into.arrays.clear();
  into.owners.clear();
  recorder state(into, source, __builtin_frame_address(0));
  struct restore {
    recorder* outer;
    ~restore() { active = outer; }
  } const scope{std::exchange(active, &state)};
  body(context);
  if (state.depth != 0) state.fail("caught an exception inside if_, while_ or for_.\nLet it leave the kernel.");
}

bool ir::is_tracing() { return active != nullptr; }

namespace detail {

operand record(op code, scalar type, operand a) {
  recorder& r = current();
  return r.append({.code = code, .type = type, .a = r.use(a)});
}

operand record(op code, scalar type, operand a, operand b) {
  recorder& r = current();
  return r.append({.code = code, .type = type, .a = r.use(a), .b = r.use(b)});
}

operand record(op code, scalar type, const operand& a, const operand& b, const operand& c) {
  recorder& r = current();
  return r.append({.code = code, .type = type, .a = r.use(a), .b = r.use(b), .c = r.use(c)});
}

operand record_variable(scalar type, operand value) {
  return active == nullptr ? convert_plain(type, value) : record(op::cast, type, value);
}

void record_assignment(operand& target, operand value) {
  if (active == nullptr) {
    target = convert_plain(target.type, value);
  } else if (target.trace == 0) {
    active->fail(
        "assigns to a traced variable that was declared outside it.\nDeclare the variable inside the kernel, "
        "and store results in a view or a buffer.");
  } else {
    record(op::set, target.type, target, value);
  }
}

operand record_lookup(std::span<const std::uint32_t> words, operand index) {
  recorder& r = current();
  r.out.tables.push_back(words);
  return r.append(
      {.code = op::lookup, .type = scalar::u32, .a = r.use(index), .b = static_cast<id>(r.out.tables.size() - 1)});
}

operand record_parameter(scalar type) { return current().append_value(op::argument, type, 0); }

array_handle record_array_parameter(scalar type) { return current().append_array({.type = type}); }

array_handle record_array(const memory& elements, site where) {
  recorder& r = current(where);
  // Parameters and private arrays have a stride of 0 here, so no view equals one.
  const auto found = std::find(r.out.arrays.begin(), r.out.arrays.end(), elements);
  if (found == r.out.arrays.end()) return r.append_array(elements);
  return {static_cast<std::uint32_t>(found - r.out.arrays.begin()), r.serial};
}

array_handle record_array(const memory& elements, const std::shared_ptr<const void>& owner) {
  auto& owners = current().out.owners;
  if (std::find(owners.begin(), owners.end(), owner) == owners.end()) owners.push_back(owner);
  return record_array(elements);
}

array_handle record_private_array(scalar type, std::int64_t count, site where) {
  recorder& r = current();
  r.private_bytes += std::min(count, ir::most_private_bytes + 1) * ir::size_of(type);
  if (r.private_bytes > ir::most_private_bytes) {
    r.fail(
        fmt::format("declares more than {} bytes of yoke::array for each item.\nKeep large scratch data in a buffer.",
                    ir::most_private_bytes),
        where);
  }
  const array_handle array = r.append_array({.type = type});
  r.append({.code = op::clear, .type = type, .a = array.slot, .b = static_cast<id>(count)});
  return array;
}

operand record_array_size(array_handle array) {
  recorder& r = current();
  r.require_own(array.trace);
  return r.append({.code = op::array_size, .type = scalar::i64, .a = array.slot});
}

operand record_element(array_handle array, operand index, site where) {
  recorder& r = current();
  r.require_own(array.trace, where);
  if (r.out.sites.empty() || r.out.sites.back() != where) r.out.sites.push_back(where);
  return r.append({.code = op::element,
                   .type = r.out.arrays[array.slot].type,
                   .a = array.slot,
                   .b = r.use(index),
                   .c = static_cast<id>(r.out.sites.size() - 1)});
}

void* reference_storage() { return current().references.allocate(); }

void require_outside_kernel(const void* container, site where) {
  if (active == nullptr) return;
  const std::less<> below;
  if (below(__builtin_frame_address(0), container) && below(container, active->stack_top)) {
    active->fail(
        "uses one of its own local containers, which is gone before the kernel runs.\nUse a yoke::table for "
        "constants, or a yoke::array for scratch data.",
        where);
  }
}

void record_marker(op code, site where) {
  recorder& r = current();
  if (code == op::loop_begin) {
    r.open();
    r.past_test[++r.loops] = false;
  } else if (code == op::loop_end) {
    --r.depth;
    --r.loops;
  } else if ((code == op::break_loop || code == op::continue_loop) && !r.past_test[r.loops]) {
    r.fail(
        "calls break_ or continue_ outside the body of a while_ or for_.\nA C++ loop unrolls and cannot be left early: "
        "use "
        "yoke::for_, or yoke::return_ to end the item.",
        where);
  }
  r.append({.code = code});
}

void record_condition(op code, operand condition) {
  recorder& r = current();
  if (code == op::if_begin) r.open();
  if (code == op::loop_test) r.past_test[r.loops] = true;
  record(code, scalar::boolean, condition);
}

void close_chain(branch_chain& chain) {
  recorder& r = current();
  chain.trace = r.serial;
  chain.first_end = static_cast<std::uint32_t>(r.out.nodes.size());
  for (std::uint32_t k = 0; k < chain.depth; ++k) r.append({.code = op::if_end});
  r.depth -= chain.depth;
}

void reopen_chain(const branch_chain& chain, bool adopt, site where) {
  recorder& r = current();
  r.require_own(chain.trace, where);
  auto& nodes = r.out.nodes;
  if (chain.depth == 0 || nodes[chain.first_end].code != op::if_end ||
      (!adopt && nodes.size() != chain.first_end + chain.depth)) {
    r.fail("has an else_ or else_if_ that does not directly follow its if_.\nChain the calls.", where);
  }
  std::fill_n(nodes.begin() + chain.first_end, chain.depth, ir::node{});
  nodes[chain.first_end].code = op::else_begin;
  r.depth += chain.depth;
}

void refuse(site where, const char* text) { throw usage_error(fmt::format("{}:{}: {}", where.file, where.line, text)); }

}  // namespace detail
}  // namespace yoke
