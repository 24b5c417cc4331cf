#include "planning/survey.hpp"

#include <algorithm>

namespace yoke::runtime {
namespace {

double bytes_in(const ir::region& sets) {
  double bytes = 0;
  for (const ir::strided_set& set : sets)
    bytes += static_cast<double>(ir::is_fine_grained(set) ? set.extent() : set.bytes());
  return bytes;
}

alias_survey survey_whole(const ir::alias_footprint& whole) {
  // Accumulators may share their bytes with other alias sets, so devices must not keep parts of them.
  return {.hull = whole.hull(),
          .bytes = {.read = bytes_in(whole.inputs()), .written = bytes_in(whole.writes)},
          .is_interleaved = whole.accumulates != ir::op::nothing,
          .is_in_out = ir::may_overlap(whole.reads, whole.writes)};
}

void compare_halves(alias_survey& seen, const ir::alias_footprint& lower, const ir::alias_footprint& upper) {
  const double in = seen.bytes.read;
  const double out = seen.bytes.written;
  const double in_twice = std::clamp(bytes_in(lower.inputs()) + bytes_in(upper.inputs()) - in, 0.0, in);
  const double out_twice = std::clamp(bytes_in(lower.writes) + bytes_in(upper.writes) - out, 0.0, out);
  seen.is_common = out == 0 && in_twice > in / 4;
  seen.bytes = {.read = in - in_twice,
                .written = out - out_twice,
                .common = seen.is_common ? in_twice : 0,
                .per_chunk = seen.is_common ? 0 : in_twice + out_twice,
                .per_chunk_read = seen.is_common ? 0 : in_twice};
  if (out == 0) return;
  const ir::interval_set lower_writes = ir::intervals_around(lower.writes);
  const ir::interval_set upper_writes = ir::intervals_around(upper.writes);
  seen.is_interleaved |= lower_writes.overlaps(upper_writes);
  seen.has_shared_borders = lower_writes.overlaps(ir::intervals_around(upper.reads)) ||
                            upper_writes.overlaps(ir::intervals_around(lower.reads));
}

}  // namespace

survey::survey(const variant& code, const launch_request& call) : survey(code.footprint(call, 0, call.range.items())) {}

survey::survey(ir::footprint regions) : whole(std::move(regions)) {
  aliases.reserve(whole.size());
  for (const ir::alias_footprint& own : whole) aliases.push_back(survey_whole(own));
}

survey::survey(const variant& code, const launch_request& call, std::int64_t unit) : survey(code, call) {
  // A round cut might hide a conflict that others have.
  const std::int64_t units = call.range.items() / unit;
  const std::int64_t cut = units < 2 ? 0 : (units / 2 | 1) * unit;
  const ir::footprint lower = code.footprint(call, 0, cut);
  const ir::footprint upper = code.footprint(call, cut, call.range.items());
  conflict = ir::find_conflict(std::array{&lower, &upper});
  for (std::size_t alias = 0; alias < whole.size(); ++alias) compare_halves(aliases[alias], lower[alias], upper[alias]);
}

}  // namespace yoke::runtime
