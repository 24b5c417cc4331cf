// Uses of a spread buffer other than by a shared launch.

#include <fmt/format.h>

#include <yoke/error.hpp>

#include "data/launch_buffers.hpp"
#include "execution/dispatch.hpp"
#include "ranks/communicator.hpp"
#include "ranks/ranks.hpp"
#include "ranks/shared_launch.hpp"

namespace yoke::runtime::ranks {
namespace {

ballot about_part(ballot::kind what, const spread_buffer& of, ir::interval part) {
  const std::int64_t start = of.buffer->bytes.first;
  return {what,
          {of.number, static_cast<std::uint64_t>(part.first - start), static_cast<std::uint64_t>(part.last - start)}};
}

void require_here(communicator& all, buffer_state& buffer, const ir::interval_set& read,
                  const ir::interval_set& written, detail::site where) {
  const std::lock_guard lock(all.mutex);
  const spread_buffer* known = all.find(&buffer);
  if (known == nullptr ||
      ((read - known->held[static_cast<std::size_t>(all.link.rank)]).empty() && known->all_hold(written)))
    return;
  throw usage_error(
      fmt::format("{}:{}: {} are spread over the ranks, and only the thread of the yoke::mpi::session can reach the "
                  "others, outside any "
                  "launch.\nCall read_span() there first, on every rank.",
                  where.file, where.line, buffer.name_of(read | written)));
}

}  // namespace

void before_access(buffer_state& buffer, ir::interval part, bool reads, bool writes, detail::site where) {
  const std::shared_ptr<communicator> all = current_communicator();
  if (!all) return;
  if (thread_role() == role::alone)
    return require_here(*all, buffer, reads ? part : ir::interval(), writes ? part : ir::interval(), where);
  spread_buffer* known = all->find(&buffer);
  if (known == nullptr) return;
  const auto describe = [&] { return fmt::format("writes {} at {}:{}", buffer.name_of(part), where.file, where.line); };
  if (reads && !(part - known->held[static_cast<std::size_t>(all->link.rank)]).empty()) {
    // Reads of one element after another must not each take a round.
    constexpr std::int64_t ahead = 16384;
    all->try_to_agree(
        about_part(ballot::kind::fetch, *known, {part.first, std::min(part.last + ahead, buffer.bytes.last)}),
        describe);
  }
  // Nothing may change while another rank can still ask for the old values.
  while (writes && !known->all_hold(part)) {
    if (!all->try_to_agree(about_part(ballot::kind::write, *known, part), describe)) continue;
    const std::lock_guard lock(all->mutex);
    known->record_common(part);
  }
}

void dispatch(kernel_state& code, launch& call) {
  const std::shared_ptr<communicator> all = current_communicator();
  if (all && thread_role() == role::shared) return run_shared(*all, code, call);
  if (all) {
    const launch_buffers buffers(code, call, launch_buffers::which::all);
    const ir::footprint regions = buffers.empty() ? ir::footprint() : code.footprint(call, 0, call.range.items());
    for (const bool is_for_writes : {false, true}) {
      for (std::size_t alias = 0; alias < regions.size(); ++alias) {
        if (buffers.of(alias) == nullptr || regions[alias].hull().size() == 0) continue;
        before_access(*buffers.of(alias), regions[alias].hull(), true, is_for_writes && code.written[alias],
                      call.source.where);
      }
    }
  }
  const scoped_role inside(role::alone);
  runtime::dispatch(code, call);
}

}  // namespace yoke::runtime::ranks
