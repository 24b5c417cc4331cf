#include "host/simd_executable.hpp"

#include "host/host_device.hpp"
#include "host/version_chooser.hpp"
#include "interpreter/interpreter.hpp"
#include "ir/faults.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {
namespace {

std::string code_key_of(const ir::function& kernel) { return host().cache_key() + '\n' + ir::serialize(kernel); }

/// For hasty code: the kernel with its full guards. It is compiled at the first fault, which most programs never have.
class guarded_code {
 public:
  explicit guarded_code(std::optional<ir::function> kernel) : kernel_(std::move(kernel)) {}

  void operator()(const ir::bindings& bound, const ir::box& items) const {
    if (items.items() == 0 || !kernel_) return;
    if (support::process_is_exiting()) return ir::interpret(*kernel_, bound, items, {}, ir::races::ignore);
    std::unique_lock lock(compiling_);
    if (!code_) {
      const ir::function legal = ir::prepare_for_host(*kernel_);
      const support::exit_watch watch;
      code_.emplace(code_key_of(*kernel_), legal, simd::plan_lanes(legal, simd::this_cpu().vector_bits),
                    simd::this_cpu(), listing_sink());
    }
    const simd_code& ready = *code_;
    lock.unlock();
    ready.run_box(bound, items, [](const ir::bindings& /*bound*/, const ir::box& /*items*/) {});
  }

 private:
  std::optional<ir::function> kernel_;
  mutable support::mutex compiling_;
  mutable std::optional<simd_code> code_;
};

class simd_executable final : public executable {
 public:
  simd_executable(const std::string& key, const ir::function& legal, const simd::lane_plan& plan,
                  const simd::cpu_target& cpu, const listing_sink& listings, std::optional<ir::function> guarded)
      : first(key, legal, plan, cpu, listings), guarded_(std::move(guarded)) {
    from_cache = first.is_from_cache();
  }

  [[nodiscard]] grain grain_for(const ir::box& range) const override { return first.grain_for(range); }

  void run(const chunk& work) override {
    if (versions) return versions->run(work, guarded_);
    first.run(work, guarded_);
  }

  const simd_code first;
  std::optional<version_chooser> versions;

 private:
  const guarded_code guarded_;
};

}  // namespace

std::unique_ptr<executable> compile_for_host(const ir::function& kernel, const simd::lane_plan& plan,
                                             const simd::cpu_target& cpu, const listing_sink& listings,
                                             std::optional<ir::function> guarded) {
  return std::make_unique<simd_executable>("", kernel, plan, cpu, listings, std::move(guarded));
}

std::unique_ptr<executable> load_or_compile(const ir::function& kernel, const listing_sink& listings) {
  tuning_is_on();  // A misspelt setting is refused at once, and not in some later launch.
  const bool is_hasty = kernel.guards && kernel.guards->hasty;
  ir::function usual = is_hasty ? *kernel.guards->hasty : kernel;
  usual.owns_accumulators = kernel.owns_accumulators;
  const ir::function legal = ir::prepare_for_host(usual);
  const simd::lane_plan plan = simd::plan_lanes(legal, simd::this_cpu().vector_bits);
  const support::exit_watch watch;
  std::string key = code_key_of(usual);
  auto code = std::make_unique<simd_executable>(key, legal, plan, simd::this_cpu(), listings,
                                                is_hasty ? std::optional(kernel) : std::nullopt);
  code->versions.emplace(std::move(key), std::move(usual), legal, plan, code->first);
  return code;
}

}  // namespace yoke::devices
