#include <fmt/format.h>

#include <algorithm>

#include "command/commands.hpp"
#include "command/under_mpi.hpp"
#include "files/output.hpp"

namespace command {

void run_bench(const bench_settings& settings) {
  suite::results all = suite::begin_results(settings.plan);
  // A bad path is found before the minutes are spent.
  for (const auto& path : {settings.json_file, settings.svg_file}) {
    if (!path.empty() && yoke::this_rank() == 0) files::require_writable(path);
  }

  bool same_bits = true;
  for (const std::string& name : settings.plan.kernels) {
    const suite::kernel_figures& kernel = all.kernels.emplace_back(suite::measure(name, all));
    fmt::print("{}{}", all.kernels.size() == 1 ? table_heading(all, kernel) : "", table_row(kernel));
    std::fflush(stdout);
    same_bits = same_bits && std::ranges::all_of(kernel.runs, &suite::run_figures::same_bits);
  }
  fmt::print("{}", table_notes(all));
  if (!settings.json_file.empty()) write_once(settings.json_file, to_json(all));
  if (!settings.svg_file.empty()) write_once(settings.svg_file, to_svg(all));
  if (!same_bits && std::ranges::all_of(all.devices, &suite::device_name::exact))
    throw std::runtime_error("Exact devices gave different results, which is a fault in a driver or in Yoke.");
}

}  // namespace command
