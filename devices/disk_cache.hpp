#pragma once

// Values kept between runs in YOKE_CACHE_DIR, or else in the user's cache folder. Any entry may be lost at any time, so
// nothing here fails: a damaged, missing or unwritable entry is a miss.

#include <optional>
#include <string>
#include <string_view>

namespace yoke::devices {

std::optional<std::string> read_cache(std::string_view key);
void write_cache(std::string_view key, std::string_view value);

}  // namespace yoke::devices
