#include "suite/results.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace suite {
namespace {

using json = nlohmann::ordered_json;

int column_width(const run_figures& run) { return run.alone ? 11 : 17; }

json run_json(const run_figures& run) {
  if (!run.why_not_run.empty()) return {{"name", run.name}, {"alone", run.alone}, {"why_not_run", run.why_not_run}};
  json items = json::object();
  for (const yoke::share& part : run.shares) items[part.device] = part.items;
  return {{"name", run.name},           {"alone", run.alone}, {"seconds", run.seconds}, {"efficiency", run.efficiency},
          {"same_bits", run.same_bits}, {"items", items}};
}

}  // namespace

std::string table_heading(const results& setting, const kernel_figures& first) {
  std::string text;
  for (const device_name& device : setting.devices) text += fmt::format("{:<14}{}\n", device.id, device.name);
  text += fmt::format("\n{:<14}", "ms");
  for (const run_figures& run : first.runs) text += fmt::format("{:>{}}", run.name, column_width(run));
  return text + '\n';
}

std::string table_row(const kernel_figures& kernel) {
  std::string text = fmt::format("{:<14}", kernel.name);
  for (const run_figures& run : kernel.runs) {
    std::string cell = fmt::format("{:.2f}", 1e3 * run.seconds);
    if (!run.alone) cell += fmt::format(" ({:.2f})", run.efficiency);
    text += fmt::format("{:>{}}", run.why_not_run.empty() ? cell : "-", column_width(run));
  }
  return text + '\n';
}

std::string table_notes(const results& all) {
  std::string text = fmt::format(
      "\nMedians of {} rounds, at size {}, with {} host threads. In brackets is the efficiency: 1 is as fast as all "
      "devices'\nspeeds alone added up. Devices that share cores or memory bandwidth cannot reach that.\n",
      all.rounds, all.size, all.host_threads);
  if (all.ranks > 1)
    text += fmt::format("Each launch was shared between {} ranks. The devices and threads are those of rank 0.\n",
                        all.ranks);
  for (const kernel_figures& kernel : all.kernels) {
    for (const run_figures& run : kernel.runs) {
      if (!run.why_not_run.empty())
        text += fmt::format("{} did not run {}: {}\n", run.name, kernel.name, run.why_not_run);
      if (!run.same_bits) text += fmt::format("{} did not give the host's bits for {}.\n", run.name, kernel.name);
    }
  }
  return text;
}

std::string to_json(const results& all) {
  json whole{
      {"format_version", 1}, {"size", all.size},         {"rounds", all.rounds},    {"host_threads", all.host_threads},
      {"ranks", all.ranks},  {"devices", json::array()}, {"kernels", json::array()}};
  for (const auto& [id, name, exact] : all.devices)
    whole["devices"].push_back({{"id", id}, {"name", name}, {"exact", exact}});
  for (const kernel_figures& kernel : all.kernels) {
    json runs = json::array();
    for (const run_figures& run : kernel.runs) runs.push_back(run_json(run));
    whole["kernels"].push_back({{"name", kernel.name}, {"runs", runs}});
  }
  // A driver's strings need not be UTF-8.
  return whole.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace suite
