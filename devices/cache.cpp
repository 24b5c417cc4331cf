// The cache on disk as users see it: its summary, clearing it, and the errors of its settings.

#include "cache.hpp"

#include <fmt/format.h>

#include <yoke/cache.hpp>
#include <yoke/error.hpp>

#include "disk_cache.hpp"
#include "environment.hpp"

namespace yoke {
namespace {

std::uint64_t checked_limit() {
  if (const auto limit = support::cache_limit_bytes()) return *limit;
  throw usage_error(fmt::format("YOKE_CACHE_MB is \"{}\".\nSet it to a whole number of megabytes, or unset it.",
                                support::variable("YOKE_CACHE_MB")));
}

}  // namespace

bool devices::can_keep_code() { return checked_limit() > 0 && support::cache_is_writable(); }

cache_summary inspect_cache() {
  cache_summary summary{support::cache_folder(), checked_limit()};
  for (const std::string_view kind : support::entry_kind_names) summary.sections.push_back({std::string(kind)});
  for (const support::cache_entry& found : support::cache_entries()) {
    ++summary.sections[found.kind].entries;
    summary.sections[found.kind].bytes += found.bytes;
  }
  return summary;
}

void clear_cache() {
  for (const support::cache_entry& found : support::cache_entries()) {
    std::error_code failure;
    std::filesystem::remove(found.path, failure);
    if (!failure) continue;
    throw error(fmt::format("cannot delete {}: {}.\nCheck the permissions of the cache's folder.", found.path.string(),
                            failure.message()));
  }
}

}  // namespace yoke
