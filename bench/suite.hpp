#pragma once

namespace bench {

/// Adds the seven problems to Google Benchmark.
void register_suite();

}  // namespace bench
