#pragma once

// Plots on disk. A plot is named ACCOUNT_START_NONCES, and holds scoop 0 of each nonce, then scoop 1 of each, and so
// on.

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "mine/round.hpp"

namespace mine {

/// Gets a message for the user, one call at a time.
using message_sink = std::function<void(const std::string&)>;

/// The nonces of a plot.
struct nonce_range {
  /// The mark of an unfinished plot counts in 32 bits. So many make a plot of 1 PiB.
  static constexpr std::uint64_t most_nonces = UINT32_MAX;

  std::uint64_t account = 0;
  std::uint64_t start = 0;
  std::uint64_t count = 0;

  /// Throws std::invalid_argument if there are no nonces or too many, or their numbers wrap.
  void validate() const;
  [[nodiscard]] std::uint64_t last() const { return start + (count - 1); }
  [[nodiscard]] std::uint64_t bytes() const { return count * nonce_bytes; }
  /// Where a scoop of the nonce at that position is.
  [[nodiscard]] std::uint64_t offset(std::size_t scoop_number, std::uint64_t position) const {
    return (scoop_number * count + position) * sizeof(scoop);
  }
  [[nodiscard]] std::string file_name() const;
};

/// Ends the name of a plot until it is whole.
inline constexpr std::string_view unfinished_suffix = ".plotting";

/// The last bytes of an unfinished plot, as other plotters write them too.
struct resume_mark {
  static constexpr std::uint32_t expected_tag = 0xFEAFFEAF;

  std::uint32_t nonces_written = 0;
  std::uint32_t tag = expected_tag;
};

/// An open plot. Failures throw a std::runtime_error that gives the cause, and leaves naming the file to the caller.
class plot_file {
 public:
  /// With the flags of open(2).
  plot_file(const std::filesystem::path& path, const nonce_range& nonces, int flags);
  ~plot_file();
  plot_file(const plot_file&) = delete;
  plot_file& operator=(const plot_file&) = delete;

  /// One scoop of the nonces from that position on.
  void read(std::size_t scoop_number, std::uint64_t position, std::span<scoop> into) const;
  /// How many nonces are written, if the file is of the right size and has the mark of an unfinished plot.
  [[nodiscard]] std::optional<std::uint64_t> marked_progress() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  void read_bytes(std::uint64_t offset, std::span<std::byte> into) const;

  nonce_range nonces_;
  int descriptor_;
};

/// A finished plot.
struct plot {
  std::filesystem::path path;
  nonce_range nonces;
  dev_t drive = 0;
  std::pair<ino_t, std::int64_t> version{};  ///< Its inode, and the nanosecond of its last change.
};

struct plot_list {
  std::vector<plot> plots;  ///< By account and first nonce.
  std::size_t skipped = 0;
  std::size_t misnamed = 0;  ///< Those of the skipped files that were in a folder, and do not claim to be plots.
};

/// The warning for a file that cannot be used.
std::string skipping(const std::filesystem::path& path, const std::exception& cause);

/// The plots among those files, and directly in those folders, each once. Warns of whatever else it finds, and of plots
/// that share nonces. Those of `known` that have not changed are not opened, which saves a seek for each.
plot_list find_plots(std::span<const std::filesystem::path> paths, const message_sink& warn,
                     std::span<const plot> known = {});

}  // namespace mine
