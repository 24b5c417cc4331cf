#include "algorithms/item_function.hpp"

#include <algorithm>
#include <yoke/error.hpp>

namespace yoke::runtime {
namespace {

void record_into(ir::trace& into, const ir::origin& source, support::function_ref<void()> body) {
  ir::record_trace(
      into, source, [](void* context) { (*static_cast<support::function_ref<void()>*>(context))(); }, &body);
}

}  // namespace

item_function::item_function(detail::traced_function body, ir::scalar type, const ir::origin& source)
    : identity(reinterpret_cast<std::uintptr_t>(body.trace)) {
  const auto trace = [&] { detail::record_variable(type, body.trace(body.lambda)); };
  record_into(recorded_, source, trace);
  if (std::ranges::find(recorded_.nodes, ir::op::finish, &ir::node::code) != recorded_.nodes.end()) {
    throw usage_error(source.prefix() +
                      " calls return_, but must give a value.\nAssign to a variable under yoke::if_, and return that.");
  }
  if (!checking(source)) return;
  ir::trace second;
  record_into(second, source, trace);
  require_same_trace(recorded_, second, source);
}

void item_function::refuse_out_of_bounds(launch& items) const {
  workspace space;
  record_into(space.recorded, items.source, [&] {
    std::array<detail::operand, ir::dimensions> indices;
    for (unsigned d = 0; d < items.rank; ++d) indices[d] = detail::record_parameter(ir::scalar::i64);
    const detail::operand value = (*this)({indices.data(), items.rank});
    // The loads that it depends on must not be dropped as dead.
    detail::record_condition(ir::op::if_begin, value);
    detail::branch_chain chain{.depth = 1};
    detail::close_chain(chain);
  });
  bind(*program_for(space.recorded, identity), space, items);
  items.bound = {};
}

report launch_tiles(std::int64_t rows, std::int64_t cols, std::int64_t users_items, std::uintptr_t identity,
                    support::function_ref<void(const i64&, const i64&)> body, const options& settings,
                    detail::site where) {
  return run_now(range2(rows, cols).space(), settings, where, [&](workspace& space, launch& call) {
    call.source.has_own_items = true;
    call.users_items = users_items;
    record_into(space.recorded, call.source, [&] {
      const i64 row(detail::record_parameter(ir::scalar::i64));
      const i64 col(detail::record_parameter(ir::scalar::i64));
      body(row, col);
    });
    return bind(*program_for(space.recorded, identity), space, call);
  });
}

}  // namespace yoke::runtime
