#include "algorithms/item_function.hpp"

#include <algorithm>
#include <yoke/error.hpp>

#include "api/users_lambda.hpp"
#include "hashing.hpp"

namespace yoke::runtime {

item_function::item_function(detail::traced_function body, support::function_ref<ir::scalar(ir::scalar)> type,
                             const ir::origin& source)
    : identity(reinterpret_cast<std::uintptr_t>(body.trace)) {
  auto trace = [&] {
    const detail::operand value = body.trace(body.lambda);
    detail::record_variable(type(value.type), value);
  };
  detail::traced_body whole = detail::body_of(trace, trace);
  whole.captures = body.captures;
  program_of_lambda(recorded_, whole, identity, source, checking(source));
  if (std::ranges::find(recorded_.nodes, ir::op::finish, &ir::node::code) != recorded_.nodes.end()) {
    throw usage_error(source.prefix() +
                      " calls return_, but must give a value.\nAssign to a variable under yoke::if_, and return that.");
  }
}

detail::operand item_function::operator()(std::span<const detail::operand> arguments, const i64& position) const {
  ir::record_users_item(position.handle());
  const detail::operand value = (*this)(arguments);
  ir::record_users_item({});
  return value;
}

std::vector<detail::memory> item_function::arrays_in_doubt(launch& items) const {
  workspace space;
  auto whole = [&] {
    std::array<detail::operand, ir::dimensions> indices;
    for (unsigned d = 0; d < items.rank; ++d) indices[d] = detail::record_parameter(ir::scalar::i64);
    const detail::operand value = (*this)({indices.data(), items.rank});
    // The loads that it depends on must not be dropped as dead.
    detail::record_condition(ir::op::if_begin, value);
    detail::branch_chain chain{.depth = 1};
    detail::close_chain(chain);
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

report launch_tiles(std::int64_t rows, std::int64_t cols, const users_checks& users, std::uintptr_t identity,
                    support::function_ref<void(const i64&, const i64&)> body, const options& settings,
                    detail::site where) {
  return run_now(range2(rows, cols).space(), settings, where, [&](workspace& space, launch& call) {
    call.source.has_own_items = true;
    call.users_items = users.items.range.items();
    auto trace = [&] {
      const i64 row(detail::record_parameter(ir::scalar::i64));
      const i64 col(detail::record_parameter(ir::scalar::i64));
      body(row, col);
    };
    ir::record_trace(space.recorded, detail::body_of(trace, trace), call.source);
    return bind(*program_for(space.recorded, identity), space, call, &users);
  });
}

}  // namespace yoke::runtime
