#pragma once

#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace yoke::testing {

inline command_result run_yoke(const std::string& arguments, const std::string& environment = "") {
  return run_command(environment + ' ' + quoted(YOKE_COMMAND) + ' ' + arguments);
}

/// What it prints on standard output with --json.
inline nlohmann::json json_from(const std::string& arguments) {
  return nlohmann::json::parse(
      run_command("(" + quoted(YOKE_COMMAND) + ' ' + arguments + " --json 2>/dev/null)").output);
}

}  // namespace yoke::testing
