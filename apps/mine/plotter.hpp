#pragma once

#include "mine/nonces.hpp"
#include "mine/plot_file.hpp"

namespace mine {

struct plot_settings {
  /// For nonces. More makes longer writes, and gives a GPU more to do at once.
  std::size_t memory = nonce_maker::usual_memory;
  /// Gets the part of the plot that is done. An exception from it stops the plotting, ready to resume.
  std::function<void(double)> progress{};
  message_sink warn = [](const std::string& /*message*/) {};
};

struct plot_outcome {
  std::filesystem::path path;
  std::uint64_t nonces_found = 0;  ///< Those that were there already.
};

/// Writes a PoC2 plot into the folder, or the rest of an unfinished one. A finished one is left as it is. However this
/// ends, the plot is whole, or is known to be unfinished and can be resumed. Failures throw a std::exception.
plot_outcome write_plot(const nonce_range& nonces, const std::filesystem::path& folder,
                        const plot_settings& settings = {});

}  // namespace mine
