#pragma once

// Values kept between runs in YOKE_CACHE_DIR, or else in the user's cache folder. Any entry may be lost at any time, so
// a damaged, missing or unwritable entry is only a miss. Any number of processes may share the folder.

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::support {

enum class entry_kind : std::uint8_t { host_code, opencl_binary, cuda_binary, rates, probe, tuning };
inline constexpr std::array<std::string_view, 6> entry_kind_names{"host-code", "opencl-binary", "cuda-binary",
                                                                  "rates",     "probe",         "tuning"};

/// Yoke's version and build are part of every key, so `key` holds only the rest of what the value depends on.
std::optional<std::string> read_cache(entry_kind kind, std::string_view key);
/// Makes room by deleting the entries that were used longest ago.
void write_cache(entry_kind kind, std::string_view key, std::string_view value);

/// Whether a new entry could be kept.
bool cache_is_writable();
/// Empty if the environment names none.
std::filesystem::path cache_folder();
/// Nothing if YOKE_CACHE_MB is not a number.
std::optional<std::uint64_t> cache_limit_bytes();

struct cache_entry {
  std::filesystem::path path;
  std::size_t kind;  ///< Its place in entry_kind_names.
  std::uint64_t bytes;
  std::filesystem::file_time_type used;
};

std::vector<cache_entry> cache_entries();

/// 32 hexadecimal digits that stand for the bytes.
std::string digest(std::string_view bytes);

}  // namespace yoke::support
