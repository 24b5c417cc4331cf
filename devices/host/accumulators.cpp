#include "host/accumulators.hpp"

#include <oneapi/tbb/enumerable_thread_specific.h>

#include "analysis/characteristics.hpp"
#include "host/threads.hpp"
#include "ir/accumulate.hpp"

namespace yoke::devices {
namespace {

class choosing_executable final : public executable {
 public:
  choosing_executable(const ir::function& kernel, std::unique_ptr<executable> atomic,
                      std::unique_ptr<executable> copying)
      : accumulators_(accumulators_of(kernel)), atomic_(std::move(atomic)), copying_(std::move(copying)) {
    from_cache = atomic_->from_cache && copying_->from_cache;
    const ir::frequencies runs = ir::estimate_frequencies(kernel, ir::outline(kernel));
    for (ir::id at = 0; at < kernel.size(); ++at) updates_per_item_ += ir::is_atomic(kernel[at].code) ? runs.of[at] : 0;
  }

  [[nodiscard]] grain grain_for(const ir::box& range) const override { return copying_->grain_for(range); }

  // Merging an element costs about as much as an atomic update that meets no other thread.
  void run(const chunk& work) override {
    constexpr std::int64_t most_bytes_per_thread = std::int64_t{8} << 20;
    std::int64_t bytes = 0;
    std::int64_t elements = 0;
    for (const accumulator& each : accumulators_) {
      bytes += ir::extent_of(work.bound.arrays[each.array]);
      elements += work.bound.arrays[each.array].count;
    }
    const double updates = updates_per_item_ * static_cast<double>(work.to - work.from);
    const bool pays = bytes <= most_bytes_per_thread && static_cast<double>(elements * host_thread_count()) <= updates;
    (pays ? copying_ : atomic_)->run(work);
  }

 private:
  std::vector<accumulator> accumulators_;
  std::unique_ptr<executable> atomic_;
  std::unique_ptr<executable> copying_;
  double updates_per_item_ = 0;
};

}  // namespace

std::vector<accumulator> accumulators_of(const ir::function& kernel) {
  std::vector<accumulator> found;
  for (std::size_t k = 0; k < kernel.arrays.size(); ++k) {
    if (kernel.arrays[k].is_accumulator() && !kernel.arrays[k].holds_faults)
      found.push_back({k, kernel.arrays[k].accumulates});
  }
  return found;
}

// The child of a fork cannot use oneTBB's allocator.
struct thread_copies::by_thread {
  struct alignas(128) cache_lines {
    std::array<std::byte, 128> bytes;
  };
  struct copies {
    std::vector<detail::memory> arrays;
    std::vector<std::vector<cache_lines>> bytes;
  };
  tbb::enumerable_thread_specific<copies, std::allocator<copies>> all;
};

thread_copies::thread_copies(std::span<const accumulator> accumulators, const ir::bindings& bound)
    : accumulators_(accumulators), bound_(bound), copies_(std::make_unique<by_thread>()) {}

thread_copies::~thread_copies() = default;

ir::bindings thread_copies::of_this_thread() {
  auto& [arrays, bytes] = copies_->all.local();
  if (arrays.empty()) {
    arrays.assign(bound_.arrays.begin(), bound_.arrays.end());
    for (const auto& [k, effect] : accumulators_) {
      const auto extent = static_cast<std::size_t>(ir::extent_of(arrays[k]));
      arrays[k].data = bytes.emplace_back(extent / sizeof(by_thread::cache_lines) + 1).data();
      ir::clear_accumulator(arrays[k], effect);
    }
  }
  return {bound_.values, arrays};
}

void thread_copies::merge() {
  for (const by_thread::copies& own : copies_->all) {
    for (const auto& [k, effect] : accumulators_) ir::merge_accumulator(own.arrays[k], effect, bound_.arrays[k].data);
  }
}

std::unique_ptr<executable> with_copies_where_they_pay(const ir::function& kernel, std::unique_ptr<executable> atomic,
                                                       std::unique_ptr<executable> copying) {
  return std::make_unique<choosing_executable>(kernel, std::move(atomic), std::move(copying));
}

}  // namespace yoke::devices
