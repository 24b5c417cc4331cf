#pragma once

#include <oneapi/tbb/parallel_for.h>

namespace bench {

/// Calls `body(from, to)` under oneTBB's default partitioner, for runs of [first, last) that are whole `unit`s.
template <class Body>
void in_parallel(int first, int last, int unit, const Body& body) {
  tbb::parallel_for(tbb::blocked_range(first / unit, last / unit),
                    [&](const auto& part) { body(part.begin() * unit, part.end() * unit); });
}

}  // namespace bench
