#include "host/host_device.hpp"

#include <fmt/format.h>
#include <llvm/Config/llvm-config.h>

#include <yoke/error.hpp>

#include "host/accumulators.hpp"
#include "host/simd_executable.hpp"
#include "host/threads.hpp"
#include "host/topology.hpp"

namespace yoke::devices {
namespace {

/// The C++ that a user paired with a kernel in OpenCL C.
class paired_executable final : public executable {
 public:
  [[nodiscard]] grain grain_for(const ir::box& /*range*/) const override { return {1, host_thread_count()}; }

  void run(const chunk& work) override {
    if (work.bound.host_share == nullptr) throw device_error("the kernel has no C++ for the host");
    const std::int64_t first = work.range.first[ir::column_dimension];
    (*work.bound.host_share)(first + work.from, first + work.to);
  }
};

class host_device final : public device {
 public:
  [[nodiscard]] const std::string& id() const override { return id_; }

  [[nodiscard]] std::size_t number() const override { return 0; }
  [[nodiscard]] std::string cache_key() const override {
    return fmt::format("LLVM {}\n{}\n{}", LLVM_VERSION_STRING, simd::this_cpu().name, simd::this_cpu().features);
  }

  [[nodiscard]] const device_info& info() const override {
    static const auto* const described = [&] {
      device_info found = describe_host(host_thread_count());
      found.id = id_;
      found.driver = "LLVM " LLVM_VERSION_STRING " for " + simd::this_cpu().name;
      found.vector_bits = simd::this_cpu().vector_bits;
      return new device_info(std::move(found));
    }();
    return *described;
  }

  std::unique_ptr<executable> compile(const ir::function& kernel, const listing_sink& listings) override {
    if (kernel.foreign) return std::make_unique<paired_executable>();
    auto shared = load_or_compile(kernel, listings);
    if (accumulators_of(kernel).empty()) return shared;
    ir::function owning = kernel;
    owning.owns_accumulators = true;
    return with_copies_where_they_pay(kernel, std::move(shared), load_or_compile(owning, listings));
  }

 private:
  const std::string id_ = "host";
};

}  // namespace

device& host() {
  static auto* const only = new host_device;
  return *only;
}

}  // namespace yoke::devices
