#pragma once

#include <nlohmann/json.hpp>

#include "support/support.hpp"

namespace yoke::testing {

inline command_result run_knn(const std::string& arguments) {
  return run_command(quoted(YOKE_COMMAND) + " knn " + arguments);
}

inline nlohmann::json knn_json(const std::string& arguments) {
  return nlohmann::json::parse(
      run_command("(" + quoted(YOKE_COMMAND) + " knn " + arguments + " --json 2>/dev/null)").output);
}

}  // namespace yoke::testing
