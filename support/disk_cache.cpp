// An entry is the file entries/S/DIGEST.KIND, where DIGEST is of its key and S is that digest's first digit. It holds a
// line with the format's version and a checksum of the key and the value, then the value. It appears by a rename, so
// nobody sees half of one. Each S keeps to its part of the limit, so that making room reads only a few names.

#include "disk_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "build_id.hpp"
#include "environment.hpp"
#include "room.hpp"

namespace yoke::support {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view shards = "0123456789abcdef";
constexpr std::size_t digest_digits = 32;

fs::path shard_folder(char shard) { return cache_folder() / "entries" / std::string(1, shard); }

/// Empty if nothing is kept.
fs::path entry_path(entry_kind kind, std::string_view key) {
  if (cache_folder().empty() || cache_limit_bytes().value_or(0) == 0) return {};
  const std::string name = digest(build_id() + '\n' + std::string(key));
  return shard_folder(name.front()) / fmt::format("{}.{}", name, entry_kind_names[static_cast<std::size_t>(kind)]);
}

std::string header(const fs::path& path, std::string_view value) {
  return fmt::format("yoke-cache 2 {}\n", digest(path.filename().string() + digest(value)));
}

/// With the drafts that crashed processes left.
std::vector<cache_entry> entries_in(char shard) {
  std::vector<cache_entry> found;
  std::error_code failure;
  for (fs::directory_iterator file(shard_folder(shard), failure); !failure && file != end(file);
       file.increment(failure)) {
    const std::string name = file->path().filename();
    if (name.find_first_not_of(shards) != digest_digits) continue;
    const auto is_kind = [&](std::string_view kind) { return name.substr(digest_digits + 1).starts_with(kind); };
    const auto kind =
        static_cast<std::size_t>(std::ranges::find_if(entry_kind_names, is_kind) - entry_kind_names.begin());
    std::error_code gone;
    const std::uint64_t bytes = file->file_size(gone);
    if (!gone && kind < entry_kind_names.size()) found.push_back({*file, kind, bytes, file->last_write_time(gone)});
  }
  return found;
}

void make_room(char shard) {
  constexpr std::size_t most_entries = 512;
  std::vector<cache_entry> found = entries_in(shard);
  std::sort(found.begin(), found.end(), [](const cache_entry& a, const cache_entry& b) { return a.used > b.used; });
  std::uint64_t bytes = 0;
  std::error_code ignored;
  for (std::size_t k = 0; k < found.size(); ++k) {
    bytes += found[k].bytes;
    if (bytes > cache_limit_bytes().value_or(0) / shards.size() || k >= most_entries)
      fs::remove(found[k].path, ignored);
  }
}

}  // namespace

fs::path cache_folder() {
  for (const auto& [name, below] :
       {std::pair("YOKE_CACHE_DIR", ""), {"XDG_CACHE_HOME", "/yoke"}, {"HOME", "/.cache/yoke"}}) {
    const char* folder = variable(name);
    if (*folder != '\0') return std::string(folder) + below;
  }
  return {};
}

std::optional<std::uint64_t> cache_limit_bytes() {
  const char* setting = variable("YOKE_CACHE_MB");
  const std::string_view text = *setting == '\0' ? "512" : setting;
  std::uint32_t megabytes = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), megabytes);
  if (end != text.end() || failure != std::errc()) return std::nullopt;
  return std::uint64_t{megabytes} << 20;
}

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> read_cache(entry_kind kind, std::string_view key) {
  const fs::path path = entry_path(kind, key);
  // Entries hold machine code, so those that somebody else could have written are not trusted.
  struct stat about{};
  if (stat(path.c_str(), &about) != 0 || !S_ISREG(about.st_mode) || about.st_uid != geteuid() ||
      (about.st_mode & (S_IWGRP | S_IWOTH)) != 0 ||
      static_cast<std::uint64_t>(about.st_size) > cache_limit_bytes().value_or(0) / shards.size())
    return std::nullopt;
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string_view whole = bytes.view();
  const std::string_view value = whole.substr(whole.find('\n') + 1);
  if (!whole.starts_with(header(path, value))) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return std::string(value);
}

void write_cache(entry_kind kind, std::string_view key, std::string_view value) {
  const fs::path path = entry_path(kind, key);
  if (path.empty() || value.size() >= cache_limit_bytes().value_or(0) / shards.size()) return;
  const std::string first_line = header(path, value);
  if (first_line.size() + value.size() > file_size_limit()) return;
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  std::string draft = path.string() + ".XXXXXX";
  const int reserved = mkostemp(draft.data(), O_CLOEXEC);
  if (reserved < 0) return;
  close(reserved);
  const bool written = !(std::ofstream(draft, std::ios::binary) << first_line << value << std::flush).fail();
  if (written) fs::rename(draft, path, ignored);
  fs::remove(draft, ignored);
  make_room(path.filename().string().front());
}

bool cache_is_writable() {
  if (cache_limit_bytes().value_or(0) == 0 || cache_folder().empty() || file_size_limit() == 0) return false;
  std::error_code ignored;
  fs::create_directories(cache_folder() / "entries", ignored);
  return access((cache_folder() / "entries").c_str(), W_OK) == 0;
}

std::vector<cache_entry> cache_entries() {
  std::vector<cache_entry> all;
  for (const char shard : cache_folder().empty() ? "" : shards)
    std::ranges::move(entries_in(shard), std::back_inserter(all));
  return all;
}

}  // namespace yoke::support
