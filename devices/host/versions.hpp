#pragma once

// A kernel's first code suits any chunk. Further *versions* suit one kind of chunk, or follow another plan. All give
// the same bits.

#include "host/simd_code.hpp"

namespace yoke::devices {

/// What versions may assume of a chunk. An ordinary chunk has the defaults.
struct chunk_kind {
  /// The range's columns if they are few, and then its rows if a plane has few items too. Otherwise empty.
  support::interval columns{};
  support::interval rows{};
  /// The slots, and their values, of factors that equal those extents, as `n` does in `row * n + column`.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> factors{};
  std::vector<std::optional<std::int64_t>> field_offsets{};  ///< As in lane_plan.
  bool overflows_caches = false;

  bool operator==(const chunk_kind&) const = default;
};

/// Tells a kernel's chunks apart, as far as other code would pay.
class chunk_sorter {
 public:
  /// `usual` is the plan of its first code.
  chunk_sorter(const ir::function& kernel, const simd::lane_plan& usual);

  [[nodiscard]] chunk_kind kind_of(const chunk& work) const;

 private:
  void note_few_columns(chunk_kind& kind, const chunk& work) const;

  unsigned rank_;  ///< 1 for teams, whose range has no part in lanes.
  bool compact_;
  std::vector<std::uint64_t> factor_slots_;
  std::vector<std::pair<std::size_t, std::size_t>> fields_;  ///< Each array with its alias set's first.
  std::int64_t streamed_bytes_per_item_ = 0;                 ///< 0 if it cannot stream.
};

/// How a short last dimension is taken off a range: see flatten_columns and jam_columns.
enum class folding : std::uint8_t { flatten, jam };

struct version {
  std::vector<folding> foldings{};  ///< For the columns, and then for the rows.
  simd::plan_choices choices{};

  /// Whether the kernel's first code is this version for that kind.
  [[nodiscard]] bool is_first(const chunk_kind& kind) const;
};

/// The versions that are worth timing, with the likeliest first. Estimates are taken to be `at_worst` times wrong.
std::vector<version> versions_for(const ir::function& kernel, const chunk_kind& kind, unsigned vector_bits,
                                  double at_worst = 3);

/// A version, compiled.
class version_code {
 public:
  /// `key` is that of the kernel's first code, as for simd_code. Throws device_error.
  version_code(const std::string& key, const ir::function& kernel, const chunk_kind& kind, const version& wanted,
               const simd::cpu_target& cpu);

  /// The chunk must be of its kind. `first` runs the parts of rows at its ends, if this code takes only whole rows.
  void run(const chunk& work, const simd_code& first, simd_code::fallback guarded) const;

 private:
  std::vector<folding> foldings_;
  std::optional<simd_code> code_;
};

/// For keys in the disk cache.
std::string to_string(const chunk_kind& kind);

}  // namespace yoke::devices
