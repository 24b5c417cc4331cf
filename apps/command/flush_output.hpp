#pragma once

#include <cstdio>
#include <stdexcept>

namespace command {

/// Throws if anything that was printed has been lost.
inline void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw std::runtime_error("The output could not be written.");
}

}  // namespace command
