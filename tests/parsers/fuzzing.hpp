#pragma once

// What the targets of scripts/fuzz share. Each defines `try_input`, and aborts on a finding.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

#include "tabular/sheet.hpp"

namespace fuzzing {

void try_input(std::string_view input);

/// Removes and returns all up to the next `end`, which is dropped too.
std::string_view take_until(std::string_view& input, char end);

/// Runs `work`, which may refuse its input as it would to a user. Any other exception is a finding.
void allowing_refusal(const std::function<void()>& work);

void require(bool holds, std::string_view promise);

/// The path of a file of this process, which now has those bytes. Each `name` is one file.
std::filesystem::path file_with(std::string_view bytes, const char* name = "input");

/// Each letter stands for one of the command's flags.
tabular::hints hints_from(std::string_view letters);

}  // namespace fuzzing
