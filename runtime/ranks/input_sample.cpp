#include "ranks/input_sample.hpp"

#include <algorithm>

#include "ranks/division.hpp"

namespace yoke::runtime::ranks {
namespace {

/// The word that has the byte with that number among the set's, as far as it is in the set.
ir::interval word_around(const ir::strided_set& set, ir::wide byte) {
  constexpr ir::wide word = 8;
  ir::wide address = set.first;
  ir::wide runs_before = byte / set.run;
  for (const ir::strided_set::axis& along : set.axes) {
    address += runs_before % along.count * along.stride;
    runs_before /= along.count;
  }
  const ir::wide offset = byte % set.run / word * word;
  return {static_cast<std::int64_t>(address + offset),
          static_cast<std::int64_t>(address + std::min(offset + word, set.run))};
}

}  // namespace

std::vector<ir::interval_set> sample_inputs(const variant& code, const launch& call) {
  constexpr ir::wide steps = 31;
  const ir::footprint regions = code.footprint(call, 0, call.range.items());
  std::vector<ir::interval_set> samples(regions.size());
  for (std::size_t alias = 0; alias < regions.size(); ++alias) {
    if (!is_dense(code, call, alias)) continue;
    for (const ir::strided_set& set : regions[alias].reads) {
      for (ir::wide step = 0; step <= steps && set.bytes() > 0; ++step)
        samples[alias].add(word_around(set, (set.bytes() - 1) * step / steps));
    }
  }
  return samples;
}

}  // namespace yoke::runtime::ranks
