#include <fmt/format.h>

#include <yoke/cache.hpp>

#include "command/commands.hpp"

namespace command {

void print_cache() {
  const yoke::cache_summary cache = yoke::inspect_cache();
  if (cache.folder.empty()) return fmt::print("Nothing is kept: YOKE_CACHE_DIR, XDG_CACHE_HOME and HOME are unset.\n");
  const auto mebibytes = [](std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); };
  fmt::print("{}, limited to {} MiB\n\n{:<14} {:>8} {:>9}\n", cache.folder, mebibytes(cache.limit_bytes), "kind",
             "entries", "MiB");
  for (const auto& [kind, entries, bytes] : cache.sections)
    fmt::print("{:<14} {:>8} {:>9.2f}\n", kind, entries, mebibytes(bytes));
}

}  // namespace command
