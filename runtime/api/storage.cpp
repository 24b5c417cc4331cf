// The host's access to a buffer.

#include <fmt/format.h>

#include <cstring>
#include <yoke/detail/storage.hpp>
#include <yoke/error.hpp>

#include "api/captured_buffers.hpp"
#include "api/open_batches.hpp"
#include "api/program_access.hpp"
#include "data/buffer_state.hpp"
#include "trace/plain_watch.hpp"

namespace yoke::detail {
namespace {

using runtime::blame;
using runtime::buffer_state;

enum class use : std::uint8_t { read, change, overwrite };

/// Checks the elements, and waits until the host may have them.
ir::interval open(buffer_state* state, std::size_t size, std::size_t offset, std::size_t count, use purpose,
                  site where) {
  const bool writes = purpose != use::read;
  if (offset > size || count > size - offset) {
    throw bounds_error(fmt::format(
        "{}:{}: {} elements from offset {} reach past the end of a buffer of {}.\nLower the offset or the count.",
        where.file, where.line, count, offset, size));
  }
  if (count == 0) return {};
  const std::int64_t first = state->bytes.first + static_cast<std::int64_t>(offset * state->element_size);
  const ir::interval part{first, first + static_cast<std::int64_t>(count * state->element_size)};
  runtime::await_access(*state, part, purpose != use::overwrite, writes, true, where);
  state->note_access(part, writes);
  return part;
}

}  // namespace

storage::storage(std::int64_t count, std::size_t element_size, site where)
    : state_(buffer_state::make(count, element_size, where)),
      data_(ir::in_host(state_->bytes.first)),
      count_(static_cast<std::size_t>(count)),
      life_(state_->life) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only where a progress function would wait for ever.
storage::~storage() {
  if (!state_) return;
  runtime::outlast_launches(state_->bytes);
  if (state_->adopted_on() != nullptr) runtime::write_back(*state_);
  state_->end_life();
}

storage& storage::operator=(storage&& other) noexcept {
  storage(std::move(other)).swap(*this);
  if (holding_) *holding_ = life_;
  return *this;
}

void storage::note_use(site where) const {
  require_outside_kernel(this, where);
  runtime::captured_buffers* const list = runtime::captured_buffers::current();
  if (list == nullptr) return;
  // Threads may make kernels of one constant buffer at once.
  static support::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!holding_) ir::overlook([&] { holding_ = std::make_shared<lifetime>(); });
  if (*holding_ != life_) *holding_ = life_;
  list->add(holding_, where);
}

void storage::swap(storage& other) noexcept {
  std::swap(state_, other.state_);
  std::swap(data_, other.data_);
  std::swap(count_, other.count_);
  std::swap(life_, other.life_);
}

void storage::read(std::size_t offset, std::size_t count, void* to, site where) const {
  const ir::interval part = open(state_.get(), count_, offset, count, use::read, where);
  if (count == 0) return;
  try {
    runtime::fetch_count uncounted;
    if (state_->needs_care()) state_->bring_home(part, uncounted);
  } catch (const data_lost_error& loss) {
    blame(loss, where);
  }
  std::memmove(to, ir::in_host(part.first), static_cast<std::size_t>(part.size()));
}

void storage::write(std::size_t offset, std::size_t count, const void* from, site where) {
  const ir::interval part = open(state_.get(), count_, offset, count, use::overwrite, where);
  if (count != 0) state_->write(part, from);
}

std::shared_ptr<void> storage::lend(std::size_t offset, std::size_t count, bool writable, site where) const {
  const ir::interval part = open(state_.get(), count_, offset, count, writable ? use::change : use::read, where);
  if (count == 0) return nullptr;
  try {
    const auto lent = state_->lend({part, writable, where});
    return {ir::in_host(part.first), [state = state_, lent](void* /*elements*/) { state->take_back(lent); }};
  } catch (const data_lost_error& loss) {
    blame(loss, where);
  }
}

}  // namespace yoke::detail
