#pragma once

// A trace is what one call of a kernel's lambda recorded. It is made on every launch, so it is raw: every node is a
// variable that may be assigned, and conversions, loads and checks of scope are left to `lower`.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>
#include <yoke/detail/record.hpp>

#include "ir/launch.hpp"

namespace yoke::ir {

/// | code               | a        | b        | c    |
/// | constant, argument | slot     |          |      |
/// | element            | array    | index    | site |
/// | clear              | array    | count    |      |
/// | array_size         | array    |          |      |
/// | set                | variable | value    |      |
/// | atomics            | element  | value    | expected, if any |
/// | lookup             | index    | table    |      |
/// | item               | position |          |      |
/// | team               | planes   | rows     | columns |
/// | member             | dimension|          |      |
/// | per_member         | array    | variable |      |
/// | scratch            | array    |          |      |
/// | assertion          | array    | the site whose file is its message | |
/// | coordinate         | dimension, or 3 for the turn in a team | | |
/// Other nodes list their operands. `type` is what the operands convert to.
struct node {
  op code = op::nothing;
  scalar type = scalar::boolean;
  std::uint16_t zero = 0;  ///< In place of padding, because nodes are hashed as bytes.
  id a = none;
  id b = none;
  id c = none;

  bool operator==(const node&) const = default;
};

/// The members of a node that are other nodes.
std::vector<id*> inputs_of(node& n);

struct trace {
  // The shape: traces that agree in these share their code.
  std::vector<node> nodes;
  std::vector<detail::site> sites;
  std::vector<std::span<const std::uint32_t>> tables;

  // What may differ from launch to launch. Parameters have the first slots of `values` and `arrays`.
  std::vector<std::uint64_t> values;
  std::vector<detail::memory> arrays;
  std::vector<std::shared_ptr<const void>> owners;
  bool has_plain_code = false;  ///< The kernel called while_tracing.
};

/// Limits on one kernel.
inline constexpr std::size_t most_nodes = 1'000'000;
inline constexpr std::size_t deepest_nesting = 256;
inline constexpr std::int64_t most_private_bytes = std::int64_t{64} * 1024;
inline constexpr std::int64_t most_members = 16'384;
inline constexpr std::int64_t most_team_bytes = std::int64_t{512} * 1024;

/// A number that tells a trace's values from those of others.
std::uint32_t new_trace_serial();

struct tracing_options {
  /// The bytes to watch of each variable that the lambda captured by reference: see plain_watch.hpp.
  std::int64_t reach = 0;
  std::uint32_t serial = new_trace_serial();
  /// Called with each view when the kernel first uses it.
  const std::function<void(const detail::memory&)>* on_view = nullptr;
};

/// Calls `body` and records the kernel language that it uses on this thread, replacing what `into` held.
void record_trace(trace& into, const detail::traced_body& body, const origin& source, const tracing_options& how = {});

template <class Body>
trace record_trace(Body body, const origin& source = {}) {
  trace result;
  record_trace(result, detail::body_of(body, body), source);
  return result;
}

/// Inside a kernel: records all of `callee` again, with `arguments` for its first parameters. Any others become
/// constants. Returns its last node.
detail::operand replay(const trace& callee, std::span<const detail::operand> arguments);

/// Inside a kernel: a number that is an argument of the code from the start, since it will differ between launches.
detail::operand record_argument(std::int64_t value);

/// Inside a kernel whose items each run many of the user's: the accesses from here on are those of the user's item at
/// this position. A plain operand ends that.
void record_users_item(detail::operand position);

/// Whether this thread is inside a kernel's lambda.
bool is_tracing();

}  // namespace yoke::ir
