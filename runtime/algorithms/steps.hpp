#pragma once

// An algorithm on whole arrays is a few launches of teams, so the devices share the tiles, keep buffers and recover as
// in any launch. Where the host alone has a faster way, that is one step of plain C++.

#include <yoke/algorithms.hpp>

#include "algorithms/item_function.hpp"
#include "ranks/ranks.hpp"

namespace yoke::runtime {

using detail::sequence;

template <class T>
T* elements(const sequence& array) {
  return reinterpret_cast<T*>(array.data);
}

inline sequence part_of(const sequence& array, std::int64_t first, std::int64_t last) {
  return {array.data + first * array.element_size, last - first, array.element_size, array.type};
}

inline std::int64_t tiles_for(std::int64_t count, std::int64_t tile) { return (count + tile - 1) / tile; }

/// Inside a kernel: the bounds of a segment.
struct segment_bounds {
  segment_bounds(const segments& parts, const i64& segment);

  /// The position in the array of one within the segment. Where the segments are rows, it is evidently inside the row,
  /// so that devices can share those.
  [[nodiscard]] i64 operator[](const i64& within) const;

  bool are_rows;
  i64 first;
  i64 count;
};

/// Inside a kernel: moves an element of any type, as mere bits, which every device does exactly.
void copy_element(const sequence& from, const i64& at, const sequence& to, const i64& place);

/// What a step on the host does with an array.
detail::foreign_argument reads(const sequence& array);
detail::foreign_argument overwrites(const sequence& array);
detail::foreign_argument changes(const sequence& array);

/// One call of an algorithm. It heeds a request to stop only at its start, since later the data may be half moved.
class steps {
 public:
  /// `inputs` decide where `auto` runs it: on the device that holds one, and otherwise on the host, which is done with
  /// these few operations sooner than it could send the data. That device must be exact in `computing`.
  steps(const char* algorithm, std::initializer_list<sequence> inputs, const options& given, detail::site where,
        const ir::float_operations& computing = {});

  /// Whether only the host is to be used, or is among the devices.
  [[nodiscard]] bool only_host() const { return whole_.wanted.only_host(); }
  [[nodiscard]] bool has_host() const { return whole_.wanted.host; }
  /// Whether a device other than a CPU may take part. A CPU does a tile best with a plain loop.
  [[nodiscard]] bool has_gpu() const;
  /// Whether the devices work on the memory of `array` itself, or keep it.
  [[nodiscard]] bool stays_in_reach(const sequence& array) const;
  [[nodiscard]] const options& settings() const { return inner_; }
  [[nodiscard]] const ir::origin& source() const { return whole_.source; }

  /// Each throws usage_error.
  [[noreturn]] void refuse(std::string_view text) const;
  void require_apart(const sequence& a, const sequence& b) const;
  void require_within(const segments& parts, const sequence& keys) const;

  /// Runs a team of `members` for each tile. `constants` are whatever `body` compiles in, and `in_doubt` the arrays
  /// that the user's code in it may leave.
  void run(std::int64_t tiles, std::int64_t members, std::initializer_list<std::uint64_t> constants, tile_body body,
           std::span<const detail::memory> in_doubt = {}) const;
  /// Calls `work` once the host has those arrays.
  void run_on_host(std::vector<detail::foreign_argument> arguments, support::function_ref<void()> work) const;
  /// Tells the user that it is done.
  void finish() { whole_.report_progress(whole_.range.items()); }

 private:
  /// Ranks may take other steps, by where their data is, so each runs them all.
  ranks::scoped_role by_each_{ranks::role::repeated};
  options inner_;
  launch whole_;
};

}  // namespace yoke::runtime
