#include "disk_cache.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

// An entry is a file named by its key's hash. It holds a line with the format's version and a checksum of the key and
// the value, then the value.

namespace yoke::devices {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> entry_path(std::string_view key) {
  for (const auto& [variable, below] :
       {std::pair("YOKE_CACHE_DIR", ""), {"XDG_CACHE_HOME", "yoke"}, {"HOME", ".cache/yoke"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0')
      return fs::path(folder) / below / fmt::format("{:016x}", XXH3_64bits(key.data(), key.size()));
  }
  return std::nullopt;
}

std::string header(std::string_view key, std::string_view value) {
  return fmt::format("yoke-cache 1 {:016x}",
                     XXH3_64bits_withSeed(value.data(), value.size(), XXH3_64bits(key.data(), key.size())));
}

}  // namespace

std::optional<std::string> read_cache(std::string_view key) {
  const std::optional<fs::path> path = entry_path(key);
  if (!path) return std::nullopt;
  std::ifstream file(*path, std::ios::binary);
  std::string first_line;
  if (!std::getline(file, first_line)) return std::nullopt;
  std::string value(std::istreambuf_iterator<char>(file), {});
  return first_line == header(key, value) ? std::optional(std::move(value)) : std::nullopt;
}

void write_cache(std::string_view key, std::string_view value) {
  const std::optional<fs::path> path = entry_path(key);
  if (!path) return;
  std::error_code ignored;
  fs::create_directories(path->parent_path(), ignored);
  const fs::path draft = fmt::format("{}.{}", path->string(), gettid());
  std::ofstream(draft, std::ios::binary) << header(key, value) << '\n' << value;
  fs::rename(draft, *path, ignored);
  fs::remove(draft, ignored);
}

}  // namespace yoke::devices
