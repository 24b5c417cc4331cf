#pragma once

// A function as PTX, NVIDIA's portable assembly. It holds no text of the user's.
//
// All of it is for compute capability 7.5, in version 6.3 of the language. Later cards have nothing that these kernels
// need, and every driver that Yoke accepts compiles that version for its own card.

#include <string>
#include <vector>

#include "ir/function.hpp"

namespace yoke::ptx {

inline constexpr int oldest_capability = 75;
inline constexpr const char* entry_name = "yoke_kernel";
/// An array in global memory, which holds the words that are too many to be parameters.
inline constexpr const char* further_words_name = "yoke_words";
/// Parameters may take 4 KiB.
inline constexpr std::size_t most_parameters = 512;

/// One of the kernel's arguments, all of which have 64 bits.
struct word {
  enum class kind : std::uint8_t {
    first,     ///< The box's first index in dimension `of`.
    extent,    ///< The box's extent there.
    address,   ///< Where element 0 of array `of` is, or would be. Each alias set has one.
    distance,  ///< The bytes to array `of` from the array of its alias set that has the address.
    value,     ///< The launch's value in slot `of`.
  };

  kind what;
  std::uint32_t of;
  std::uint32_t from = 0;  ///< For a distance: that other array.
};

/// What each thread runs, and how it is launched. Columns are the grid's x, so that a warp touches neighbouring
/// elements. Threads beyond the box do nothing.
struct thread_plan {
  ir::function code;
  std::vector<word> words{};
  std::int64_t team_workers = 0;  ///< For teams: each is a block of this many threads, all in x.
  /// Where the team's arrays lie in the block's dynamic shared memory, by array. Empty if they are one thread's own.
  std::vector<std::int64_t> shared_offsets{};
  std::int64_t shared_bytes = 0;
};

/// `shared_room` is the most shared memory that a block may have. By default it is what every card has.
thread_plan plan_threads(const ir::function& kernel, std::int64_t shared_room = std::int64_t{64} << 10);

/// Throws device_error.
std::string to_ptx(const thread_plan& plan);

}  // namespace yoke::ptx
