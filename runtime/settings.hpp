#pragma once

#include <string_view>
#include <vector>
#include <yoke/options.hpp>

#include "device.hpp"
#include "ir/launch.hpp"

namespace yoke::runtime {

/// A launch's options together with the environment, which is read anew for each launch.
struct settings {
  bool automatic = false;  ///< The list is just `auto`.
  bool host = false;
  bool every_opencl = false;
  std::vector<std::size_t> opencl_by_number;
  std::string_view devices_text;
  std::string_view devices_source;  ///< Where that text came from.
  schedule sharing = schedule::adaptive;
  bool allow_inexact = false;
  bool check = false;
  bool explain = false;
  bool force_copies = false;
  bool cpu_devices = false;  ///< `auto` may use devices that are the host's own cores.
  std::optional<double> build_after;
  std::string_view dump_folder;
  std::string_view trace_file;

  [[nodiscard]] bool only_host() const { return !every_opencl && opencl_by_number.empty(); }
};

/// Throws usage_error for a misspelt setting. It looks for OpenCL devices only to list them in that error.
settings read_settings(const options& given, const ir::origin& source);

/// Whether YOKE_CHECK is on.
bool checking(const ir::origin& source);

struct chosen_device {
  devices::device* device;
  bool named;  ///< By its own id.
};

/// The devices that the settings ask for, in the platform's order, each once. Throws usage_error if one does not exist.
std::vector<chosen_device> choose_devices(const settings& wanted, const ir::origin& source);

}  // namespace yoke::runtime
