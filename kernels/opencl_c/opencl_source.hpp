#pragma once

#include <string>

#include "ir/function.hpp"

namespace yoke::ir {

/// A function as OpenCL C 1.2. It holds no text of the user's. Each kernel takes, in this order:
///   - for each of `aliases`, a buffer that holds part of that alias set's memory;
///   - words of 64 bits: the box's first index and extent in each dimension; for each of `arrays`, where its element 0
///     is (or would be) in its alias set's buffer, in bytes; and the launch's value for each of `slots`.
/// The words come in vectors, since a driver pays for each argument of each launch, or in one buffer if `packed`.
/// Columns are OpenCL's dimension 0, so that neighbouring work-items touch neighbouring elements.
struct opencl_source : kernel_inputs {
  static constexpr std::size_t words_in_vector = 16;

  std::string text;
  bool packed = false;
  std::int64_t team_workers = 0;  ///< For teams: the work-items of a group, all in dimension 0.
};

/// Ignores the work-items beyond the box, which fill the last work-groups. For teams, each work-group is one item.
inline constexpr const char* guarded_kernel = "yoke_kernel";
/// For boxes of whole work-groups. A GPU does not notice the guard, but a CPU pays for it with masked accesses.
inline constexpr const char* unguarded_kernel = "yoke_unguarded_kernel";

/// The text has the unguarded kernel only `for_cpu`, and not for teams. One worker keeps its team's arrays private.
/// A tiled function has its own number of workers. Throws device_error if that does not suit a CPU.
opencl_source to_opencl(const function& kernel, bool for_cpu, std::int64_t most_workers = 256);

}  // namespace yoke::ir
