#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace command {

/// An output's format follows its name. Returns the extension in lower case, apart from any .gz. Throws a
/// std::runtime_error if that stands for a format which is not among the `writable` ones. One that says nothing of the
/// format, such as .out, passes.
std::string format_of_output(const std::filesystem::path& output, const std::vector<std::string>& writable);

}  // namespace command
