#include "calc/functions/pairs.hpp"

namespace calc {

paired_lists::list::list(tracer& within, const operand_set& operands) : member(operands.members[0]) {
  if (operands.ranges.empty()) return;
  const area shape = within.area_of(*operands.ranges[0]);
  width = shape.width;
  length = select(within.have_one_shape(operands), shape.height * width, 0);
  end_of_data = within.end_of_data(nullptr, operands, false).value_or(shape.height) * width;
}

paired_lists::paired_lists(call& c) : tracer_(c.within()), a_(tracer_, c.operands()[0]), b_(tracer_, c.operands()[1]) {
  c.check_lists();
}

void paired_lists::for_each(const std::function<void(const value&, const value&)>& visit) const {
  yoke::for_(0, min(length(), max(a_.end_of_data, b_.end_of_data)), [&](const i64& k) {
    const value a = tracer_.cell_in(*a_.member, k / a_.width, k % a_.width);
    visit(a, tracer_.cell_in(*b_.member, k / b_.width, k % b_.width));
  });
}

}  // namespace calc
