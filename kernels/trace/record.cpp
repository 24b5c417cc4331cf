#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <yoke/detail/operands.hpp>
#include <yoke/error.hpp>

#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"
#include "trace/recorder.hpp"

namespace yoke {
namespace {

using detail::operand;
using ir::id;
using ir::op;
using ir::recorder;
using ir::scalar;

thread_local recorder* active = nullptr;

operand convert_plain(scalar type, operand value) {
  if (value.trace != 0) ir::current_recorder();
  const ir::standard_float_mode mode;
  return {ir::evaluate(op::cast, type, value.type, value.payload), 0, type};
}

/// The recorder lies above this frame, and all that the kernel declares below it.
[[gnu::noinline]] void call_kernel(recorder& state, const detail::traced_body& body) {
  state.stack_top = ir::address_of(__builtin_frame_address(0));
  body.call(body.context);
  if (state.depth != 0) state.fail("caught an exception inside if_, while_ or for_.\nLet it leave the kernel.");
}

/// Frames that have returned count too. The search ends where an unlimited stack may have other memory.
bool is_in_kernels_stack(const recorder& r, const void* place) {
  constexpr std::int64_t deepest = std::int64_t{8} << 20;
  const std::int64_t address = ir::address_of(place);
  const std::int64_t here = ir::address_of(__builtin_frame_address(0));
  if (address >= r.stack_top || address < here - deepest) return false;
  if (address >= here) return true;
  const support::interval stack = ir::own_stack();
  return stack.size() > 0 && address >= stack.first;
}

/// A variable of the team has one value for all members.
void require_members_own(const recorder& r, operand target) {
  if (!r.phase || target.trace != r.serial || target.payload > r.phase->first_node) return;
  if (r.out.nodes[target.payload].code == op::element || std::ranges::count(r.per_member_variables, target.payload) > 0)
    return;
  r.fail(
      "assigns, inside each, to a variable of the whole team, or draws from the team's random_stream.\nDeclare it "
      "inside each or as a yoke::per_member, and combine the members' values with team.reduce.",
      r.phase->where);
}

/// Refuses a jump out of a phase, which would take one member past the barrier.
void require_within_phase(const recorder& r, op jump, detail::site where) {
  if (!r.phase || (jump != op::finish && r.loops > r.phase->outer_loops)) return;
  r.fail(
      "leaves each with break_, continue_ or return_, so one member would miss the team's barrier.\nPut the rest of "
      "the phase under yoke::if_, or decide for the whole team after each.",
      where);
}

}  // namespace

std::uint32_t ir::new_trace_serial() {
  static constinit std::atomic<std::uint32_t> counter;
  std::uint32_t serial = 0;
  while (serial == 0) serial = counter.fetch_add(1, std::memory_order_relaxed);
  return serial;
}

recorder* ir::active_recorder() { return active; }

recorder& ir::current_recorder(detail::site where) {
  if (active == nullptr) {
    throw usage_error(
        (where.line == 0 ? "" : fmt::format("{}:{}: ", where.file, where.line)) +
        "a traced value, or an element of a view or a buffer, is used outside a kernel.\nKernels take their index as "
        "auto or yoke::i64. In plain C++, index the container itself, or call to_vector().");
  }
  return *active;
}

[[gnu::noinline]] void ir::record_trace(trace& into, const detail::traced_body& body, const origin& source,
                                        const tracing_options& how) {
  into.nodes.clear();
  into.sites.clear();
  into.tables.clear();
  into.values.clear();
  into.arrays.clear();
  into.owners.clear();
  into.has_plain_code = false;
  recorder state(into, body, source, how, __builtin_frame_address(0));
  struct restore {
    recorder* outer;
    ~restore() { active = outer; }
  } const scope{std::exchange(active, &state)};
  call_kernel(state, body);
  if (state.after_return) state.after_return->compare();
  refuse_plain_changes(state);
}

bool ir::is_tracing() { return active != nullptr; }

namespace detail {

std::uint32_t trace_length() { return active == nullptr ? 0 : static_cast<std::uint32_t>(active->out.nodes.size()); }

operand record(op code, scalar type, operand a) {
  recorder& r = ir::current_recorder();
  return r.append({.code = code, .type = type, .a = r.use(a)});
}

operand record(op code, scalar type, operand a, operand b) {
  recorder& r = ir::current_recorder();
  return r.append({.code = code, .type = type, .a = r.use(a), .b = r.use(b)});
}

operand record(op code, scalar type, const operand& a, const operand& b, const operand& c) {
  recorder& r = ir::current_recorder();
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
    require_members_own(*active, target);
    record(op::set, target.type, target, value);
  }
}

operand record_lookup(std::span<const std::uint32_t> words, operand index) {
  recorder& r = ir::current_recorder();
  r.out.tables.push_back(words);
  return r.append(
      {.code = op::lookup, .type = scalar::u32, .a = r.use(index), .b = static_cast<id>(r.out.tables.size() - 1)});
}

operand record_parameter(scalar type) { return ir::current_recorder().append_value(op::argument, type, 0); }

array_handle record_array_parameter(scalar type) { return ir::current_recorder().append_array({.type = type}); }

array_handle record_array(const memory& elements, site where) {
  recorder& r = ir::current_recorder(where);
  // Parameters and private arrays have a stride of 0 here, so no view equals one.
  const auto found = std::find(r.out.arrays.begin(), r.out.arrays.end(), elements);
  if (found != r.out.arrays.end()) return {static_cast<std::uint32_t>(found - r.out.arrays.begin()), r.serial};
  if (elements.life.has_ended()) ir::refuse_freed(r.source.prefix(where));
  require_outside_kernel(elements.data, where);
  if (r.on_view != nullptr) (*r.on_view)(elements);
  return r.append_array(elements);
}

array_handle record_array(const memory& elements, const std::shared_ptr<const void>& owner) {
  auto& owners = ir::current_recorder().out.owners;
  if (std::find(owners.begin(), owners.end(), owner) == owners.end()) owners.push_back(owner);
  return record_array(elements);
}

array_handle record_private_array(scalar type, std::int64_t count, site where) {
  recorder& r = ir::current_recorder();
  const bool is_teams = r.members != 0 && !r.phase;
  const std::int64_t most = is_teams ? ir::most_team_bytes : ir::most_private_bytes;
  std::int64_t& bytes = is_teams ? r.team_bytes : r.private_bytes;
  bytes += (count < 0 || count > most ? most + 1 : count) * ir::size_of(type);
  if (bytes > most) {
    r.fail(fmt::format("declares more than {} bytes of {}.\nKeep large scratch data in a buffer.", most,
                       is_teams ? "team_array and per_member for each team" : "yoke::array for each item"),
           where);
  }
  const array_handle array = r.append_array({.type = type});
  if (!is_teams) r.private_arrays.push_back(array.slot);
  r.append({.code = op::clear, .type = type, .a = array.slot, .b = static_cast<id>(count)});
  return array;
}

operand record_array_size(array_handle array) {
  recorder& r = ir::current_recorder();
  r.require_own(array.trace);
  return r.append({.code = op::array_size, .type = scalar::i64, .a = array.slot});
}

operand record_element(array_handle array, operand index, site where) {
  recorder& r = ir::current_recorder();
  r.require_own(array.trace, where);
  if (r.out.sites.empty() || r.out.sites.back() != where) r.out.sites.push_back(where);
  return r.append({.code = op::element,
                   .type = r.out.arrays[array.slot].type,
                   .a = array.slot,
                   .b = r.use(index),
                   .c = static_cast<id>(r.out.sites.size() - 1)});
}

operand record_atomic(op code, operand target, operand value, operand expected) {
  recorder& r = ir::current_recorder();
  const ir::node place = r.out.nodes[r.use(target)];
  const bool compares = code == op::atomic_compare_exchange;
  if (place.code == op::element && std::ranges::find(r.private_arrays, place.a) == r.private_arrays.end())
    return compares ? record(code, target.type, target, value, expected) : record(code, target.type, target, value);
  // No other item can see it.
  const operand before = record_variable(target.type, target);
  if (compares) {
    const scalar word = ir::unsigned_of(target.type);
    const operand wanted = record(op::bit_cast, word, record_variable(target.type, expected));
    const operand matches = record(op::equal, word, record(op::bit_cast, word, before), wanted);
    value = record(op::select, target.type, matches, value, before);
  } else if (code != op::atomic_exchange) {
    value = record(ir::effect_of(code), target.type, before, value);
  }
  record_assignment(target, value);
  return before;
}

void* reference_storage() { return ir::current_recorder().references.allocate(); }

void require_alive(const memory& elements, site where) {
  if (elements.life.has_ended()) ir::refuse_freed(fmt::format("{}:{}: the call", where.file, where.line));
}

void require_outside_kernel(const void* container, site where) {
  if (active != nullptr && is_in_kernels_stack(*active, container)) {
    active->fail(
        "uses one of its own local containers, which is gone before the kernel runs.\nUse a yoke::table for "
        "constants, or a yoke::array for scratch data.",
        where);
  }
}

void record_marker(op code, site where) {
  recorder& r = ir::current_recorder();
  if (ir::is_jump(code)) require_within_phase(r, code, where);
  if (code == op::loop_begin) {
    r.open();
    r.past_test[++r.loops] = false;
  } else if (code == op::loop_end) {
    --r.depth;
    --r.loops;
  } else if ((code == op::break_loop || code == op::continue_loop) && !r.past_test[r.loops]) {
    r.fail(
        "calls break_ or continue_ outside the body of a while_ or for_.\nA C++ loop unrolls and cannot be left early: "
        "use yoke::for_, or yoke::return_ to end the item.",
        where);
  } else if (code == op::finish && r.reach > 0 && !r.after_return) {
    r.after_return.emplace(r, nullptr, closure(), "the condition of return_", where);
  }
  r.append({.code = code});
}

void record_condition(op code, operand condition) {
  recorder& r = ir::current_recorder();
  if (code == op::if_begin) r.open();
  if (code == op::loop_test) r.past_test[r.loops] = true;
  record(code, scalar::boolean, condition);
}

void close_chain(branch_chain& chain) {
  recorder& r = ir::current_recorder();
  chain.trace = r.serial;
  chain.first_end = static_cast<std::uint32_t>(r.out.nodes.size());
  for (std::uint32_t k = 0; k < chain.depth; ++k) r.append({.code = op::if_end});
  r.depth -= chain.depth;
}

void reopen_chain(const branch_chain& chain, bool adopt, site where) {
  recorder& r = ir::current_recorder();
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
