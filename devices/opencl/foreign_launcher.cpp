#include "opencl/foreign_launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

#include "opencl/foreign_source.hpp"

namespace yoke::devices {
namespace {

using role = ir::foreign_parameter::role;

class foreign_launcher final : public launcher {
 public:
  foreign_launcher(connection& link, const cl::Device& device, const device_info& info, const ir::function& kernel,
                   foreign_signature signature, const cl::Program& program)
      : link_(link),
        info_(info),
        foreign_(kernel.foreign),
        signature_(std::move(signature)),
        group_(group_on(info, *foreign_)),
        entry_(program, entry_kernel_of(*foreign_, signature_).c_str()),
        mirror_of_(kernel.arrays.size()) {
    const std::size_t largest = entry_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device);
    if (std::cmp_greater(group_[0] * group_[1] * group_[2], largest))
      throw device_error(fmt::format("its work-groups hold at most {} items of this kernel", largest));
    for (const ir::instruction& access : kernel.code) {
      const std::uint32_t group = kernel.arrays[access.immediate].alias;
      mirror_of_[access.immediate] = static_cast<std::size_t>(std::ranges::find(groups_, group) - groups_.begin());
      if (mirror_of_[access.immediate] == groups_.size()) groups_.push_back(group);
    }
  }

  [[nodiscard]] const std::vector<std::uint32_t>& groups() const override { return groups_; }

  [[nodiscard]] grain grain_for(const ir::box& /*range*/) const override {
    constexpr std::int64_t groups_to_hide_latency = 4;
    return {1, std::ssize(info_.units) * (info_.type == device_type::cpu ? 1 : groups_to_hide_latency)};
  }

  void enqueue(const chunk& work, std::span<const mirror> mirrors, const std::vector<cl::Event>& after,
               completion& commands) override {
    set_arguments(work.bound, mirrors);
    const ir::foreign_values values(work.bound);
    const unsigned split = foreign_->rank - 1;
    const auto size = [&](unsigned d) { return static_cast<std::size_t>(group_[d]); };
    std::array<std::size_t, 3> offset{};
    std::array<std::size_t, 3> extent{values.extent(0), values.extent(1), values.extent(2)};
    offset[carrier_of(*foreign_)] = static_cast<std::size_t>(work.range.items()) * size(split);
    // NVIDIA allows 65,535 groups in the upper two dimensions.
    const std::int64_t most_slabs = split == 0 ? (std::int64_t{1} << 30) / group_[0] : std::int64_t{1} << 15;
    for (std::int64_t from = work.from; from < work.to; from += most_slabs) {
      offset[split] = static_cast<std::size_t>(work.range.first[ir::column_dimension] + from) * size(split);
      extent[split] = static_cast<std::size_t>(std::min(most_slabs, work.to - from)) * size(split);
      link_.kernels.enqueueNDRangeKernel(entry_, {offset[0], offset[1], offset[2]}, {extent[0], extent[1], extent[2]},
                                         {size(0), size(1), size(2)}, &after, commands.next());
    }
  }

 private:
  void set_arguments(const ir::bindings& bound, std::span<const mirror> mirrors) {
    const ir::foreign_values values(bound);
    auto offset_position = static_cast<cl_uint>(foreign_->parameters.size());
    std::uint64_t local_bytes = 0;
    for (cl_uint k = 0; k < foreign_->parameters.size(); ++k) {
      const auto& [kind, type] = foreign_->parameters[k];
      if (kind == role::value) {
        const std::uint64_t bits = values.word_of(k);
        entry_.setArg(k, ir::size_of(*type), &bits);
      } else if (kind == role::local) {
        local_bytes += std::min(values.word_of(k), info_.local_memory_bytes + 1);
        if (local_bytes > info_.local_memory_bytes)
          throw device_error(fmt::format("it has only {} bytes of local memory", info_.local_memory_bytes));
        entry_.setArg(k, cl::Local(values.word_of(k)));
      } else {
        const mirror& place = mirrors[mirror_of_[k]];
        const cl_long distance = bound.arrays[k].count == 0 ? 0 : ir::address_of(bound.arrays[k]) - place.origin();
        if (distance % signature_.parameters[k].alignment != 0) {
          throw device_error(fmt::format("argument {} is not aligned to the {} bytes of its type", k + 1,
                                         signature_.parameters[k].alignment));
        }
        entry_.setArg(k, place.buffer());
        entry_.setArg(offset_position++, distance);
      }
    }
  }

  connection& link_;
  const device_info& info_;
  std::shared_ptr<const ir::foreign_kernel> foreign_;
  foreign_signature signature_;
  ir::point group_;
  cl::Kernel entry_;
  std::vector<std::uint32_t> groups_;
  std::vector<std::size_t> mirror_of_;  ///< By parameter.
};

}  // namespace

std::unique_ptr<launcher> make_foreign_launcher(connection& link, const cl::Device& device, const device_info& info,
                                                const ir::function& kernel, foreign_signature signature,
                                                const cl::Program& program) {
  return std::make_unique<foreign_launcher>(link, device, info, kernel, std::move(signature), program);
}

}  // namespace yoke::devices
