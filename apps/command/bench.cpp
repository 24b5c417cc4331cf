#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "command/commands.hpp"

namespace command {
namespace {

void write_file(const std::filesystem::path& path, std::ios::openmode mode, const std::string& text) {
  if (!path.empty() && !(std::ofstream(path, mode) << text << std::flush))
    throw std::runtime_error(fmt::format("cannot write {}.\nName a writable file.", path.string()));
}

}  // namespace

void run_bench(const bench_settings& settings) {
  suite::results all = suite::begin_results(settings.plan);
  // A bad path is found before the minutes are spent, and older results stay until there are new ones.
  for (const auto& path : {settings.json_file, settings.svg_file}) write_file(path, std::ios::app, "");

  bool same_bits = true;
  for (const std::string& name : settings.plan.kernels) {
    const suite::kernel_figures& kernel = all.kernels.emplace_back(suite::measure(name, all));
    fmt::print("{}{}", all.kernels.size() == 1 ? table_heading(all, kernel) : "", table_row(kernel));
    std::fflush(stdout);
    same_bits = same_bits && std::ranges::all_of(kernel.runs, &suite::run_figures::same_bits);
  }
  fmt::print("{}", table_notes(all));
  write_file(settings.json_file, std::ios::trunc, to_json(all));
  write_file(settings.svg_file, std::ios::trunc, to_svg(all));
  if (!same_bits && std::ranges::all_of(all.devices, &suite::device_name::exact))
    throw std::runtime_error("Exact devices gave different results, which is a fault in a driver or in Yoke.");
}

}  // namespace command
