#pragma once

// Gives the host and a CPU's OpenCL driver a core each, so that they stand for two processors.

namespace bench {

/// Limits the host, PoCL and Intel's runtime to one thread each. Call it before the first launch.
void use_one_thread_each();

/// Pins the calling thread to the first of the process's cores, and all others to the second. A thread that starts
/// later takes after its parent, so call it again once each device has run.
void pin_apart();

/// Pins the calling thread to the first (0) or the second (1).
void pin_to_core(unsigned core);

/// Prints what `run` throws, and returns the exit status.
int guarded(int (*run)(int, char**), int argc, char** argv);

}  // namespace bench
