#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <yoke/machine.hpp>

#include "command/commands.hpp"

namespace command {
namespace {

using json = nlohmann::ordered_json;

constexpr yoke::characteristics plain{};
constexpr yoke::characteristics with_double{.uses_double = true};
constexpr yoke::characteristics with_atomics{.uses_atomics = true};

std::string_view name_of(yoke::device_type type) {
  static constexpr std::array names{"cpu", "gpu", "accelerator", "other"};
  return names[static_cast<std::size_t>(type)];
}

std::string_view yes_or_no(bool answer) { return answer ? "yes" : "no"; }

std::string size_text(std::uint64_t bytes) {
  static constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return fmt::format("{:.4g} {}", size, units[unit]);
}

template <class Part>
std::string prediction_text(const Part& part) {
  return fmt::format("{:.0f} MHz; {:.0f} with double precision; {:.0f} with atomics", predict_performance(part, plain),
                     predict_performance(part, with_double), predict_performance(part, with_atomics));
}

std::string unit_text(const yoke::compute_unit& unit) {
  const double clock = unit.elements.empty() ? 0 : unit.elements.front().clock_mhz;
  std::string text =
      fmt::format("{} processing element{} at {}", unit.elements.size(), unit.elements.size() == 1 ? "" : "s",
                  clock == 0 ? "an unknown clock" : fmt::format("{:.0f} MHz", clock));
  if (!unit.kind.empty()) text += ", " + unit.kind;
  if (unit.numa_node >= 0) text += fmt::format(", NUMA node {}", unit.numa_node);
  for (const auto& [level, bytes] : unit.caches)
    text += fmt::format(", {} {}", level == 0 ? "cache" : fmt::format("L{}", level), size_text(bytes));
  return text;
}

/// Like units stand on one line.
void print_units(const yoke::device_info& device, std::string_view margin) {
  std::vector<std::string> texts(device.units.size());
  std::transform(device.units.begin(), device.units.end(), texts.begin(), unit_text);
  fmt::print("{}└─ {} compute unit{}\n", margin, texts.size(), texts.size() == 1 ? "" : "s");
  while (!texts.empty()) {
    const std::string text = texts.front();
    const std::size_t alike = std::erase(texts, text);
    fmt::print("{}   {} {} with {}\n", margin, texts.empty() ? "└─" : "├─", alike, text);
  }
}

void print_device(const yoke::device_info& device, std::string_view margin) {
  const auto line = [&](std::string_view label, std::string_view text) {
    fmt::print("{}│  {:<21} {}\n", margin, label, text);
  };
  line("type", name_of(device.type));
  line("vendor", device.vendor);
  line("driver", device.driver);
  if (!device.pci_address.empty()) line("PCI address", device.pci_address);
  if (!device.uuid.empty()) line("UUID", device.uuid);
  line("vectors", fmt::format("{} bits", device.vector_bits));
  line("memory", size_text(device.memory_bytes));
  line("largest allocation", size_text(device.largest_allocation));
  if (device.largest_work_group != 0) {
    line("local memory", size_text(device.local_memory_bytes));
    line("largest work-group",
         fmt::format("{}, within {}", device.largest_work_group, fmt::join(device.largest_work_group_extents, " x ")));
  }
  line("double precision", yes_or_no(device.double_precision));
  line("atomics", yes_or_no(device.atomics));
  if (device.why_unusable.empty()) {
    line("exact", device.exact() ? "yes" : "no, inexact: " + device.why_inexact);
  } else {
    line("unusable", device.why_unusable);
  }
  line("shares host's cores", yes_or_no(device.shares_host_cores));
  line("prediction", prediction_text(device));
  print_units(device, margin);
}

template <class Part>
json prediction_json(const Part& part) {
  return {{"plain", predict_performance(part, plain)},
          {"double_precision", predict_performance(part, with_double)},
          {"atomics", predict_performance(part, with_atomics)}};
}

json unit_json(const yoke::compute_unit& unit) {
  json result{
      {"kind", unit.kind}, {"numa_node", unit.numa_node}, {"caches", json::array()}, {"elements", json::array()}};
  for (const auto& [level, bytes] : unit.caches) result["caches"].push_back({{"level", level}, {"bytes", bytes}});
  for (const auto& element : unit.elements) result["elements"].push_back({{"clock_mhz", element.clock_mhz}});
  return result;
}

json device_json(const yoke::device_info& device) {
  json result{{"id", device.id},
              {"name", device.name},
              {"type", name_of(device.type)},
              {"vendor", device.vendor},
              {"driver", device.driver},
              {"pci_address", device.pci_address},
              {"uuid", device.uuid},
              {"vector_bits", device.vector_bits},
              {"memory_bytes", device.memory_bytes},
              {"largest_allocation", device.largest_allocation},
              {"local_memory_bytes", device.local_memory_bytes},
              {"largest_work_group", device.largest_work_group},
              {"largest_work_group_extents", device.largest_work_group_extents},
              {"double_precision", device.double_precision},
              {"atomics", device.atomics},
              {"exact", device.exact()},
              {"why_inexact", device.why_inexact},
              {"why_unusable", device.why_unusable},
              {"shares_host_cores", device.shares_host_cores},
              {"prediction_mhz", prediction_json(device)},
              {"units", json::array()}};
  for (const yoke::compute_unit& unit : device.units) result["units"].push_back(unit_json(unit));
  return result;
}

}  // namespace

void print_device_tree() {
  const yoke::platform machine = yoke::discover_platform();
  fmt::print("platform: predicted {}\n", prediction_text(machine));
  for (const yoke::device_info& device : machine.devices) {
    const bool last = &device == &machine.devices.back();
    fmt::print("│\n{} {}  {}\n", last ? "└─" : "├─", device.id, device.name);
    print_device(device, last ? "   " : "│  ");
  }
  for (const std::string& note : machine.notes) fmt::print("note: {}\n", note);
}

void print_device_json() {
  const yoke::platform machine = yoke::discover_platform();
  json result{{"format_version", 1},
              {"devices", json::array()},
              {"prediction_mhz", prediction_json(machine)},
              {"notes", machine.notes}};
  for (const yoke::device_info& device : machine.devices) result["devices"].push_back(device_json(device));
  // A driver's strings need not be UTF-8.
  fmt::print("{}\n", result.dump(2, ' ', false, json::error_handler_t::replace));
}

}  // namespace command
