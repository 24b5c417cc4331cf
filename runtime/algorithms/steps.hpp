#pragma once

// An algorithm on whole arrays is a few launches. Each is a kernel in OpenCL C with its twin in C++, and a work-group
// does one tile, so the devices share the tiles, keep buffers and recover as in any launch.

#include <yoke/algorithms.hpp>

#include "function_ref.hpp"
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

template <class T>
sequence sequence_of(const std::vector<T>& values) {
  return detail::sequence_of(values, {});
}

inline std::int64_t tiles_for(std::int64_t count, std::int64_t tile) { return (count + tile - 1) / tile; }

/// The length of every segment if they are rows from the start of the array, and otherwise 0.
std::int64_t common_length(const segments& parts);

/// The arguments of a step. With 0 elements for each tile, each may touch all.
detail::foreign_argument reads(const sequence& array, std::int64_t per_tile = 0);
detail::foreign_argument writes(const sequence& array, std::int64_t per_tile = 0);
detail::foreign_argument changes(const sequence& array, std::int64_t per_tile = 0);
detail::foreign_argument local_bytes(std::int64_t bytes);
inline detail::foreign_argument number(std::int64_t value) { return detail::describe(value); }

/// `typedef ... name;` for moving an array's elements.
std::string opaque_type(const char* name, const sequence& array);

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
  /// Whether the devices work on the memory of `array` itself, or keep it.
  [[nodiscard]] bool stays_in_reach(const sequence& array) const;
  [[nodiscard]] const options& settings() const { return inner_; }
  [[nodiscard]] const ir::origin& source() const { return whole_.source; }

  /// Each throws usage_error.
  [[noreturn]] void refuse(std::string_view text) const;
  void require_apart(const sequence& a, const sequence& b) const;
  void require_within(const segments& parts, const sequence& keys) const;

  /// Runs `kernel`, which is in `source`, or `on_host(tile)`, for each tile.
  void run(const std::string& source, const char* kernel, std::int64_t tiles,
           std::vector<detail::foreign_argument> arguments, support::function_ref<void(std::int64_t)> on_host) const;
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
