// A group clears its copies of the accumulators, runs many items on them, and merges the elements that are no longer
// the identity. So it touches no element that its items would not, and a window of the array is enough. An update
// beyond the copy goes straight to the array.
//
// Where all items update one element, as for a total, each worker first keeps that in a register.

#include <algorithm>
#include <map>

#include "analysis/characteristics.hpp"
#include "ir/faults.hpp"
#include "passes/passes.hpp"
#include "tiles/kinds.hpp"
#include "tiles/tile_builder.hpp"

namespace yoke::ir {
namespace {

bool is_copied(const array_info& array) { return array.is_accumulator() && !array.holds_faults; }

/// For each result, whether it follows from constants and arguments alone.
std::vector<bool> fixed_in_launch(const function& kernel) {
  std::vector<bool> is_fixed(kernel.size());
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    is_fixed[at] = is_pure(in.code) && in.code != op::index &&
                   std::ranges::all_of(in.operands(), [&](id operand) { return operand == none || is_fixed[operand]; });
  }
  return is_fixed;
}

class group_accumulation {
 public:
  group_accumulation(const function& kernel, const tiling& how)
      : kernel_(kernel), how_(how), room_(copied_elements(kernel, how)), out_(kernel, how) {}

  function run() {
    declare_copies();
    for (const auto& [array, copy] : copies_) {
      for_each_element(array, [&, a = array, c = copy.array](id element) { out_.store(c, element, identity_for(a)); });
    }
    out_.barrier();
    run_items();
    for (const auto& [place, total] : totals_) {
      const id value = out_.get(total);
      unless_identity(place.first, value, [&, p = place] { update(p.first, p.second, value); });
    }
    out_.barrier();
    for (const auto& [array, copy] : copies_) {
      for_each_element(array, [&, a = array, c = copy](id element) {
        const id value = out_.load(c.array, element);
        unless_identity(a, value, [&] { add_atomic(c.atomic, a, element, value); });
      });
    }
    return remove_dead_code(out_.finish());
  }

 private:
  struct local_copy {
    std::uint64_t array;
    op atomic;
  };

  id identity_for(std::uint64_t array) {
    const array_info& info = kernel_.arrays[array];
    return out_.constant(info.type, identity_of(info.accumulates, info.type));
  }

  void declare_copies() {
    constexpr std::size_t most_totals = 16;
    const std::vector<bool> is_fixed = fixed_in_launch(kernel_);
    for (id at = 0; at < kernel_.size(); ++at) {
      const instruction& in = kernel_[at];
      if (!is_atomic(in.code) || !is_copied(kernel_.array_of(at))) continue;
      if (!copies_.contains(in.immediate)) copies_[in.immediate] = {out_.add_local_array(in.type, room_), in.code};
      if (!is_fixed[in.a] || totals_.size() == most_totals) continue;
      const std::pair place{in.immediate, out_.copy_formula(kernel_, in.a, 0, {})};
      if (!totals_.contains(place)) totals_[place] = out_.variable(identity_for(in.immediate));
    }
  }

  void for_each_element(std::uint64_t array, support::function_ref<void(id)> body) {
    const id room = out_.constant(scalar::i64, static_cast<std::uint64_t>(room_));
    const id first = out_.worker();
    const id last = out_.cast(out_.type_of(first), out_.apply(op::min, out_.count_of(array), room));
    out_.count(first, last, how_.all_workers(), body);
  }

  /// Bits are compared, since adding 0 changes a -0.
  void unless_identity(std::uint64_t array, id value, support::function_ref<void()> body) {
    const auto bits = [&](id of) { return out_.add({op::bit_cast, unsigned_of(out_.type_of(of)), of}); };
    const id identity = bits(identity_for(array));
    out_.if_holds(out_.apply(op::not_equal, bits(value), identity), body);
  }

  void add_atomic(op code, std::uint64_t array, id index, id value) {
    out_.add({code, out_.type_of(value), out_.cast(scalar::i64, index), value, none, array});
  }

  void update(std::uint64_t array, id index, id value) {
    const auto [copy, atomic] = copies_.at(array);
    out_.add({.code = op::if_begin, .a = out_.is_below(out_.cast(scalar::u64, index), room_)});
    if (how_.all_workers() == 1) {
      out_.store(copy, index, out_.apply(effect_of(atomic), out_.load(copy, index), value));
    } else {
      add_atomic(atomic, copy, index, value);
    }
    out_.add({op::else_begin});
    add_atomic(atomic, array, index, value);
    out_.add({op::if_end});
  }

  /// The groups divide each dimension evenly.
  void run_items() {
    point_ids start{};
    point_ids extent{};
    for (unsigned d = 0; d < dimensions; ++d) {
      const id all = out_.of_box(tile_value::kind::extent, d);
      const id each =
          out_.plus(out_.apply(op::divide, out_.plus(all, -1), out_.of_box(tile_value::kind::groups, d)), 1);
      start[d] = out_.apply(op::multiply, out_.of_box(tile_value::kind::group, d), each);
      extent[d] = out_.apply(op::min, each, out_.apply(op::subtract, all, start[d]));
    }
    const auto copy_access = [&](const instruction& in) {
      if (!copies_.contains(in.immediate)) return out_.add(in);
      if (const auto total = totals_.find({in.immediate, in.a}); total != totals_.end()) {
        out_.set(total->second, out_.apply(effect_of(in.code), out_.get(total->second), in.b));
      } else {
        update(in.immediate, in.a, in.b);
      }
      return none;
    };
    const auto run_plane = [&](id plane) {
      out_.run_each_item(kernel_, {plane, start[1], start[2]}, extent[1], extent[2], copy_access);
    };
    if (kernel_.rank < dimensions) return run_plane(start[0]);
    out_.count(start[0], out_.apply(op::add, start[0], extent[0]), 1, run_plane);
  }

  const function& kernel_;
  const tiling how_;
  const std::int64_t room_;
  tile_builder out_;
  std::map<std::uint64_t, local_copy> copies_;         ///< By array.
  std::map<std::pair<std::uint64_t, id>, id> totals_;  ///< By array and index: a variable.
};

}  // namespace

std::int64_t copied_elements(const function& kernel, const tiling& how) {
  std::int64_t bytes = 0;
  for (const array_info& array : kernel.arrays) bytes += is_copied(array) ? size_of(array.type) : 0;
  // A multiple of 4 leaves no gap between copies that are aligned for wide loads.
  return bytes == 0 ? 0 : how.local_bytes / bytes / 4 * 4;
}

std::vector<tiling> accumulating_tilings(const function& kernel, const tile_target& target) {
  if (std::ranges::none_of(kernel.arrays, is_copied)) return {};
  const frequencies runs = estimate_frequencies(kernel, outline(kernel));
  double updates = 0;
  for (id at = 0; at < kernel.size(); ++at)
    updates += is_atomic(kernel[at].code) && is_copied(kernel.array_of(at)) ? runs.of[at] : 0;
  // An update that meets other cores' costs about as much as this many operations. On a CPU, a tile's are scalar.
  const double operations_per_update = target.is_cpu && target.vectorises_plain_code ? 50 : 200;
  const double part = updates * operations_per_update / (characterise(kernel).operations_per_item + 1);

  using enum tiling::promise;
  tiling how{.is = tiling::kind::accumulating, .gain = part > 1 ? likely_faster : may_be_faster};
  if (target.is_cpu) {
    how.is_for_cpu = true;
    how.local_bytes = std::int64_t{256} << 10;
    if (part > 4) how.gain = far_faster;
    return {how};
  }
  // The smaller copies leave room for as many groups as a compute unit can hold.
  how.workers[column_dimension] = 256;
  std::vector<tiling> found;
  constexpr std::int64_t for_the_driver = 1024;
  for (const std::int64_t kibibytes : {16, 48}) {
    how.local_bytes = std::min(kibibytes << 10, target.local_bytes - for_the_driver);
    if (copied_elements(kernel, how) > 0 && (found.empty() || how.local_bytes > found.back().local_bytes))
      found.push_back(how);
  }
  return found;
}

function accumulate_in_tiles(const function& kernel, const tiling& how) {
  return group_accumulation(kernel.guards && kernel.guards->abrupt ? *kernel.guards->abrupt : kernel, how).run();
}

}  // namespace yoke::ir
