#pragma once

#include <string_view>
#include <yoke/options.hpp>

#include "function_ref.hpp"
#include "ir/launch.hpp"

namespace yoke::runtime {

/// A launch's options together with the environment, which is read anew for each launch.
struct settings {
  bool automatic = false;  ///< The list is just `auto`.
  bool host = false;
  bool accelerators = false;  ///< The list asks for some.
  std::string_view devices_text{};
  std::string_view devices_source{};  ///< Where that text came from.
  schedule sharing = schedule::adaptive;
  bool allow_inexact = false;
  bool check = false;
  bool explain = false;
  bool force_copies = false;
  bool cpu_devices = false;  ///< `auto` may use devices that are the host's own cores.
  std::optional<double> build_after{};
  std::string_view dump_folder{};
  std::string_view trace_file{};

  [[nodiscard]] bool only_host() const { return !accelerators; }
};

/// Throws usage_error for a misspelt setting. It looks for accelerators only to list them in that error.
settings read_settings(const options& given, const ir::origin& source);

/// Whether YOKE_CHECK is on.
bool checking(const ir::origin& source);

/// One entry in a list of devices.
struct device_word {
  std::string_view text;
  std::string_view backend{};             ///< Empty for `auto`, `all`, `gpu` and `host`.
  std::optional<std::size_t> position{};  ///< If it is a device's id.

  /// Whether it stands for all of that back end's devices.
  [[nodiscard]] bool covers(std::string_view name) const { return text == "all" || text == name; }
  [[nodiscard]] bool is_any_gpu() const { return text == "gpu"; }
};

/// Throws usage_error for a word that could name no device.
void for_each_device_word(const settings& wanted, const ir::origin& source,
                          support::function_ref<void(const device_word&)> visit);

/// Throws usage_error, with a list of this machine's devices.
[[noreturn]] void refuse_device(const settings& wanted, std::string_view word, const ir::origin& source);

}  // namespace yoke::runtime
