#include "algorithms/item_function.hpp"

#include <algorithm>
#include <yoke/error.hpp>

#include "api/users_lambda.hpp"
#include "hashing.hpp"

namespace yoke::runtime {
namespace {

/// For a short function, so that a small launch does not grow each vector step by step.
void make_room(ir::trace& recorded) {
  recorded.nodes.reserve(64);
  recorded.sites.reserve(4);
  recorded.values.reserve(16);
  recorded.arrays.reserve(4);
}

}  // namespace

item_function::item_function(detail::traced_function body,
                             support::function_ref<ir::scalar(std::size_t, ir::scalar)> type, const ir::origin& source,
                             bool checks)
    : identity(reinterpret_cast<std::uintptr_t>(body.trace)), leaves_(body.leaves) {
  auto trace = [&] {
    leaves result(leaves_);
    body.trace(body.lambda, result.data());
    // The second copies are the trace's last nodes, with no constant between them.
    for (detail::operand& leaf : result) leaf = detail::record_variable(leaf.type, leaf);
    for (std::size_t k = 0; k < leaves_; ++k) detail::record_variable(type(k, result[k].type), result[k]);
  };
  detail::traced_body whole = detail::body_of(trace, trace);
  whole.captures = body.captures;
  make_room(recorded_);
  serial_ = program_of_lambda(recorded_, whole, identity, source, checks)->serial;
  if (std::ranges::find(recorded_.nodes, ir::op::finish, &ir::node::code) != recorded_.nodes.end()) {
    throw usage_error(source.prefix() +
                      " calls return_, but must give a value.\nAssign to a variable under yoke::if_, and return that.");
  }
}

item_function::item_function(support::function_ref<leaves()> body, const ir::origin& source) {
  auto trace = [&] {
    const leaves result = body();
    leaves_ = result.size();
    for (const detail::operand& leaf : result) detail::record_variable(leaf.type, leaf);
  };
  make_room(recorded_);
  ir::record_trace(recorded_, detail::body_of(trace, trace), source);
  serial_ = program_for(recorded_, identity)->serial;
}

void item_function::replace_trace(ir::trace longer, std::uint64_t of_trace) {
  recorded_ = std::move(longer);
  serial_ = program_for(recorded_, identity ^ of_trace)->serial;
}

bool item_function::is_brief() const {
  const std::vector<ir::node>& nodes = recorded_.nodes;
  return nodes.size() < 100 ||
         (nodes.size() < 300 && std::ranges::count(nodes, ir::op::loop_begin, &ir::node::code) == 0);
}

leaves item_function::operator()(std::span<const detail::operand> arguments) const {
  const detail::operand last = ir::replay(recorded_, arguments);
  leaves result(leaves_);
  for (std::size_t k = 0; k < leaves_; ++k) result[k] = {last.payload + 1 - leaves_ + k, last.trace, type(k)};
  return result;
}

leaves item_function::operator()(std::span<const detail::operand> arguments, const i64& position) const {
  ir::record_users_item(position.handle());
  leaves value = (*this)(arguments);
  ir::record_users_item({});
  return value;
}

std::uint64_t item_function::hash() const {
  return support::hash_of<std::uint64_t>(recorded_.values, support::hash_of<ir::node>(recorded_.nodes, identity));
}

report launch_tiles(const tile_launch& shape, tile_body body, const options& settings, detail::site where) {
  return run_now(shape.tiles.space(), settings, where, [&](workspace& space, launch& call) {
    call.source.has_own_items = true;
    call.users_items = shape.users.items.range.items();
    auto trace = [&] {
      const i64 tile(detail::record_index());
      detail::record_team({1, 1, shape.members}, where);
      body(team<1>({1, 1, shape.members}), tile);
    };
    ir::record_trace(space.recorded, detail::body_of(trace, trace), call.source);
    return bind(*program_for(space.recorded, shape.identity), space, call, &shape.users);
  });
}

}  // namespace yoke::runtime
