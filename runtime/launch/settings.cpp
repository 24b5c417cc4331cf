#include "launch/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <yoke/error.hpp>

#include "environment.hpp"
#include "registry.hpp"

namespace yoke::runtime {
namespace {

struct environment {
  std::string_view devices, schedule, check, explain, dump, trace, force_copies, cpu_devices, build_after;
};

/// One pass over the variables: a getenv for each would be a large part of a small launch.
environment read_environment() {
  environment found;
  const support::environment_view all;
  for (char* const* entry = all.entries(); entry != nullptr && *entry != nullptr; ++entry) {
    if (**entry != 'Y') continue;
    const std::string_view text = *entry;
    for (const auto& [prefix, value] : {std::pair<std::string_view, std::string_view*>("YOKE_DEVICES=", &found.devices),
                                        {"YOKE_SCHEDULE=", &found.schedule},
                                        {"YOKE_CHECK=", &found.check},
                                        {"YOKE_EXPLAIN=", &found.explain},
                                        {"YOKE_DUMP=", &found.dump},
                                        {"YOKE_TRACE=", &found.trace},
                                        {"YOKE_FORCE_COPIES=", &found.force_copies},
                                        {"YOKE_CPU_DEVICES=", &found.cpu_devices},
                                        {"YOKE_BUILD_AFTER=", &found.build_after}}) {
      // The length of the name tells most apart, with no call.
      if (text.size() >= prefix.size() && text[prefix.size() - 1] == '=' && text.starts_with(prefix))
        *value = text.substr(prefix.size());
    }
  }
  return found;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  if (text.empty()) return text;
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

device_word parse_device(std::string_view text, const settings& wanted, const ir::origin& source) {
  device_word word{text};
  if (text == "auto" || text == "all" || text == "host" || word.is_any_gpu()) return word;
  word.backend = text.substr(0, text.find(':'));
  if (std::ranges::count(devices::backends(), word.backend, &devices::backend::name) == 0)
    refuse_device(wanted, text, source);
  if (word.backend == text) return word;
  const auto [end, failure] =
      std::from_chars(text.begin() + word.backend.size() + 1, text.end(), word.position.emplace());
  if (end != text.end() || failure != std::errc()) refuse_device(wanted, text, source);
  return word;
}

schedule parse_schedule(std::string_view text, const ir::origin& source) {
  if (text == "even") return schedule::even;
  if (text == "predicted") return schedule::predicted;
  if (text.empty() || text == "adaptive") return schedule::adaptive;
  if (text == "farm") return schedule::farm;
  throw usage_error(fmt::format("{} cannot start: YOKE_SCHEDULE is \"{}\".\nUse even, predicted, adaptive or farm.",
                                source.prefix(), text));
}

bool parse_switch(std::string_view name, std::string_view text, const ir::origin& source) {
  if (text.empty() || text == "0" || text == "1") return text == "1";
  throw usage_error(fmt::format("{} cannot start: {} is \"{}\".\nUse 1 or 0.", source.prefix(), name, text));
}

std::optional<double> parse_seconds(std::string_view text, const ir::origin& source) {
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), seconds);
  if (end == text.end() && failure == std::errc() && seconds >= 0) return seconds;
  throw usage_error(fmt::format("{} cannot start: YOKE_BUILD_AFTER is \"{}\".\nUse a number of seconds, such as 0.5.",
                                source.prefix(), text));
}

}  // namespace

settings read_settings(const options& given, const ir::origin& source) {
  const environment outside = read_environment();
  settings result;
  result.sharing = given.schedule ? *given.schedule : parse_schedule(trimmed(outside.schedule), source);
  result.allow_inexact = given.allow_inexact;
  result.check = parse_switch("YOKE_CHECK", trimmed(outside.check), source);
  result.explain = parse_switch("YOKE_EXPLAIN", trimmed(outside.explain), source);
  result.force_copies = parse_switch("YOKE_FORCE_COPIES", trimmed(outside.force_copies), source);
  result.cpu_devices = parse_switch("YOKE_CPU_DEVICES", trimmed(outside.cpu_devices), source);
  result.build_after = parse_seconds(trimmed(outside.build_after), source);
  result.trace_file = outside.trace;
  result.dump_folder = outside.dump;
  result.devices_source = given.devices.empty() ? "YOKE_DEVICES" : "options.devices";
  result.devices_text = trimmed(given.devices.empty() ? outside.devices : given.devices);

  if (result.devices_text.empty() || result.devices_text == "auto") {
    result.devices_text = "auto";
    result.automatic = result.host = true;
    return result;
  }
  for_each_device_word(result, source, [&](const device_word& word) {
    result.host |= word.backend.empty() && !word.is_any_gpu();
    result.accelerators |= !word.backend.empty() || word.text == "all" || word.is_any_gpu();
  });
  return result;
}

bool checking(const ir::origin& source) {
  return parse_switch("YOKE_CHECK", trimmed(read_environment().check), source);
}

void for_each_device_word(const settings& wanted, const ir::origin& source,
                          support::function_ref<void(const device_word&)> visit) {
  const std::string_view list = wanted.devices_text;
  for (std::size_t from = 0, to = 0; to != std::string_view::npos; from = to + 1) {
    to = list.find(',', from);
    visit(parse_device(trimmed(list.substr(from, to - from)), wanted, source));
  }
}

void refuse_device(const settings& wanted, std::string_view word, const ir::origin& source) {
  std::string backends;
  for (const devices::backend& each : devices::backends()) backends += each.name + ", ";
  std::string available = "host";
  for (const auto& device : devices::discover().accelerators)
    available += fmt::format(", {} ({})", device->id(), device->info().name);
  std::string why_none;
  for (std::size_t k = 0; k < devices::backends().size(); ++k) {
    const std::string& reason = devices::discover().by_backend[k].why_none;
    if (!reason.empty() && word.starts_with(devices::backends()[k].name + ':')) why_none = ": " + reason;
  }
  throw usage_error(
      fmt::format("{} cannot start: {} is \"{}\", and \"{}\" is not a device{}.\nUse auto, all, gpu, {}or a list with "
                  "commas of what this machine has: {}.",
                  source.prefix(), wanted.devices_source, wanted.devices_text, word, why_none, backends, available));
}

}  // namespace yoke::runtime
