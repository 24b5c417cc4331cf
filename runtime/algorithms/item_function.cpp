#include "algorithms/item_function.hpp"

#include <algorithm>
#include <yoke/error.hpp>

#include "api/users_lambda.hpp"
#include "hashing.hpp"

namespace yoke::runtime {

item_function::item_function(detail::traced_function body,
                             support::function_ref<ir::scalar(std::size_t, ir::scalar)> type, const ir::origin& source)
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
  program_of_lambda(recorded_, whole, identity, source, checking(source));
  if (std::ranges::find(recorded_.nodes, ir::op::finish, &ir::node::code) != recorded_.nodes.end()) {
    throw usage_error(source.prefix() +
                      " calls return_, but must give a value.\nAssign to a variable under yoke::if_, and return that.");
  }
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

std::vector<detail::memory> item_function::arrays_in_doubt(launch& items) const {
  workspace space;
  auto whole = [&] {
    std::array<detail::operand, ir::dimensions> indices;
    for (unsigned d = 0; d < items.rank; ++d) indices[d] = detail::record_parameter(ir::scalar::i64);
    // The loads that the value depends on must not be dropped as dead.
    for (const detail::operand& leaf : (*this)({indices.data(), items.rank})) {
      detail::record_condition(ir::op::if_begin, leaf);
      detail::branch_chain chain{.depth = 1};
      detail::close_chain(chain);
    }
  };
  ir::record_trace(space.recorded, detail::body_of(whole, whole), items.source);
  const std::shared_ptr<kernel_state> code = bind(*program_for(space.recorded, identity), space, items);
  items.bound = {};
  std::vector<detail::memory> in_doubt;
  if (!code->kernel.guards) return in_doubt;
  for (const ir::instruction& access : code->kernel.guards->accesses)
    in_doubt.push_back(space.recorded.arrays[access.immediate]);
  return in_doubt;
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
