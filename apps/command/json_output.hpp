#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tabular/dataset.hpp"

namespace command {

/// On one line, unless there is an indent. Users' names need not be UTF-8.
inline void print_json(const nlohmann::ordered_json& out, int indent = -1) {
  fmt::print("{}\n", out.dump(indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

/// The fields that a report on learning from a table begins with.
inline nlohmann::ordered_json begin_report(const tabular::dataset& data) {
  return {{"format_version", 1},
          {"task", data.columns.label.is_nominal ? "classification" : "regression"},
          {"rows_used", data.rows()},
          {"rows_left_out", data.rows_left_out}};
}

}  // namespace command
