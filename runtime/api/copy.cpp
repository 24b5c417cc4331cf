// yoke::fill and yoke::copy make one launch for each run of rows that a device holds, so that no row has to travel.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <yoke/copy.hpp>
#include <yoke/error.hpp>

#include "accelerator/driver_set_up.hpp"
#include "api/element_grids.hpp"
#include "api/launching.hpp"
#include "api/open_batches.hpp"
#include "execution/tasks.hpp"
#include "ranks/ranks.hpp"

namespace yoke::detail {
namespace {

struct held_rows {
  ir::interval rows;
  std::string device;  ///< Empty if it is left to the settings.
};

/// Where the rows are. For rows that the first grid has on the host, the next one decides.
std::vector<held_rows> find_holders(std::initializer_list<element_grid> grids) {
  constexpr std::size_t most_launches = 16;
  const ir::interval all{0, grids.begin()->rows};
  ir::interval_set left = all;
  std::vector<held_rows> runs;
  for (const element_grid& grid : grids) {
    const ir::interval hull = hull_of_grid(grid);
    const std::shared_ptr<runtime::buffer_state> buffer = runtime::buffer_state::at(hull.first);
    if (!buffer || buffer->is_home()) continue;
    const auto rows_before = [&](std::int64_t address) {
      return static_cast<std::int64_t>(ir::divide_up(address - hull.first, row_bytes(grid)));
    };
    for (const auto& [device, bytes] : buffer->holdings_of(hull)) {
      // A device that is named runs a kernel even if it is known to be wrong.
      if (device->is_built_in() && !device->exactness().why_unsound.empty()) continue;
      ir::interval_set own;
      for (const ir::interval& part : bytes) own.add({rows_before(part.first), rows_before(part.last)});
      for (const ir::interval& rows : own& left) runs.push_back({rows, device->id()});
      left -= own;
    }
  }
  if (runs.empty()) return {{all, ""}};
  for (const ir::interval& rows : left) runs.push_back({rows, "host"});
  if (runs.size() > most_launches) return {{all, ""}};
  std::ranges::sort(runs, {}, [](const held_rows& run) { return run.rows.first; });
  return runs;
}

/// One call of fill or copy. The user gets one report, and sees one progress.
class grid_call {
 public:
  grid_call(const char* name, std::int64_t elements, const options& given, site where)
      : given_(given), inner_(given), whole_(runtime::open_launch(range(0, elements).space(), given, where)) {
    if (inner_.name.empty()) inner_.name = name;
    whole_.source.name = inner_.name;
    inner_.after.clear();
    // A batch has its own report, and holds back only launches that need give none.
    if (runtime::own_batch() == nullptr || given.report_to != nullptr) inner_.report_to = &latest_;
    runtime::wait_for_events(given.after);
  }

  [[noreturn]] void refuse(std::string_view text) const {
    throw usage_error(fmt::format("{} {}", whole_.source.prefix(), text));
  }

  /// Calls `launch(rows, settings)` for all the grids' rows, as one of so many `passes` over them.
  void run(std::initializer_list<element_grid> grids, std::int64_t passes,
           support::function_ref<report(ir::interval, const options&)> launch) {
    const std::int64_t cols = grids.begin()->cols;
    const std::int64_t total = whole_.range.items();
    if (given_.progress)
      inner_.progress = [this, passes](std::int64_t done, std::int64_t) {
        whole_.report_progress((done_ + done) / passes);
      };
    for (const held_rows& part : parts_of(grids)) {
      inner_.devices = part.device.empty() ? given_.devices : part.device;
      latest_ = {};
      try {
        latest_ = launch(part.rows, inner_);
      } catch (...) {
        add_latest_report(done_ % total, done_ / total == passes - 1);
        finish();
        throw;
      }
      add_latest_report(done_ % total, done_ / total == passes - 1);
      done_ += part.rows.size() * cols;
    }
  }

  report finish() {
    if (given_.report_to != nullptr) *given_.report_to = whole_.outcome;
    return std::move(whole_.outcome);
  }

 private:
  [[nodiscard]] std::vector<held_rows> parts_of(std::initializer_list<element_grid> grids) const {
    // All ranks must make the same launches, wherever each has its data.
    const bool is_free = whole_.wanted.automatic && runtime::ranks::thread_role() == runtime::ranks::role::alone &&
                         !devices::drivers_are_inherited();
    if (!is_free) return {{{0, grids.begin()->rows}, ""}};
    if (runtime::any_task_pending()) {
      for (const element_grid& grid : grids) runtime::wait_for_tasks({hull_of_grid(grid), {}});
    }
    return find_holders(grids);
  }

  /// Each element counts as an item once.
  void add_latest_report(std::int64_t first, bool counts_items) {
    for (share& part : latest_.shares) {
      part.first += first;
      if (!counts_items) part.items = 0;
    }
    runtime::add_report(whole_.outcome, latest_);
  }

  const options& given_;
  options inner_;
  runtime::launch whole_;
  report latest_;
  std::int64_t done_ = 0;  ///< Elements, over all passes.
};

/// A view takes the shape of a matrix that has as many elements.
void match_shapes(element_grid& from, element_grid& to, const grid_call& call) {
  if (from.is_matrix && to.is_matrix && (from.rows != to.rows || from.cols != to.cols)) {
    call.refuse(
        fmt::format("is given a source of {} by {} elements and a target of {} by {}.\nTake a block of the larger.",
                    from.rows, from.cols, to.rows, to.cols));
  }
  if (elements_in(from) != elements_in(to)) {
    call.refuse(fmt::format("is given a source of {} elements and a target of {}.\nTake a subview of the longer.",
                            elements_in(from), elements_in(to)));
  }
  if (from.is_matrix == to.is_matrix) return;
  element_grid& flat = from.is_matrix ? to : from;
  const element_grid& matrix = from.is_matrix ? from : to;
  flat = {flat.elements, flat.element_size, matrix.rows, matrix.cols, matrix.cols};
}

}  // namespace

report fill_grid(const element_grid& to, const void* value, const options& settings, site where) {
  return runtime::ranks::telling_others([&] {
    grid_call call("fill", elements_in(to), settings, where);
    if (elements_in(to) == 0) return call.finish();
    require_alive(to.elements, where);
    // The value may be one of the elements.
    std::vector<std::uint64_t> kept(static_cast<std::size_t>(to.element_size / 8 + 1));
    std::memcpy(kept.data(), value, static_cast<std::size_t>(to.element_size));
    call.run({to}, 1,
             [&](ir::interval rows, const options& own) { return launch_fill(rows_of(to, rows), kept, own, where); });
    return call.finish();
  });
}

report copy_grid(element_grid from, element_grid to, const options& settings, site where) {
  return runtime::ranks::telling_others([&] {
    grid_call call("copy", elements_in(to), settings, where);
    match_shapes(from, to, call);
    if (elements_in(to) == 0) return call.finish();
    for (const element_grid& grid : {from, to}) require_alive(grid.elements, where);
    const auto copy_between = [&](const element_grid& source, const element_grid& target, std::int64_t passes) {
      call.run({source, target}, passes, [&](ir::interval rows, const options& own) {
        return launch_copy(rows_of(source, rows), rows_of(target, rows), own, where);
      });
    };
    if (!ir::may_overlap({bytes_of_grid(from)}, {bytes_of_grid(to)})) {
      copy_between(from, to, 1);
      return call.finish();
    }
    const storage spare(elements_in(to), static_cast<std::size_t>(to.element_size), where);
    const memory between{
        .data = spare.data(), .stride = static_cast<std::uint32_t>(to.element_size), .life = spare.life()};
    copy_between(from, {between, to.element_size, to.rows, to.cols, to.cols}, 2);
    copy_between({between, to.element_size, to.rows, to.cols, to.cols}, to, 2);
    return call.finish();
  });
}

}  // namespace yoke::detail
