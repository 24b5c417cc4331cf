#include "opencl/foreign_launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <yoke/error.hpp>

#include "opencl_c/expressions.hpp"

namespace yoke::devices {
namespace {

using role = ir::foreign_parameter::role;

constexpr const char* wrapper_name = "yoke_foreign_kernel";

// A chunk's global offset in the split dimension makes get_global_id right by itself. The launch's extent there must
// reach helper functions too, which see no argument, so it travels as the offset of another dimension: the carrier.
constexpr std::string_view whole_launch_functions = R"(
size_t yoke_global_id(uint d) {{ return d != {carrier} ? get_global_id(d) : {carriers_id}; }}
size_t yoke_global_size(uint d) {{ return d == {split} ? get_global_offset({carrier}) : get_global_size(d); }}
size_t yoke_group_id(uint d) {{ return get_group_id(d) + (d == {split} ? get_global_offset(d) / {size} : 0); }}
size_t yoke_num_groups(uint d) {{ return d == {split} ? get_global_offset({carrier}) / {size} : get_num_groups(d); }}
size_t yoke_global_offset(uint d) {{ return 0; }}
uint yoke_work_dim(void) {{ return {rank}; }}
size_t yoke_global_linear_id(void) {{
  return (yoke_global_id(2) * yoke_global_size(1) + yoke_global_id(1)) * yoke_global_size(0) + yoke_global_id(0);
}}
)";

unsigned carrier_of(const ir::foreign_kernel& kernel) { return kernel.rank == 3 ? 1 : 2; }

ir::point group_on(const device_info& info, const ir::foreign_kernel& kernel) {
  if (!kernel.is_yokes_own) return kernel.group;
  const auto largest = static_cast<std::int64_t>(std::bit_floor(info.largest_work_group));
  return {info.type == device_type::cpu ? 1 : std::min(kernel.group[0], largest), 1, 1};
}

class foreign_launcher final : public launcher {
 public:
  foreign_launcher(connection& link, const cl::Device& device, const device_info& info, const ir::function& kernel,
                   foreign_signature signature, const cl::Program& program)
      : link_(link),
        info_(info),
        foreign_(kernel.foreign),
        signature_(std::move(signature)),
        group_(group_on(info, *foreign_)),
        wrapper_(program, wrapper_name),
        mirror_of_(kernel.arrays.size()) {
    const std::size_t largest = wrapper_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device);
    if (std::cmp_greater(group_[0] * group_[1] * group_[2], largest))
      throw device_error(fmt::format("its work-groups hold at most {} items of this kernel", largest));
    for (const ir::instruction& access : kernel.code) {
      const std::uint32_t group = kernel.arrays[access.immediate].group;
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
      offset[split] = static_cast<std::size_t>(from) * size(split);
      extent[split] = static_cast<std::size_t>(std::min(most_slabs, work.to - from)) * size(split);
      link_.kernels.enqueueNDRangeKernel(wrapper_, {offset[0], offset[1], offset[2]}, {extent[0], extent[1], extent[2]},
                                         {size(0), size(1), size(2)}, &after, commands.next());
    }
  }

 private:
  void set_arguments(const ir::bindings& bound, std::span<const mirror> mirrors) {
    const ir::foreign_values values(bound);
    cl_uint position = 0;
    std::uint64_t local_bytes = 0;
    for (std::size_t k = 0; k < signature_.size(); ++k) {
      const role kind = foreign_->parameters[k].kind;
      if (kind == role::value) {
        wrapper_.setArg(position++, cl_ulong{values.word_of(k)});
      } else if (kind == role::local) {
        if ((local_bytes += values.word_of(k)) > info_.local_memory_bytes)
          throw device_error(fmt::format("it has only {} bytes of local memory", info_.local_memory_bytes));
        wrapper_.setArg(position++, cl::Local(values.word_of(k)));
      } else {
        const mirror& place = mirrors[mirror_of_[k]];
        const cl_long distance = bound.arrays[k].count == 0 ? 0 : ir::address_of(bound.arrays[k]) - place.origin();
        if (distance % signature_[k].alignment != 0) {
          throw device_error(
              fmt::format("argument {} is not aligned to the {} bytes of its type", k + 1, signature_[k].alignment));
        }
        wrapper_.setArg(position++, place.buffer());
        wrapper_.setArg(position++, distance);
      }
    }
  }

  connection& link_;
  const device_info& info_;
  std::shared_ptr<const ir::foreign_kernel> foreign_;
  foreign_signature signature_;
  ir::point group_;
  cl::Kernel wrapper_;
  std::vector<std::uint32_t> groups_;
  std::vector<std::size_t> mirror_of_;  ///< By parameter.
};

}  // namespace

std::string wrapped_source(const ir::function& kernel, const foreign_signature& signature, const device_info& info) {
  const ir::foreign_kernel& foreign = *kernel.foreign;
  const ir::point group = group_on(info, foreign);
  std::string text =
      fmt::format(whole_launch_functions, fmt::arg("carrier", carrier_of(foreign)), fmt::arg("split", foreign.rank - 1),
                  fmt::arg("carriers_id", foreign.rank == 3 ? "get_global_id(d) - get_global_offset(d)" : "0"),
                  fmt::arg("size", group[foreign.rank - 1]), fmt::arg("rank", foreign.rank));
  for (const char* name :
       {"global_id", "global_size", "group_id", "num_groups", "global_offset", "work_dim", "global_linear_id"})
    text += fmt::format("#undef get_{0}\n#define get_{0} yoke_{0}\n", name);
  if (foreign.is_yokes_own) text += fmt::format("#define GROUP {}\n", group[0]);

  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (std::size_t k = 0; k < signature.size(); ++k) {
    const auto& [kind, type] = foreign.parameters[k];
    if (kind == role::value) {
      parameters.push_back(fmt::format("ulong yoke_{}", k));
      arguments.push_back(ir::opencl::from_word(*type, fmt::format("yoke_{}", k)));
    } else if (kind == role::local) {
      // The type with the strictest alignment.
      parameters.push_back(fmt::format("__local int16* yoke_{}", k));
      arguments.push_back(fmt::format("(__local void*)yoke_{}", k));
    } else {
      const char* space = signature[k].is_constant ? "__constant" : "__global";
      parameters.push_back(fmt::format("{0} char* yoke_{1}, long yoke_offset_{1}", space, k));
      arguments.push_back(fmt::format("({0} void*)(yoke_{1} + yoke_offset_{1})", space, k));
    }
  }
  return fmt::format(
      "{}#line 1\n{}\n\n__kernel __attribute__((reqd_work_group_size({}))) void {}({}) {{\n  {}({});\n}}\n", text,
      foreign.source, fmt::join(group, ", "), wrapper_name, fmt::join(parameters, ", "), foreign.name,
      fmt::join(arguments, ", "));
}

std::unique_ptr<launcher> make_foreign_launcher(connection& link, const cl::Device& device, const device_info& info,
                                                const ir::function& kernel, foreign_signature signature,
                                                const cl::Program& program) {
  return std::make_unique<foreign_launcher>(link, device, info, kernel, std::move(signature), program);
}

}  // namespace yoke::devices
