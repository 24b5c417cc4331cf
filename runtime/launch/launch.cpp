#include "launch/launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>
#include <yoke/error.hpp>

namespace yoke::runtime {
namespace {

thread_local bool inside_progress = false;

}  // namespace

void launch::mark_done(ir::interval positions) {
  done.add(positions);
  if (remote != nullptr) remote->items_done += positions.size();
}

void launch::report_progress(std::int64_t items_done) {
  if (!given->progress || std::exchange(items_reported, items_done) == items_done) return;
  struct scope {
    scope() { inside_progress = true; }
    ~scope() { inside_progress = false; }
  } const inside;
  given->progress(for_user(items_done), for_user(range.items()));
}

void launch::throw_cancelled() const {
  if (source.has_own_items) throw cancelled_error(source.prefix() + " was cancelled.\nIt has no result.", {});
  std::vector<std::pair<std::int64_t, std::int64_t>> finished;
  for (const ir::interval& part : for_user(done)) finished.emplace_back(part.first, part.last);
  throw cancelled_error(fmt::format("{} was cancelled after {} of {} items.\nThose at positions {} did not run.",
                                    source.prefix(), for_user(done.total()), for_user(range.items()),
                                    describe(for_user(ir::interval_set({0, range.items()}) - done))),
                        std::move(finished));
}

bool is_inside_progress() { return inside_progress; }

void refuse_inside_progress(const std::string& what) {
  if (!inside_progress) return;
  throw usage_error(what + " inside a launch's progress function.\nDo that after the launch, or on another thread.");
}

std::string describe(const ir::interval_set& positions) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> parts;
  for (const ir::interval& part : positions) {
    if (parts.size() == most_named) break;
    parts.push_back(fmt::format("{} to {}", part.first, part.last - 1));
  }
  if (positions.pieces() > most_named)
    parts.push_back(fmt::format("{} more runs up to {}", positions.pieces() - most_named, positions.hull().last - 1));
  return fmt::format("{}", fmt::join(parts, " and "));
}

}  // namespace yoke::runtime
