#pragma once

// Values kept between runs in YOKE_CACHE_DIR, or else in the user's cache folder. Any entry may be lost at any time, so
// a damaged, missing or unwritable entry is only a miss. Any number of processes may share the folder.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace yoke::devices {

enum class entry_kind : std::uint8_t { host_code, opencl_binary, rates, probe };

/// Yoke's version and build are part of every key, so `key` holds only the rest of what the value depends on.
std::optional<std::string> read_cache(entry_kind kind, std::string_view key);
/// Makes room by deleting the entries that were used longest ago.
void write_cache(entry_kind kind, std::string_view key, std::string_view value);

/// Whether a new entry could be kept. Throws usage_error if YOKE_CACHE_MB is not a number.
bool cache_is_writable();

/// 32 hexadecimal digits that stand for the bytes.
std::string digest(std::string_view bytes);

}  // namespace yoke::devices
