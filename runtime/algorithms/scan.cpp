// Three launches: the tiles' totals, the scan of those on the host, and the tiles again.

#include "algorithms/scan.hpp"

#include <fmt/format.h>

#include "algorithms/fold_tiles.hpp"

namespace yoke::runtime {
namespace {

class team_scan {
 public:
  team_scan(const steps& call, const detail::scan_call& scan)
      : call_(call),
        scan_(scan),
        op_(scan.how, call.source()),
        tiles_(tiles_for(scan.in.count, scan_tile)),
        carries_(op_.identity, tiles_) {}

  void run() const {
    // Larger elements would not fit a GPU's local memory.
    constexpr std::int64_t largest_staged = 16;
    const bool is_staged = call_.has_gpu() && scan_.in.element_size <= largest_staged;
    const auto pass = [&](bool writes) {
      const auto body = [&](const team<1>& members, const i64& tile) {
        if (is_staged) return staged_tile(members, tile, writes);
        members.each([&](const i64& /*member*/) { plain_tile(tile, writes); });
      };
      call_.run(tiles_, is_staged ? runs_in_tile : 1, {op_.name(), writes}, body, op_.arrays());
    };
    if (tiles_ > 1 && op_.kind != detail::fold_kind::custom && !ir::is_float(op_.identity[0].type)) {
      total_in_any_order();
    } else if (tiles_ > 1) {
      pass(false);
    }
    turn_totals_to_carries();
    pass(true);
  }

 private:
  [[nodiscard]] leaves element(const sequence& array, const i64& at) const {
    leaves found(op_.identity.size());
    scan_.element(array, at, found.data());
    return found;
  }

  [[nodiscard]] leaves input(const i64& at) const { return op_.converted(element(scan_.in, at)); }
  void absorb(const leaves& so_far, const leaves& value) const { assign(so_far, op_.combined(so_far, value)); }

  void write(const i64& at, const leaves& carry, const leaves& runs, const leaves& in_run) const {
    assign(element(scan_.out, at), op_.combined(carry, op_.combined(runs, in_run)));
  }

  /// The order cannot change these, so they are a reduction's tiles, in which neighbours read neighbouring elements.
  void total_in_any_order() const {
    const std::int64_t count = (tiles_ - 1) * scan_tile;
    const auto columns = fold_level({&op_, 1}, count, 1).columns;
    const fold_level level({&op_, 1}, count, static_cast<std::int32_t>(scan_tile / columns));
    const item_function values([&] { return input(i64(detail::record_index())); }, call_.source());
    fold_tiles({level, values, {{{.last = {1, 1, count}}}, {}}, &carries_}, {0, level.tiles()}, call_.settings(),
               call_.source().where);
  }

  /// The last tile's total is not needed, and may not be there.
  void turn_totals_to_carries() const {
    const auto body = [&](const team<1>& members, const i64& /*tile*/) {
      members.each([&](const i64& /*member*/) {
        const leaves carry = op_.start();
        for_(0, varying_number(tiles_ - 1), [&](const i64& tile) {
          const leaves total = op_.converted(carries_[tile]);
          assign(carries_[tile], carry);
          absorb(carry, total);
        });
        assign(carries_[varying_number(tiles_ - 1)], carry);
      });
    };
    launch_tiles({{0, 1}, 1, {{{.last = {1, 1, tiles_}}}, op_.arrays()}, op_.name()}, body,
                 {.name = call_.settings().name + ", tiles", .devices = "host"}, call_.source().where);
  }

  /// One member walks through the tile.
  void plain_tile(const i64& tile, bool writes) const {
    const i64 count = varying_number(scan_.in.count);
    const leaves carry = writes ? op_.converted(carries_[tile]) : leaves();
    const leaves runs = op_.start();
    const auto step = [&](const leaves& so_far, const i64& at) {
      const leaves next = op_.combined(so_far, input(at));
      if (writes) write(at, carry, runs, scan_.inclusive ? next : so_far);
      assign(so_far, next);
    };
    const i64 first = tile * scan_tile;
    const i64 whole_runs = min((count - first) / run_length, runs_in_tile);
    for_(0, whole_runs, [&](const i64& run) {
      const leaves so_far = op_.start();
      const i64 start = first + run * run_length;
      if (op_.kind == detail::fold_kind::custom) {
        for_(0, run_length, [&](const i64& k) { step(so_far, start + k); });
      } else {
        for (std::int64_t k = 0; k < run_length; ++k) step(so_far, start + k);
      }
      absorb(runs, so_far);
    });
    if (!writes) return assign(carries_[tile], runs);
    const leaves so_far = op_.start();
    for_(first + whole_runs * run_length, min(count, first + scan_tile), [&](const i64& at) { step(so_far, at); });
  }

  /// The tile passes through the team's memory, so that neighbours read and write neighbouring elements, and each
  /// member scans a run there. The gap after each run keeps the members on different banks.
  void staged_tile(const team<1>& members, const i64& tile, bool writes) const {
    const team_values staged(op_.identity, scan_tile + runs_in_tile);
    const team_values runs_before(op_.identity, runs_in_tile);
    const auto staged_at = [&](const i64& k) { return staged[k + k / run_length]; };
    const i64 first = tile * scan_tile;
    const i64 left = varying_number(scan_.in.count) - first;
    const auto each_element = [&](const auto& body) {
      members.each(
          [&](const i64& member) { for_(0, run_length, [&](const i64& row) { body(row * runs_in_tile + member); }); });
    };

    each_element([&](const i64& k) {
      if_(k < left, [&] { assign(staged_at(k), input(first + k)); }).else_([&] { assign(staged_at(k), op_.identity); });
    });
    members.each([&](const i64& run) {
      const leaves so_far = op_.start();
      for_(0, run_length, [&](const i64& k) {
        const leaves place = staged[run * (run_length + 1) + k];
        absorb(so_far, op_.converted(place));
        assign(place, so_far);
      });
    });
    members.each([&](const i64& member) {
      if_(member == 0, [&] {
        const leaves so_far = op_.start();
        for_(0, runs_in_tile, [&](const i64& run) {
          assign(runs_before[run], so_far);
          absorb(so_far, op_.converted(staged[run * (run_length + 1) + run_length - 1]));
        });
        if (!writes) assign(carries_[tile], so_far);
      });
    });
    if (!writes) return;
    const leaves carry = op_.converted(carries_[tile]);
    each_element([&](const i64& k) {
      if_(k < left, [&] {
        const leaves in_run = op_.start();
        if (scan_.inclusive) {
          assign(in_run, staged_at(k));
        } else {
          if_(k % run_length != 0, [&] { assign(in_run, staged_at(k - 1)); });
        }
        write(first + k, carry, op_.converted(runs_before[k / run_length]), in_run);
      });
    });
  }

  const steps& call_;
  const detail::scan_call& scan_;
  const fold_operator op_;
  const std::int64_t tiles_;
  const tile_values carries_;  ///< At first each tile's total, and then that of the tiles before it.
};

}  // namespace

void scan_in_teams(const steps& call, const detail::scan_call& scan) { team_scan(call, scan).run(); }

}  // namespace yoke::runtime

namespace yoke::detail {

void scan(const scan_call& call, const options& settings, site where) {
  const auto& [in, out, how, inclusive, element] = call;
  // The user's operator may compute anything.
  const bool is_custom = how.kind == fold_kind::custom;
  runtime::steps run(inclusive ? "inclusive_scan" : "exclusive_scan", {in}, settings, where,
                     is_custom ? ir::float_operations().set() : ir::operations_on_elements(in.type));
  if (out.count != in.count) {
    run.refuse(fmt::format("has {} elements to read and {} to write.\nTake a subview of the longer array.", in.count,
                           out.count));
  }
  if (in.data != out.data) run.require_apart(in, out);
  if (in.count > 0 && run.only_host() && !is_custom) {
    run.run_on_host({runtime::reads(in), runtime::overwrites(out)}, [&] { runtime::scan_on_host(call); });
  } else if (in.count > 0) {
    runtime::scan_in_teams(run, call);
  }
  run.finish();
}

}  // namespace yoke::detail
