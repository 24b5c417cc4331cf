#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace files {

inline constexpr std::size_t largest_input = std::size_t{1} << 32;

/// All of a file, unpacked if it is gzip. Throws a std::runtime_error that names the file and the cause.
std::string read(const std::filesystem::path& path, std::size_t most_bytes = largest_input);

}  // namespace files
