#include "ranks/division.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/launch_buffers.hpp"

namespace yoke::runtime::ranks {
namespace {

using results = alias_division::results;

ir::interval_set bytes_of(const detail::memory& array) {
  return ir::interval{ir::address_of(array), ir::address_of(array) + ir::extent_of(array)};
}

std::string why_indivisible(const variant& code, const launch& call, std::span<const ir::footprint> parts) {
  if (call.wanted.check) return "YOKE_CHECK finds races only within one process";
  std::vector<const ir::footprint*> all;
  all.reserve(parts.size());
  for (const ir::footprint& part : parts) all.push_back(&part);
  if (const std::optional<ir::id> store = ir::find_conflict(all)) {
    const detail::site& where = code.kernel[*store].where;
    return fmt::format("{} cannot be proved disjoint from what other ranks touch",
                       code.kernel.foreign ? "an argument that is written"
                                           : fmt::format("the write at {}:{}", where.file, where.line));
  }
  const std::span<const detail::memory> arrays = call.bound.arrays;
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    const auto overlaps = [&](const detail::memory& other) {
      return &other != &arrays[k] && bytes_of(other).overlaps(bytes_of(arrays[k]));
    };
    if (code.kernel.arrays[k].is_accumulator() && std::ranges::any_of(arrays, overlaps))
      return "atomics update an array that lies among another's elements";
  }
  return "";
}

alias_division divide_aliases(const variant& code, const launch& call, std::span<const ir::footprint> parts,
                              std::size_t alias, bool is_buffer) {
  alias_division made;
  bool is_mingled = !is_buffer && !is_dense(code, call, alias);
  for (const ir::footprint& part : parts) {
    made.needed.push_back(devices::needed_by(part[alias]));
    made.written.push_back(ir::intervals_around(part[alias].writes));
    is_mingled = is_mingled || made.written.back().overlaps(made.written_by_any);
    made.written_by_any |= made.written.back();
  }
  if (made.written_by_any.empty()) return made;
  made.come = code.kernel.arrays[alias].is_accumulator() ? results::accumulated
              : is_mingled                               ? results::mingled
                                                         : results::apart;
  if (made.come == results::accumulated) made.written_by_any = bytes_of(call.bound.arrays[alias]);
  for (ir::interval_set& own : made.needed) {
    if (made.come != results::apart) own |= made.written_by_any;
  }
  return made;
}

}  // namespace

division::division(const variant& code, const launch& call, std::vector<scheduler::interval> wanted, int own_rank)
    : shares(std::move(wanted)) {
  std::vector<ir::footprint> parts;
  const auto find_parts = [&] {
    parts.clear();
    for (const scheduler::interval& share : shares) parts.push_back(code.footprint(call, share.first, share.last));
  };
  find_parts();
  why_not_divided = why_indivisible(code, call, parts);
  if (!why_not_divided.empty()) {
    const std::int64_t items = call.range.items();
    std::ranges::fill(shares, scheduler::interval{items, items});
    shares[0].first = 0;
    find_parts();
  }
  const launch_buffers buffers(code, call, launch_buffers::which::all);
  for (std::size_t alias = 0; alias < code.kernel.arrays.size(); ++alias) {
    alias_division& made = aliases.emplace_back(divide_aliases(code, call, parts, alias, buffers.of(alias) != nullptr));
    made.own_overwritten = parts[static_cast<std::size_t>(own_rank)][alias].overwritten;
    // One rank's results need no merging, and these accumulators may overlap.
    if (made.come == results::accumulated && !why_not_divided.empty()) made.come = results::mingled;
  }
}

bool is_dense(const variant& code, const launch& call, std::size_t alias) {
  for (std::size_t k = 0; k < code.kernel.arrays.size(); ++k) {
    const detail::memory& array = call.bound.arrays[k];
    if (code.kernel.arrays[k].alias == alias && array.count > 1 && array.stride != ir::size_of(array.type))
      return false;
  }
  return true;
}

std::int64_t unit_for(const ir::box& range, int ranks) {
  constexpr std::int64_t few_vectors = 64;
  const std::int64_t row = range.extent(ir::column_dimension);
  for (const std::int64_t unit : {range.extent(ir::row_dimension) * row, row, few_vectors}) {
    if (range.items() / unit >= std::int64_t{16} * ranks) return unit;
  }
  return 1;
}

}  // namespace yoke::runtime::ranks
