#include "analysis/footprint.hpp"

#include <algorithm>
#include <set>

#include "analysis/declared_regions.hpp"
#include "ir/tiled_items.hpp"

namespace yoke::ir {
namespace {

/// The bytes of an access. Those outside the array are left out, since touching them is undefined.
region bytes_of(const access& found, const detail::memory& array, bool& exact) {
  const value_range elements = found.bounds.meet({0, array.count - 1});
  const wide base = address_of(array);
  const wide size = size_of(array.type);
  std::vector<access::axis> axes = found.axes;
  wide first = found.first;
  const auto huge = [](const access::axis& axis) { return axis.stride * axis.count > wide{1} << 80; };
  if (magnitude(first) > wide{1} << 80 || std::any_of(axes.begin(), axes.end(), huge)) {
    first = 0;
    axes = {{1, array.count}};
    exact = false;
  }
  std::sort(axes.begin(), axes.end(), [](const auto& a, const auto& b) { return a.stride < b.stride; });

  strided_set set{base + first * array.stride, size};
  for (const auto& [stride, count] : axes) exact = set.repeat({stride * array.stride, count}) && exact;
  region result;
  if (!elements.empty())
    add_clipped(result, set, base + elements.low * array.stride, base + elements.high * array.stride + size);
  return result;
}

void append(region& to, const region& more) { to.insert(to.end(), more.begin(), more.end()); }

void tidy(alias_footprint& alias) {
  for (region* sets : {&alias.reads, &alias.writes, &alias.overwritten, &alias.unvouched})
    *sets = merged(std::move(*sets));
  if (!alias.by_colour) return;
  for (region* sets : {&alias.by_colour->reads, &alias.by_colour->unvouched}) *sets = merged(std::move(*sets));
}

/// Whether a write causes no conflict, wherever it is.
bool is_vouched_for(const function& kernel, const bindings& bound, id write) {
  return bound.arrays[kernel[write].immediate].vouched_disjoint || kernel.array_of(write).is_accumulator();
}

wide bytes_in(const region& sets) {
  wide bytes = 0;
  for (const strided_set& set : sets) bytes += set.bytes();
  return bytes;
}

/// The numbers by which the kernel divides its last index, as it does to find a row and a column in a flat index.
std::set<wide> column_divisors(const function& kernel, const bindings& bound) {
  constexpr std::size_t most_divisors = 3;
  const auto uncast = [&](id at) -> const instruction& {
    while (kernel[at].code == op::cast) at = kernel[at].a;
    return kernel[at];
  };
  std::set<wide> divisors;
  for (const instruction& in : kernel.code) {
    if ((in.code != op::divide && in.code != op::remainder && in.code != op::shift_right) || !is_integer(in.type))
      continue;
    const instruction& left = uncast(in.a);
    const instruction& right = uncast(in.b);
    if (left.code != op::index || left.immediate != column_dimension || !is_integer(right.type) ||
        (right.code != op::constant && right.code != op::argument))
      continue;
    const wide number =
        number_of(right.type, right.code == op::constant ? right.immediate : bound.values[right.immediate]);
    const wide divisor = in.code == op::shift_right ? wide{1} << (number & 63) : number;
    if (divisor > 1 && divisors.size() < most_divisors) divisors.insert(divisor);
  }
  return divisors;
}

/// Cuts off the ends that are not whole multiples of a divisor, so that in each piece a quotient is constant or its
/// remainder takes every value. The regions are then no larger than what is touched.
std::vector<box> cut_at_multiples(std::span<const box> chunk, const std::set<wide>& divisors) {
  std::vector<box> pieces;
  for (box rest : chunk) {
    const wide first = rest.first[column_dimension];
    const wide last = rest.last[column_dimension];
    std::set<wide> cuts{last};
    for (const wide divisor : divisors)
      cuts.insert({divide_up(first, divisor) * divisor, divide_down(last, divisor) * divisor});
    for (const wide cut : cuts) {
      if (cut <= first || cut > last) continue;
      rest.last[column_dimension] = static_cast<std::int64_t>(cut);
      pieces.push_back(rest);
      rest.first[column_dimension] = rest.last[column_dimension];
    }
  }
  return pieces;
}

void add_colours(footprint& aliases, const function& kernel, const bindings& bound,
                 std::span<const detailed_accesses> parts) {
  const auto add = [&](const access& found) {
    std::optional<alias_footprint::colouring>& colours = aliases[kernel.array_of(found.at).alias].by_colour;
    if (!colours) return;
    const detail::memory& array = bound.arrays[kernel[found.at].immediate];
    bool exact = false;
    const region bytes = bytes_of(found, array, exact);
    if (kernel[found.at].code != op::store) append(colours->reads, bytes);
    if (kernel[found.at].code != op::load && !is_vouched_for(kernel, bound, found.at))
      append(colours->unvouched, bytes);
  };
  for (const detailed_accesses& part : parts) {
    for (const access& found : part.by_colour) aliases[kernel.array_of(found.at).alias].by_colour.emplace();
  }
  for (const detailed_accesses& part : parts) {
    for (const access& found : part.by_colour) add(found);
    for (const access& found : part.pieces) {
      if (!found.has_colours) add(found);
    }
  }
}

/// Whether one chunk may change what the other reads.
bool may_change_reads(const alias_footprint& writer, const alias_footprint& reader) {
  return may_overlap(writer.by_colour ? writer.by_colour->unvouched : writer.unvouched,
                     reader.by_colour ? reader.by_colour->reads : reader.reads);
}

/// A foreign kernel's regions are what its user declared.
footprint declared_footprint(const function& kernel, const bindings& bound, std::int64_t from, std::int64_t to) {
  footprint aliases(kernel.arrays.size());
  for (id at = 0; at < kernel.size() && from < to; ++at) {
    const std::size_t k = kernel[at].immediate;
    const detail::memory& array = bound.arrays[k];
    const foreign_values::split parts = foreign_values(bound).split_of(k);
    const bool reads = kernel[at].code == op::load;
    const region bytes = declared_region(array, parts, from, to, reads);
    if (bytes.empty()) continue;
    alias_footprint& alias = aliases[kernel.array_of(at).alias];
    append(reads ? alias.reads : alias.writes, bytes);
    if (reads) continue;
    if (parts.per_slab != 0) append(alias.overwritten, bytes);
    alias.vouched |= array.vouched_disjoint;
    if (array.vouched_disjoint) continue;
    append(alias.unvouched, bytes);
    append(alias.unvouched_stores[at], bytes);
  }
  for (alias_footprint& alias : aliases) tidy(alias);
  return aliases;
}

/// Replaces the regions of the alias sets that only the items in those tiles touch.
void narrow_to_items(footprint& aliases, const function& kernel, const bindings& bound, const interval& tiles) {
  const tiled_items& inner = *kernel.tiles;
  const box items = tiled_items::box_in(bound.values);
  const auto start_of = [&](std::int64_t tile) { return inner.tiles.start_of(tile, items.items()); };
  footprint of_items =
      find_footprint(inner.kernel, inner.shape, bound, items, start_of(tiles.first), start_of(tiles.last));
  const auto others = std::span(kernel.arrays).subspan(inner.arrays);
  for (std::size_t alias = 0; alias < inner.arrays; ++alias) {
    if (std::ranges::count(others, alias, &array_info::alias) > 0) continue;
    // A conflict is blamed on one of the tiles' own stores: that from the same line.
    std::map<id, region> stores;
    for (const auto& [store, writes] : of_items[alias].unvouched_stores) {
      const auto same = std::ranges::find_if(kernel.code, [&, &made = inner.kernel[store]](const instruction& in) {
        return in.code == made.code && in.immediate == made.immediate && in.where == made.where;
      });
      append(stores[static_cast<id>(same - kernel.code.begin())], writes);
    }
    aliases[alias] = std::move(of_items[alias]);
    aliases[alias].unvouched_stores = std::move(stores);
    // An item that fails a guard ends its whole tile.
    if (kernel.guards) aliases[alias].overwritten.clear();
  }
}

}  // namespace

region alias_footprint::inputs() const {
  region needed = reads;
  std::copy_if(writes.begin(), writes.end(), std::back_inserter(needed),
               [&](const strided_set& set) { return !covers(overwritten, set); });
  return coarsened(std::move(needed));
}

interval alias_footprint::hull() const {
  std::optional<interval> all;
  for (const region* sets : {&reads, &writes}) {
    for (const strided_set& set : *sets) {
      const interval own{static_cast<std::int64_t>(set.first), static_cast<std::int64_t>(set.end())};
      all = all ? interval{std::min(all->first, own.first), std::max(all->last, own.last)} : own;
    }
  }
  return all.value_or(interval{});
}

footprint find_footprint(const function& kernel, const outline& shape, const bindings& bound,
                         std::span<const box> chunk) {
  footprint aliases(kernel.arrays.size());
  for (std::size_t k = 0; k < aliases.size(); ++k) aliases[k].accumulates = kernel.arrays[k].accumulates;
  for (id at = 0; at < kernel.size(); ++at) {
    if (is_write(kernel[at].code) && bound.arrays[kernel[at].immediate].vouched_disjoint &&
        !kernel.array_of(at).is_accumulator())
      aliases[kernel.array_of(at).alias].vouched = true;
  }
  std::vector<detailed_accesses> parts;
  for (const box& items : cut_at_multiples(chunk, column_divisors(kernel, bound))) {
    for (const access& found : parts.emplace_back(find_detailed_accesses(kernel, shape, bound, items)).pieces) {
      const detail::memory& array = bound.arrays[kernel[found.at].immediate];
      alias_footprint& alias = aliases[kernel.array_of(found.at).alias];
      bool exact = found.certain;
      const region bytes = bytes_of(found, array, exact);
      const op code = kernel[found.at].code;
      if (code != op::store) append(alias.reads, bytes);
      if (code == op::load) continue;
      append(alias.writes, bytes);
      if (exact && code == op::store) append(alias.overwritten, bytes);
      if (is_vouched_for(kernel, bound, found.at)) continue;
      append(alias.unvouched, bytes);
      append(alias.unvouched_stores[found.at], bytes);
    }
  }
  add_colours(aliases, kernel, bound, parts);
  for (alias_footprint& alias : aliases) tidy(alias);
  return aliases;
}

footprint find_footprint(const function& kernel, const outline& shape, const bindings& bound, const box& range,
                         std::int64_t from, std::int64_t to) {
  if (kernel.foreign)
    return declared_footprint(kernel, bound, range.first[column_dimension] + from, range.first[column_dimension] + to);
  std::vector<box> boxes;
  for_each_box(range, from, to, [&](const box& part) { boxes.push_back(part); });
  footprint aliases = find_footprint(kernel, shape, bound, boxes);
  if (kernel.tiles && from < to)
    narrow_to_items(aliases, kernel, bound, {range.first[column_dimension] + from, range.first[column_dimension] + to});
  return aliases;
}

std::optional<id> find_conflict(std::span<const footprint* const> chunks) {
  for (const footprint* writer : chunks) {
    for (const footprint* other : chunks) {
      for (std::size_t alias = 0; alias < writer->size() && writer != other; ++alias) {
        const alias_footprint& own = (*writer)[alias];
        const alias_footprint& theirs = (*other)[alias];
        const auto collides = [&](const region& writes) {
          return may_overlap(writes, theirs.unvouched) || may_overlap(writes, theirs.reads);
        };
        if (!may_overlap(own.unvouched, theirs.unvouched) && !may_change_reads(own, theirs)) continue;
        // The widest store is the likeliest to be the one that the analysis could not follow.
        std::pair<wide, id> blamed{0, own.unvouched_stores.begin()->first};
        for (const auto& [store, writes] : own.unvouched_stores) {
          if (bytes_in(writes) > blamed.first && collides(writes)) blamed = {bytes_in(writes), store};
        }
        return blamed.second;
      }
    }
  }
  return std::nullopt;
}

}  // namespace yoke::ir
