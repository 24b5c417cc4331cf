#include "api/program_access.hpp"

#include <fmt/format.h>

#include "api/open_batches.hpp"
#include "ranks/ranks.hpp"

namespace yoke::runtime {

void blame(const data_lost_error& loss, detail::site where) {
  throw data_lost_error(fmt::format("{}:{}: the host {}", where.file, where.line, loss.what()));
}

void await_access(buffer_state& buffer, ir::interval part, bool reads, bool writes, bool is_on_host,
                  detail::site where) {
  const ir::interval written = writes ? part : ir::interval{};
  await_earlier_launches(part, writes);
  // The host's own spans and accesses all see the same memory.
  if (const auto lent = buffer.needs_checking() ? buffer.loan_against(part, written, is_on_host) : std::nullopt) {
    throw usage_error(fmt::format("{}:{}: the span from {}:{} still holds {}.\nEnd the span's scope first.", where.file,
                                  where.line, lent->where.file, lent->where.line, buffer.name_of(lent->part)));
  }
  try {
    ranks::before_access(buffer, part, reads, writes, where);
  } catch (const data_lost_error& loss) {
    blame(loss, where);
  }
}

}  // namespace yoke::runtime
