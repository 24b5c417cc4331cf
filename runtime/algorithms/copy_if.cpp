// The user's kernel runs once for each element, and leaves one bit. A tile is 32 rows of 64 elements, and a member
// collects the bits of one column in a word, so that neighbours read neighbouring elements. The words' counts
// tell where each tile's elements go.

#include <fmt/format.h>

#include <numeric>
#include <yoke/error.hpp>

#include "algorithms/steps.hpp"

namespace yoke::detail {
namespace {

constexpr std::int64_t flag_columns = 64;
constexpr int flag_rows = 32;
constexpr std::int64_t flag_tile = flag_columns * flag_rows;

std::vector<std::uint32_t> find_flags(const sequence& in, traced_function keep, const runtime::steps& call) {
  const runtime::item_function is_kept(
      keep, [](std::size_t, scalar) { return scalar::boolean; }, call.source(), runtime::checking(call.source()));
  const std::int64_t tiles = runtime::tiles_for(in.count, flag_tile);
  std::vector<std::uint32_t> flags(static_cast<std::size_t>(tiles * flag_columns));
  const auto flag_column = [&](const i64& tile, const i64& column) {
    const array_handle values = record_array({in.data, in.count, ir::size_of(in.type), in.type});
    const i64 count = runtime::varying_number(in.count);
    u32 word;
    for_(0, flag_rows, [&](const i32& row) {
      const i64 at = tile * flag_tile + row * flag_columns + column;
      if_(at < count, [&] {
        const boolean kept(is_kept(std::array{record_element(values, at.handle(), call.source().where)}, at)[0]);
        word |= cast<std::uint32_t>(kept) << row;
      });
    });
    view{flags}[tile * flag_columns + column] = word;
  };
  const auto body = [&](const team<1>& members, const i64& tile) {
    members.each([&](const i64& column) { flag_column(tile, column); });
  };
  call.run(tiles, flag_columns, {is_kept.identity}, body, is_kept.arrays());
  return flags;
}

/// Inside a kernel: the copying of one tile's elements.
struct tile_gather {
  /// Writes every element to the next free place, and moves on from there only if it is kept: no branch to mispredict.
  void alone() const {
    i64 place = starts[tile];
    const i64 end = starts[tile + 1];
    for_(0, flag_rows, [&](const i32& row) {
      for_(0, flag_columns, [&](const i64& column) {
        if_(place >= end, [] { break_(); });
        runtime::copy_element(in, tile * flag_tile + row * flag_columns + column, out, place);
        place += flags[tile * flag_columns + column] >> row & 1;
      });
    });
  }

  /// The bits are first put in the elements' order, where a count of the lower ones gives each its place.
  void together(const team<1>& members) const {
    team_array<std::uint32_t, flag_columns> columns;
    team_array<std::uint32_t, flag_columns> words;
    team_array<std::int32_t, flag_columns> kept_before;
    per_member<std::int32_t> kept;
    members.each([&](const i64& k) { columns[k] = flags[tile * flag_columns + k]; });
    members.each([&](const i64& k) {
      u32 word;
      for_(0, 32, [&](const i32& bit) { word |= (columns[k % 2 * 32 + bit] >> k / 2 & 1) << bit; });
      words[k] = word;
      kept = popcount(word);
    });
    members.exclusive_scan(kept, sum);
    members.each([&](const i64& k) { kept_before[k] = kept; });
    members.each([&](const i64& column) {
      const u32 own = 1U << column % 32;
      for_(0, flag_rows, [&](const i64& row) {
        const i64 k = row * flag_columns + column;
        const u32 word = words[k / 32];
        if_((word & own) != 0, [&] {
          runtime::copy_element(in, tile * flag_tile + k, out,
                                starts[tile] + kept_before[k / 32] + popcount(word & (own - 1)));
        });
      });
    });
  }

  sequence in;
  sequence out;
  view<const std::uint32_t> flags;
  view<const std::int64_t> starts;
  i64 tile;
};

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

  const bool is_together = call.has_gpu();
  const auto gather = [&](const team<1>& members, const i64& tile) {
    const tile_gather own{in, runtime::part_of(out, 0, starts.back()), flags, starts, tile};
    if (is_together) return own.together(members);
    members.each([&](const i64& /*member*/) { own.alone(); });
  };
  call.run(starts.back() == 0 ? 0 : std::ssize(starts) - 1, is_together ? flag_columns : 1, {}, gather);
  call.finish();
  return static_cast<std::size_t>(starts.back());
}

}  // namespace yoke::detail
