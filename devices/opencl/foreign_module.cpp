// A kernel in OpenCL C, and its arguments as foreign_source.hpp lays them out.

#include <fmt/format.h>

#include <algorithm>

#include "accelerator/launch_shapes.hpp"
#include "opencl/errors.hpp"
#include "opencl/foreign_source.hpp"
#include "opencl/programs.hpp"

namespace yoke::devices::opencl {
namespace {

using role = ir::foreign_parameter::role;

class foreign_module final : public opencl_module {
 public:
  foreign_module(const target& on, const ir::function& kernel, foreign_signature signature, const cl::Program& program)
      : local_memory_bytes_(on.info.local_memory_bytes),
        arrays_(kernel.arrays),
        foreign_(kernel.foreign),
        signature_(std::move(signature)),
        entry_(program, entry_kernel_of(*foreign_, signature_).c_str()) {
    // NVIDIA's driver may say 256 of a kernel that it runs in larger groups, so there the launch decides.
    largest_group = static_cast<std::int64_t>(
        on.is_nvidias ? on.info.largest_work_group : entry_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(on.device));
    private_bytes = entry_.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(on.device);
    if (foreign_->group_items() > largest_group)
      throw device_error(fmt::format("its work-groups hold at most {} items of this kernel", largest_group));
  }

  nd_range prepare(const launch_shape& shape, const ir::bindings& bound, std::span<const array_place> places) override {
    translating_errors([&] { set_arguments(bound, places); });
    const ir::foreign_values values(bound);
    const unsigned split = foreign_->rank - 1;
    nd_range range{
        entry_(), offsets_for(*foreign_, shape, values), {values.extent(0), values.extent(1), values.extent(2)}};
    range.items[split] = static_cast<std::size_t>(shape.items.items() * shape.group[split]);
    return range;
  }

 private:
  void set_arguments(const ir::bindings& bound, std::span<const array_place> places) {
    const ir::foreign_values values(bound);
    auto offset_position = static_cast<cl_uint>(foreign_->parameters.size());
    std::uint64_t local_bytes = 0;
    for (cl_uint k = 0; k < foreign_->parameters.size(); ++k) {
      const ir::foreign_parameter& given = foreign_->parameters[k];
      if (given.is_struct_value()) {
        entry_.setArg(k, static_cast<std::size_t>(given.struct_bytes), values.struct_of(k));
      } else if (given.kind == role::value) {
        const std::uint64_t bits = values.word_of(k);
        entry_.setArg(k, ir::size_of(*given.type), &bits);
      } else if (given.kind == role::local) {
        local_bytes += std::min(values.word_of(k), local_memory_bytes_ + 1);
        if (local_bytes > local_memory_bytes_)
          throw device_error(fmt::format("it has only {} bytes of local memory", local_memory_bytes_));
        entry_.setArg(k, cl::Local(values.word_of(k)));
      } else {
        const array_place& at = places[arrays_[k].alias];
        const cl_long distance = bound.arrays[k].count == 0 ? 0 : ir::address_of(bound.arrays[k]) - at.origin;
        if (distance % signature_.parameters[k].alignment != 0) {
          throw device_error(fmt::format("argument {} is not aligned to the {} bytes of its type", k + 1,
                                         signature_.parameters[k].alignment));
        }
        cl_mem memory = memory_of(*at.memory);
        entry_.setArg(k, sizeof(cl_mem), static_cast<const void*>(&memory));
        entry_.setArg(offset_position++, distance);
      }
    }
  }

  std::uint64_t local_memory_bytes_;
  std::vector<ir::array_info> arrays_;
  std::shared_ptr<const ir::foreign_kernel> foreign_;
  foreign_signature signature_;
  cl::Kernel entry_;
};

/// Not every driver refuses a kernel whose arguments exceed its limit.
void check_room_for_structs(const target& on, const ir::foreign_kernel& kernel) {
  std::uint64_t bytes = 0;
  for (const ir::foreign_parameter& given : kernel.parameters) {
    if (given.is_struct_value()) bytes += static_cast<std::uint64_t>(given.struct_bytes);
  }
  if (bytes == 0) return;
  const std::size_t most = on.device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>();
  if (bytes > most) {
    throw device_error(fmt::format(
        "its kernels take at most {} bytes of arguments, and the structs have {}: pass the largest in an array", most,
        bytes));
  }
}

}  // namespace

std::unique_ptr<opencl_module> build_foreign(const target& on, const ir::function& kernel,
                                             const listing_sink& listings) {
  check_room_for_structs(on, *kernel.foreign);
  const foreign_signature signature = inspect(on, *kernel.foreign);
  const std::string text = source_for_chunks(*kernel.foreign, signature);
  return load_or_build(on, text, kernel.foreign->build_options, listings, [&](const cl::Program& program) {
    return std::make_unique<foreign_module>(on, kernel, signature, program);
  });
}

}  // namespace yoke::devices::opencl
