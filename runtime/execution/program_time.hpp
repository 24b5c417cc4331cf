#pragma once

// How long the whole program has run and will run, in the seconds that it would take with the host alone.

#include "preparation_budget.hpp"
#include "programs/variant.hpp"

namespace yoke::runtime {

/// Counts launches under `auto`: their time on the host, and how much of that an accelerator saved.
void count_launch_seconds(double on_host, double saved = 0);
double launch_seconds();

/// A program is known by its file, and by the first few kernels that take it any time, with their sizes. This looks up
/// how long it went on after this kernel in earlier runs, and has this run's time kept for later ones.
void recall_program(const variant& code, std::int64_t items);

/// A launch is running that should take this much longer.
void foresee(double seconds);

scheduler::program_times program_times();

}  // namespace yoke::runtime
