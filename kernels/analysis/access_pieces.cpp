#include "analysis/access_pieces.hpp"

#include <algorithm>

#include "analysis/index_cases.hpp"

namespace yoke::ir {

access access_at(id at, const affine& index, const path_facts& facts) {
  access found{at, index.constant, {}, facts.bounds(index), facts.certain && facts.all_free(index)};
  found.offsets = {index.constant, index.constant};
  for (const auto& [s, coefficient] : index.terms) {
    const value_range range = facts.range_of(s);
    found.first += coefficient * (coefficient > 0 ? range.low : range.high);
    if (s < dimensions) {
      found.steps[s] = coefficient;
    } else {
      found.offsets.low += coefficient * (coefficient > 0 ? range.low : range.high);
      found.offsets.high += coefficient * (coefficient > 0 ? range.high : range.low);
    }
    if (range.high == range.low) continue;
    const wide step = facts.step_of(s);
    found.axes.push_back({magnitude(coefficient) * step, (range.high - range.low) / step + 1});
  }
  for (symbol d = 0; d < dimensions; ++d) {
    const value_range range = facts.range_of(d);
    found.lowest_item[d] = static_cast<std::int64_t>(index.coefficient(d) < 0 ? range.high : range.low);
    found.highest_item[d] = static_cast<std::int64_t>(index.coefficient(d) > 0 ? range.high : range.low);
  }
  return found;
}

piece_recorder::alias_use piece_recorder::use_of(id at) {
  if (uses_.empty()) {
    uses_.resize(kernel_.arrays.size());
    for (id other = 0; other < kernel_.size(); ++other) {
      if (!is_access(kernel_[other].code) || kernel_.array_of(other).is_private()) continue;
      alias_use& use = uses_[kernel_.array_of(other).alias];
      use = {use.is_written || is_write(kernel_[other].code), use.accesses + 1};
    }
  }
  return uses_[kernel_.array_of(at).alias];
}

void piece_recorder::record(id at, const affine& index, const path_facts& facts, detailed_accesses& found) {
  const bool has_colours = values_.traits_of(index).has_colours || !facts.colour_tests.empty();
  const auto is_defined = [&](const affine::term& t) { return values_.definition_of(t.of) != nullptr; };
  if (!has_colours && std::none_of(index.terms.begin(), index.terms.end(), is_defined))
    return found.pieces.push_back(access_at(at, index, facts));

  const auto record_cases = [&](splitting how, const value_range& limits, std::vector<access>& into) {
    for_each_case(values_, index, facts, how, [&](const affine& form, const path_facts& known) {
      access& piece = into.emplace_back(access_at(at, form, known));
      piece.bounds = piece.bounds.meet(known.bounds(index)).meet(limits);
    });
  };
  const alias_use use = use_of(at);
  value_range limits = facts.bounds(index);
  const bool by_colour = has_colours && use.is_written && use.accesses > 1;
  if (by_colour) {
    const std::size_t first = found.by_colour.size();
    record_cases(splitting::by_colour, limits, found.by_colour);
    if (found.by_colour.size() == first) return;
    limits = found.by_colour.back().bounds;
    for (std::size_t k = first; k < found.by_colour.size(); ++k) limits = limits.hull(found.by_colour[k].bounds);
  }
  const std::size_t first = found.pieces.size();
  record_cases(use.is_written ? splitting::everywhere : splitting::at_gaps, limits, found.pieces);
  for (std::size_t k = first; k < found.pieces.size(); ++k) found.pieces[k].has_colours = by_colour;
}

}  // namespace yoke::ir
