#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string_view>

namespace files {

/// Throws std::runtime_error if `path` cannot be written, or is one of `others`. It changes nothing, so that it can be
/// called before the work is done.
void require_writable(const std::filesystem::path& path, std::span<const std::filesystem::path> others = {});

/// The file appears whole, or keeps what it had and a std::runtime_error says why. A name that ends in .gz gets gzip.
void write(const std::filesystem::path& path, std::string_view bytes);

/// Takes the next of a file's bytes.
using sink = std::function<void(std::string_view)>;
/// As `write`, for bytes that come a part at a time. `produce` may throw.
void write_in_parts(const std::filesystem::path& path, const std::function<void(const sink&)>& produce);

}  // namespace files
