#pragma once

// What Yoke keeps on disk between runs. Deleting any of it, at any time, only costs the time to make it again.

#include <cstdint>
#include <string>
#include <vector>

namespace yoke {

/// The entries of one kind.
struct cache_section {
  std::string kind{};         ///< Such as "host-code", "opencl-binary", "rates" or "probe".
  std::uint64_t entries = 0;  ///< How many there are.
  std::uint64_t bytes = 0;    ///< Their size together.
};

/// The cache as it is on disk.
struct cache_summary {
  std::string folder{};                   ///< Empty if the environment names none, so that nothing is kept.
  std::uint64_t limit_bytes = 0;          ///< As YOKE_CACHE_MB sets it.
  std::vector<cache_section> sections{};  ///< One for each kind of entry.
};

/// Tells where the cache is and what it holds. Throws usage_error if YOKE_CACHE_MB is not a number.
cache_summary inspect_cache();

/// Deletes Yoke's entries, and nothing else in the folder. Throws yoke::error if one cannot be deleted.
void clear_cache();

}  // namespace yoke
