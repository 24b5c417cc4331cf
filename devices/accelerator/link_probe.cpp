#include "accelerator/link_probe.hpp"

#include <algorithm>
#include <limits>

namespace yoke::devices {
namespace {

using support::clock;

constexpr std::int64_t page_bytes = 4096;
constexpr std::int64_t line_bytes = 64;

/// The figures last for the whole process, so a busy moment must not spoil them.
template <class Action>
double best_seconds(int tries, const Action& action) {
  double best = std::numeric_limits<double>::infinity();
  for (int k = 0; k < tries; ++k) {
    const clock::time_point began = clock::now();
    action();
    best = std::min(best, support::seconds_between(began, clock::now()));
  }
  return best;
}

/// Some host memory and a block of the same size, which stay until nothing runs.
class probe {
 public:
  probe(connection& link, std::int64_t bytes)
      : link_(link),
        scratch_(static_cast<std::size_t>(bytes + page_bytes)),
        page_(wrapping_of({reinterpret_cast<std::intptr_t>(scratch_.data()) + page_bytes, 0}).first),
        block_(link.context->allocate(static_cast<std::uint64_t>(bytes + line_bytes))) {}
  ~probe() { link_.drain(); }
  probe(const probe&) = delete;
  probe& operator=(const probe&) = delete;

  [[nodiscard]] fence send_command(const fence* after = nullptr) const {
    return link_.context->copy(stream::kernels, block_, 0, block_, block_.size - line_bytes, line_bytes, after);
  }

  /// Through the streams of a chunk.
  void make_small_trip() {
    const ir::strided_set line{page_, line_bytes};
    sent_uploads uploads;
    link_.copies.upload(line, host_image::in_place(line), {&block_, page_}, true, uploads);
    const fence copied = send_command(&uploads.back()->end);
    landing_ = link_.copies.is_staged() ? link_.copies.download_space(line_bytes) : nullptr;
    std::vector<fence> downloads;
    link_.copies.download(stream::downloads, line, {&block_, page_}, {landing_ ? landing_.get() : ir::in_host(page_)},
                          &copied, downloads);
    link_.wait.require(downloads.back());
    link_.wait.require(copied);
    link_.copies.await_uploads(true);
  }

  /// As a buffer's elements go.
  void make_trip(std::int64_t bytes) {
    const ir::strided_set all{page_, bytes};
    sent_uploads uploads;
    link_.copies.upload(all, host_image::in_place(all), {&block_, page_}, true, uploads);
    link_.copies.await_uploads(true);
    link_.fetch(block_, page_, ir::interval{page_, page_ + bytes});
  }

  /// A driver may keep a copy of memory that it was told to use. One that does not shows a write of the host's that it
  /// was not told of, and its own result before it is asked for it.
  bool works_in_place() {
    wrapped_ = link_.wrap({page_, page_ + 2 * line_bytes}, true);
    const block& memory = wrapped_->memory;
    return std::ranges::all_of(std::array{std::byte{1}, std::byte{2}}, [&](std::byte mark) {
      *ir::in_host(page_) = mark;
      link_.wait.require(link_.context->copy(stream::kernels, memory, 0, memory, line_bytes, line_bytes, nullptr));
      return *ir::in_host(page_ + line_bytes) == mark;
    });
  }

 private:
  connection& link_;
  std::vector<std::byte> scratch_;
  std::int64_t page_;  ///< The address of the first whole page in the scratch.
  block block_;
  std::shared_ptr<allocation> wrapped_;
  staging_lease landing_;
};

link_figures measure_with(connection& link, std::int64_t bytes) {
  probe trial(link, bytes);
  link_figures found;
  found.trip_seconds = best_seconds(8, [&] { trial.make_small_trip(); });
  found.command_seconds = best_seconds(8, [&] { link.wait.require(trial.send_command()); });
  const double trip = best_seconds(3, [&] { trial.make_trip(bytes); });
  found.byte_seconds = std::max(trip - found.trip_seconds, trip / 4) / static_cast<double>(2 * bytes);
  found.shares_host_memory = link.device.traits.has_host_memory && trial.works_in_place();
  return found;
}

}  // namespace

link_figures measure_link(connection& link) {
  // Several slices of a staging ring, since those overlap.
  const std::uint64_t wanted = link.copies.is_staged() ? 16 << 20 : 4 << 20;
  auto bytes = static_cast<std::int64_t>(std::clamp<std::uint64_t>(link.memory.largest_block / 2, page_bytes, wanted));
  for (;; bytes /= 16) {
    try {
      return measure_with(link, bytes);
    } catch (const driver_error& failure) {
      if (failure.why != driver_error::cause::out_of_memory || bytes < 16 * page_bytes) throw;
    }
  }
}

bool answers(connection& link) {
  try {
    probe trial(link, page_bytes);
    trial.make_small_trip();
    trial.make_trip(line_bytes);
    return true;
  } catch (const device_error&) {
    return false;
  }
}

}  // namespace yoke::devices
