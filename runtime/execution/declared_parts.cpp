// The range is cut into pieces, and a rehearsal runs some of them: for each bit of a piece's number, those that have it
// set, and then the others. So of any two pieces, each runs once without the other.
//
// A rehearsal is run with the arrays as they are, then with other values around the pieces' parts, and then with other
// values where they promise to write. A byte that changes outside the parts was written, one that keeps both its values
// was not, and results that differ show a read.

#include "execution/declared_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

#include "accelerator/driver_set_up.hpp"
#include "data/launch_buffers.hpp"
#include "execution/device_state.hpp"
#include "execution/disjoint_claims.hpp"
#include "execution/guarded_copies.hpp"
#include "execution/named_devices.hpp"
#include "ir/foreign.hpp"

namespace yoke::runtime {
namespace {

void append_runs(std::vector<ir::interval>& runs, const ir::strided_set& set) {
  if (set.axes.empty()) {
    runs.push_back({static_cast<std::int64_t>(set.first), static_cast<std::int64_t>(set.end())});
    return;
  }
  for (ir::wide k = 0; k < set.axes.back().count; ++k) append_runs(runs, set.slice(k));
}

/// One kind of region, exactly and however many runs it has.
std::vector<ir::interval> runs_of(std::span<const ir::footprint> parts, std::size_t alias,
                                  ir::region ir::alias_footprint::* kind) {
  std::vector<ir::interval> runs;
  for (const ir::footprint& part : parts) {
    for (const ir::strided_set& set : part[alias].*kind) append_runs(runs, set);
  }
  return runs;
}

template <class Intervals = std::vector<ir::interval>>
ir::interval_set all_except(ir::interval_set all, std::vector<ir::interval> runs, const Intervals& more = {}) {
  runs.insert(runs.end(), more.begin(), more.end());
  // A set changes quickly only at its end.
  std::ranges::sort(runs, {}, &ir::interval::first);
  for (const ir::interval& run : runs) all.remove(run);
  return all;
}

class rehearsal {
 public:
  rehearsal(const kernel_state& code, const launch& call, const guarded_copies& copies, ir::interval_set items)
      : code_(code), call_(call), copies_(copies), items_(std::move(items)) {
    std::vector<ir::footprint> parts;
    for (const ir::interval& part : items_) parts.push_back(code.footprint(call, part.first, part.last));
    for (std::size_t alias = 0; alias < count_; ++alias) {
      const ir::interval all = copies.addresses(alias);
      const std::vector<ir::interval> reads = runs_of(parts, alias, &ir::alias_footprint::reads);
      const std::vector<ir::interval> overwritten = runs_of(parts, alias, &ir::alias_footprint::overwritten);
      unreadable_[alias] = all_except(all, reads, overwritten);
      unwritable_[alias] = all_except(all, runs_of(parts, alias, &ir::alias_footprint::writes));
      promised_[alias] = all_except(all, reads, all_except(all, overwritten));
    }
  }

  /// Results can be compared only if no piece may read what another writes.
  void judge(bool pieces_are_apart) const {
    const take plain = run({});
    refuse_stray_write(plain);
    const take surrounded = run(unreadable_);
    refuse_stray_write(surrounded);
    if (pieces_are_apart && differ(plain, surrounded)) refuse_stray_read(plain, unreadable_);
    if (std::ranges::all_of(promised_, &ir::interval_set::empty)) return;
    const take primed = run(promised_);
    if (pieces_are_apart && differ(plain, primed)) refuse_stray_read(plain, promised_);
    for (std::size_t k = 0; k < count_; ++k) refuse_omission(k, plain, primed);
  }

 private:
  using role = ir::foreign_parameter::role;

  struct take {
    guarded_copies::image before;
    guarded_copies::image after;

    [[nodiscard]] bool keeps(std::size_t alias, std::size_t at) const { return before[alias][at] == after[alias][at]; }
  };

  [[nodiscard]] take run(std::span<const ir::interval_set> altered) const {
    guarded_copies::image before = copies_.input(altered);
    guarded_copies::image after = copies_.run(before, items_);
    return {std::move(before), std::move(after)};
  }

  [[nodiscard]] std::size_t offset_of(std::size_t alias, std::int64_t address) const {
    return static_cast<std::size_t>(address - copies_.addresses(alias).first);
  }
  [[nodiscard]] ir::interval bytes_of(std::size_t k) const {
    const detail::memory& array = call_.bound.arrays[k];
    return {ir::address_of(array), ir::address_of(array) + array.count};
  }
  [[nodiscard]] role role_of(std::size_t k) const { return code_.kernel.foreign->parameters[k].kind; }

  void refuse_stray_write(const take& seen) const {
    for (std::size_t alias = 0; alias < count_; ++alias) {
      for (const ir::interval& part : unwritable_[alias]) {
        const std::size_t at = offset_of(alias, part.first);
        const auto before = std::span(seen.before[alias]).subspan(at, static_cast<std::size_t>(part.size()));
        const auto changed = std::mismatch(before.begin(), before.end(), &seen.after[alias][at]).first;
        if (changed != before.end()) refuse_access(alias, part.first + (changed - before.begin()), true);
      }
    }
  }

  /// In a byte that was written.
  [[nodiscard]] bool differ(const take& a, const take& b) const {
    for (std::size_t alias = 0; alias < count_; ++alias) {
      for (const ir::interval& part : copies_.addresses(alias) - unwritable_[alias]) {
        for (std::size_t at = offset_of(alias, part.first), end = offset_of(alias, part.last); at < end; ++at) {
          if (a.after[alias][at] != b.after[alias][at] && !(a.keeps(alias, at) && b.keeps(alias, at))) return true;
        }
      }
    }
    return false;
  }

  /// Finds by bisection the first byte that matters, unless the kernel's results vary by themselves.
  void refuse_stray_read(const take& plain, std::span<const ir::interval_set> among) const {
    for (std::size_t alias = 0; alias < count_; ++alias) {
      const ir::interval all = copies_.addresses(alias);
      const auto matters_below = [&](std::int64_t end) {
        std::vector<ir::interval_set> altered(count_);
        altered[alias] = among[alias] - ir::interval{end, all.last};
        return differ(plain, run(altered));
      };
      if (all.size() == 0 || !matters_below(all.last)) continue;
      ir::interval suspects = all;
      while (suspects.size() > 1) {
        const std::int64_t middle = suspects.first + suspects.size() / 2;
        (matters_below(middle) ? suspects.last : suspects.first) = middle;
      }
      if (among[alias].overlaps(suspects) && !matters_below(suspects.first) && !differ(plain, run({})))
        refuse_access(alias, suspects.first, false);
    }
  }

  void refuse_omission(std::size_t k, const take& plain, const take& primed) const {
    if (role_of(k) != role::out) return;
    const std::size_t alias = code_.kernel.arrays[k].alias;
    const std::int64_t size = code_.kernel.foreign->element_sizes[k];
    for (const ir::interval& part : promised_[alias] & bytes_of(k)) {
      for (std::int64_t element = part.first; element + size <= part.last; element += size) {
        bool is_kept = true;
        for (std::size_t at = offset_of(alias, element); is_kept && at < offset_of(alias, element + size); ++at)
          is_kept = plain.keeps(alias, at) && primed.keeps(alias, at);
        if (!is_kept) continue;
        throw usage_error(
            fmt::format("{} does not write element {} of argument {}, which is marked yoke::arg::out.\nMark it "
                        "yoke::arg::in_out, so that such elements keep their values.",
                        call_.source.prefix(), (element - bytes_of(k).first) / size, k + 1));
      }
    }
  }

  /// Of arrays that overlap, the nearest to the address is blamed, and rather one whose mark allows such accesses.
  [[nodiscard]] std::size_t argument_at(std::size_t alias, std::int64_t address, role forbidding) const {
    const auto distance = [&](std::size_t k) {
      const ir::interval own = bytes_of(k);
      return std::pair(std::max({own.first - address, address - own.last + 1, std::int64_t{0}}),
                       role_of(k) == forbidding);
    };
    std::size_t best = alias;
    for (std::size_t k = 0; k < count_; ++k) {
      if (code_.kernel.arrays[k].alias == alias && bytes_of(k).size() > 0 && distance(k) < distance(best)) best = k;
    }
    return best;
  }

  [[noreturn]] void refuse_access(std::size_t alias, std::int64_t address, bool writes) const {
    const role forbidding = writes ? role::in : role::out;
    const std::size_t k = argument_at(alias, address, forbidding);
    const std::int64_t size = code_.kernel.foreign->element_sizes[k];
    const std::int64_t offset = address - bytes_of(k).first;
    const ir::foreign_values::split parts = ir::foreign_values(call_.bound).split_of(k);
    std::string fault;
    if (offset < 0 || offset >= bytes_of(k).size()) {
      fault = fmt::format("which has {} elements.\nGuard the access in the source, or pass a longer array",
                          bytes_of(k).size() / size);
    } else if (role_of(k) == forbidding) {
      fault = fmt::format("which is marked yoke::arg::{}.\nMark it yoke::arg::in_out", writes ? "in" : "out");
    } else if (parts.pitch != 0 && offset % parts.pitch >= parts.width) {
      fault = "between the rows of its view2.\nGuard the access in the source, or pass a wider block";
    } else if (parts.is_strided) {
      fault = fmt::format(
          "outside the columns that its split gives the work-group.\nCheck the stride, {}, or use yoke::arg::whole",
          writes ? "give each part more elements" : "widen the halo");
    } else {
      fault = fmt::format("outside the part that its split gives the work-group.\n{}, or use yoke::arg::whole",
                          writes ? "Give each part more elements" : "Give the split a wider halo");
    }
    throw bounds_error(fmt::format("{} {} element {} of argument {}, {}.", call_.source.prefix(),
                                   writes ? "writes" : "reads", (offset < 0 ? offset - size + 1 : offset) / size, k + 1,
                                   fault));
  }

  const kernel_state& code_;
  const launch& call_;
  const guarded_copies& copies_;
  const ir::interval_set items_;
  const std::size_t count_ = call_.bound.arrays.size();
  /// By alias set. What is `promised_` must be written and may not be read, and is not among `unreadable_` again.
  std::vector<ir::interval_set> unreadable_ = std::vector<ir::interval_set>(count_);
  std::vector<ir::interval_set> unwritable_ = unreadable_;
  std::vector<ir::interval_set> promised_ = unreadable_;
};

void rehearse_pieces(const kernel_state& code, const launch& call, const guarded_copies& copies) {
  const std::int64_t items = call.range.items();
  const std::int64_t pieces = std::min<std::int64_t>(items, 256);
  const auto start_of = [&](std::int64_t piece) { return static_cast<std::int64_t>(ir::wide{items} * piece / pieces); };
  const ir::footprint lower = code.footprint(call, 0, items / 2);
  const ir::footprint upper = code.footprint(call, items / 2, items);
  if (pieces == 1 || ir::find_conflict(std::array{&lower, &upper})) {
    // A work-group may then be waiting for those before it.
    for (std::int64_t end = pieces; end > 0; end /= 2)
      rehearsal(code, call, copies, ir::interval{0, start_of(end)}).judge(pieces == 1);
    return;
  }
  for (std::int64_t bit = 1; bit < pieces; bit *= 2) {
    std::array<ir::interval_set, 2> halves;
    for (std::int64_t piece = 0; piece < pieces; ++piece)
      halves[(piece & bit) == 0 ? 0 : 1].add({start_of(piece), start_of(piece + 1)});
    for (const ir::interval_set& half : halves) rehearsal(code, call, copies, half).judge(true);
    check_disjoint_claims(code.kernel, call, copies, halves);
  }
}

/// Returns why it could not, or nothing.
std::string rehearse_somewhere(kernel_state& code, launch& call) {
  if (devices::drivers_are_out_of_reach() || (!call.wanted.automatic && call.wanted.only_host()))
    return "only the host runs the launch";
  const launch_buffers buffers(code, call, launch_buffers::which::needing_care);
  fetch_count fetched;
  buffers.before_host(code.footprint(call, 0, call.range.items()), fetched);
  std::string reason = "no device can run it";
  for (devices::device* const built : build_without_host(code, call)) {
    auto& device = static_cast<devices::accelerator&>(*built);
    device_turn turn;
    if (!take_turn(device, call, turn).empty()) continue;
    try {
      const devices::signal_guard guard;
      rehearse_pieces(code, call, guarded_copies(code, call, device));
      return {};
    } catch (const device_error& failure) {
      reason = failure.what();
    } catch (const std::bad_alloc&) {
      reason = "the host has no room for copies of its arrays";
    }
  }
  return reason;
}

}  // namespace

void check_declared_parts(kernel_state& code, launch& call) {
  launch apart{static_cast<const launch_request&>(call)};
  const std::string reason = rehearse_somewhere(code, apart);
  call.outcome.compilations += apart.outcome.compilations;
  call.outcome.cache_hits += apart.outcome.cache_hits;
  call.outcome.notes.push_back(reason.empty() ? "YOKE_CHECK is on, so the OpenCL C was first run on guarded copies"
                                              : "YOKE_CHECK could not check the OpenCL C: " + reason);
}

}  // namespace yoke::runtime
