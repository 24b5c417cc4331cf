#include "algorithms/kept_kernel.hpp"

#include <algorithm>
#include <stdexcept>

#include "trace/adoption.hpp"

namespace yoke::runtime {

detail::operand launch_inputs::number(std::int64_t value) {
  if (is_tracing_) return ir::record_argument(value);
  into_.values.push_back(static_cast<std::uint64_t>(value));
  return {};
}

detail::operand launch_inputs::constant(detail::operand plain) {
  shape(plain.type);
  if (is_tracing_) return detail::record_variable(plain.type, plain);
  into_.values.push_back(plain.payload);
  return plain;
}

// A trace has one slot for arrays that are equal.
void launch_inputs::array(const detail::memory& elements) {
  const auto slot = std::ranges::find(into_.arrays, elements) - into_.arrays.begin();
  shape(elements.type, slot);
  if (slot == std::ssize(into_.arrays)) into_.arrays.push_back(elements);
}

void launch_inputs::function(const item_function& callee) {
  shape(callee.serial());
  const ir::trace& recorded = callee.recorded();
  if (is_tracing_) return ir::adopt_inputs(recorded);
  into_.values.insert(into_.values.end(), recorded.values.begin(), recorded.values.end());
  std::ranges::remove_copy_if(recorded.arrays, std::back_inserter(into_.arrays), ir::is_private);
  into_.owners.insert(into_.owners.end(), recorded.owners.begin(), recorded.owners.end());
}

std::shared_ptr<program> kept_kernel::find(ir::trace& inputs,
                                           support::function_ref<std::shared_ptr<program>()> make) const {
  inputs.nodes.clear();
  inputs.values.assign(ir::dimensions, 0);
  inputs.arrays.clear();
  launch_inputs listed(inputs, false);
  declare_(listed);
  std::shared_ptr<program> code = program_under(listed.key_, make);
  const ir::trace& first = code->first_trace();
  inputs.values.insert(inputs.values.end(), first.values.begin() + std::ssize(inputs.values), first.values.end());
  inputs.arrays.insert(inputs.arrays.end(), first.arrays.begin() + std::ssize(inputs.arrays), first.arrays.end());
  return code;
}

ir::trace kept_kernel::record(support::function_ref<void(std::span<const detail::operand>)> body,
                              ir::origin source) const {
  ir::trace recorded;
  auto whole = [&] {
    const std::array indices{detail::record_index(), detail::record_index(), detail::record_index()};
    launch_inputs listed(recorded, true);
    declare_(listed);
    const auto nodes = std::ssize(recorded.nodes);
    const auto arrays = std::ssize(recorded.arrays);
    body(indices);
    if (!std::all_of(recorded.arrays.begin() + arrays, recorded.arrays.end(), ir::is_private) ||
        std::ranges::count(recorded.nodes.begin() + nodes, recorded.nodes.end(), ir::op::argument, &ir::node::code) > 0)
      throw std::logic_error("a kept kernel uses an input that it did not declare");
  };
  source.has_own_items = true;
  ir::record_trace(recorded, detail::body_of(whole, whole), source);
  return recorded;
}

}  // namespace yoke::runtime
