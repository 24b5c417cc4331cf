// The user's kernel runs once for each element, and leaves one bit. A tile is 32 rows of 64 elements, and an item
// collects the bits of one column in a word, so that neighbouring items read neighbouring elements. The words' counts
// tell where each tile's elements go.

#include <fmt/format.h>

#include <numeric>
#include <yoke/control.hpp>
#include <yoke/error.hpp>
#include <yoke/maths.hpp>

#include "algorithms/item_function.hpp"
#include "algorithms/key_order.hpp"

namespace yoke::detail {
namespace {

constexpr std::int64_t flag_columns = 64;
constexpr int flag_rows = 32;
constexpr std::int64_t flag_tile = flag_columns * flag_rows;

// On a GPU the bits are first put in the elements' order, where a count of the lower ones gives each its place.
constexpr const char* gather_kernel = R"(
__kernel void gather(__global const element* in, __global const uint* flags, __global const long* starts,
                     __global element* out, __local uint* scratch) {
  const long tile = get_group_id(0);
  const int count = starts[tile + 1] - starts[tile];
  in += 2048 * tile;
  out += starts[tile];
  flags += 64 * tile;
#if GROUP == 1
  for (int k = 0, kept = 0; kept < count; ++k) {
    out[kept] = in[k];
    kept += flags[k & 63] >> (k >> 6) & 1;
  }
#else
  __local uint* columns = scratch;
  __local uint* words = scratch + 64;
  __local uint* before = scratch + 128;
  for (int k = get_local_id(0); k < 64; k += GROUP) columns[k] = flags[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = get_local_id(0); k < 64; k += GROUP) {
    uint word = 0;
    for (int bit = 0; bit < 32; ++bit) word |= (columns[k % 2 * 32 + bit] >> k / 2 & 1) << bit;
    words[k] = word;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = get_local_id(0); k < 64; k += GROUP) {
    uint so_far = 0;
    for (int earlier = 0; earlier < k; ++earlier) so_far += popcount(words[earlier]);
    before[k] = so_far;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = get_local_id(0); k < 2048; k += GROUP) {
    const uint own = 1u << k % 32;
    if (words[k / 32] & own) out[before[k / 32] + popcount(words[k / 32] & (own - 1))] = in[k];
  }
#endif
}
)";

std::vector<std::uint32_t> find_flags(const sequence& in, traced_function keep, const runtime::steps& call) {
  const runtime::item_function is_kept(keep, scalar::boolean, call.source());
  const std::int64_t tiles = runtime::tiles_for(in.count, flag_tile);
  std::vector<std::uint32_t> flags(static_cast<std::size_t>(tiles * flag_columns));
  const auto body = [&](const i64& tile, const i64& column) {
    const array_handle values = record_array({in.data, in.count, ir::size_of(in.type), in.type});
    const i64 count = runtime::varying_number(in.count);
    u32 word;
    for_(0, flag_rows, [&](const i32& row) {
      const i64 at = tile * flag_tile + row * flag_columns + column;
      if_(at < count, [&] {
        const boolean kept(is_kept(std::array{record_element(values, at.handle(), call.source().where)}, at));
        word |= cast<std::uint32_t>(kept) << row;
      });
    });
    view{flags}[tile * flag_columns + column] = word;
  };
  const runtime::users_checks checks{{{.last = {1, 1, in.count}}}, is_kept.arrays()};
  runtime::launch_tiles(tiles, flag_columns, checks, is_kept.identity, body, call.settings(), call.source().where);
  return flags;
}

/// Writes every element to the next free place, and moves on from there only if it is kept: no branch to mispredict.
template <std::size_t Size>
void gather(const std::byte* from, const std::uint32_t* flags, std::byte* to, std::int64_t count) {
  for (std::size_t k = 0, kept = 0; kept < static_cast<std::size_t>(count); ++k) {
    std::memcpy(to + kept * Size, from + k * Size, Size);
    kept += flags[k % flag_columns] >> (k / flag_columns) & 1U;
  }
}

}  // namespace

std::size_t copy_if(const sequence& in, const sequence& out, traced_function keep, const options& settings,
                    site where) {
  // The user's condition may compute anything.
  runtime::steps call("copy_if", {in}, settings, where, ir::float_operations().set());
  call.require_apart(in, out);
  const std::vector<std::uint32_t> flags = find_flags(in, keep, call);
  std::vector<std::int64_t> starts{0};
  for (auto tile = flags.begin(); tile != flags.end(); tile += flag_columns) {
    starts.push_back(std::transform_reduce(tile, tile + flag_columns, starts.back(), std::plus(),
                                           [](std::uint32_t word) { return std::int64_t{std::popcount(word)}; }));
  }
  if (starts.back() > out.count) {
    throw bounds_error(fmt::format("{} keeps {} elements, and has room for {}.\nGive it a longer array to write to.",
                                   call.source().prefix(), starts.back(), out.count));
  }

  const std::int64_t size = in.element_size;
  const auto gather_tile = size == 1 ? gather<1> : size == 2 ? gather<2> : size == 4 ? gather<4> : gather<8>;
  const auto on_host = [&](std::int64_t tile) {
    const auto at = static_cast<std::size_t>(tile);
    gather_tile(in.data + tile * flag_tile * size, &flags[at * flag_columns], out.data + starts[at] * size,
                starts[at + 1] - starts[at]);
  };
  call.run(runtime::opaque_type("element", in) + gather_kernel, "gather", std::ssize(starts) - 1,
           {runtime::reads(runtime::as_bits(in), flag_tile), runtime::reads(runtime::sequence_of(flags), flag_columns),
            runtime::reads(runtime::sequence_of(starts)),
            runtime::writes(runtime::as_bits(runtime::part_of(out, 0, starts.back()))),
            runtime::local_bytes(3 * flag_columns * 4)},
           on_host);
  call.finish();
  return static_cast<std::size_t>(starts.back());
}

}  // namespace yoke::detail
