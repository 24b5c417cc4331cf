#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace command {

struct find_request {
  std::vector<std::filesystem::path> frames;
  std::vector<std::filesystem::path> fragments;
  std::optional<int> tolerance;
  bool best = false;
  std::int64_t threshold = INT64_MAX;
  std::size_t limit = 10'000;
  bool json = false;
  std::filesystem::path annotate;
};

/// Returns 0 if something was found, 1 if nothing was, and 2 if a frame could not be searched.
int run_find(const find_request& request);

}  // namespace command
