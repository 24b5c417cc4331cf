#include "data/survey.hpp"

#include <algorithm>

namespace yoke::runtime {
namespace {

double bytes_in(const ir::region& sets) {
  double bytes = 0;
  for (const ir::strided_set& set : sets)
    bytes += static_cast<double>(ir::is_fine_grained(set) ? set.extent() : set.bytes());
  return bytes;
}

alias_survey survey_aliases(const ir::alias_footprint& whole, const ir::alias_footprint& lower,
                            const ir::alias_footprint& upper) {
  const double in = bytes_in(whole.inputs());
  const double out = bytes_in(whole.writes);
  const double in_twice = std::clamp(bytes_in(lower.inputs()) + bytes_in(upper.inputs()) - in, 0.0, in);
  const double out_twice = std::clamp(bytes_in(lower.writes) + bytes_in(upper.writes) - out, 0.0, out);
  const bool is_common = whole.writes.empty() && in_twice > in / 4;
  return {.hull = whole.hull(),
          .bytes = {.read = in - in_twice,
                    .written = out - out_twice,
                    .common = is_common ? in_twice : 0,
                    .per_chunk = is_common ? 0 : in_twice + out_twice},
          .is_common = is_common,
          // Accumulators may share their bytes with other alias sets, so devices must not keep parts of them.
          .is_interleaved = whole.accumulates != ir::op::nothing ||
                            ir::intervals_around(lower.writes).overlaps(ir::intervals_around(upper.writes)),
          .is_in_out = ir::may_overlap(whole.reads, whole.writes)};
}

}  // namespace

survey::survey(const variant& code, const launch& call, std::int64_t unit)
    : whole(code.footprint(call, 0, call.range.items())) {
  // A round cut might hide a conflict that others have.
  const std::int64_t units = call.range.items() / unit;
  const std::int64_t cut = units < 2 ? 0 : (units / 2 | 1) * unit;
  const ir::footprint lower = code.footprint(call, 0, cut);
  const ir::footprint upper = code.footprint(call, cut, call.range.items());
  conflict = ir::find_conflict(std::array{&lower, &upper});
  for (std::size_t alias = 0; alias < whole.size(); ++alias)
    aliases.push_back(survey_aliases(whole[alias], lower[alias], upper[alias]));
}

}  // namespace yoke::runtime
