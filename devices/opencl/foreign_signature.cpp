#include "opencl/foreign_signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <yoke/error.hpp>

#include "disk_cache.hpp"
#include "opencl/foreign_source.hpp"
#include "opencl/foreign_types.hpp"
#include "opencl/programs.hpp"
#include "opencl_c/expressions.hpp"

namespace yoke::devices::opencl {
namespace {

using role = ir::foreign_parameter::role;

/// Several numbers may make up a declared struct or vector, and a given struct may hold several declared numbers.
bool sizes_agree(const named_type& declared, const ir::foreign_parameter& given, std::int64_t given_bytes) {
  if (declared.bytes == 0 || given_bytes == 0) return true;
  if (given.type) return declared.bytes % given_bytes == 0;
  if (!declared.element) return given_bytes == declared.bytes;
  return given_bytes % declared.bytes == 0 || (declared.lanes > 1 && declared.bytes % given_bytes == 0);
}

std::string describe_argument(const ir::foreign_parameter& given) {
  if (given.lane_type) return fmt::format("a vector of {}", ir::opencl::type_name(*given.lane_type));
  if (given.is_struct_value()) return "a struct";
  const std::string_view type = given.type ? ir::opencl::type_name(*given.type) : "struct";
  if (given.kind == role::value) return fmt::format("a value of type {}", type);
  return fmt::format("{} of {}", given.kind == role::local ? "local memory" : "an array", type);
}

/// Compares one parameter with its argument.
class parameter_check {
 public:
  parameter_check(const target& on, const cl::Kernel& built, const ir::foreign_kernel& kernel, cl_uint k)
      : on_(on),
        kernel_(kernel),
        k_(k),
        name_(built.getArgInfo<CL_KERNEL_ARG_NAME>(k)),
        type_(built.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(k)),
        space_(built.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(k)),
        is_const_((built.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(k) & CL_KERNEL_ARG_TYPE_CONST) != 0) {}

  [[nodiscard]] declared_parameter run() const {
    const bool is_image =
        type_.starts_with("image") && type_.ends_with("_t") && space_ != CL_KERNEL_ARG_ADDRESS_PRIVATE;
    if (is_image || type_ == "sampler_t") refuse("Yoke passes no images or samplers: put the data in an array");
    if (is_pointer() != (given_.kind != role::value) || is_local() != (given_.kind == role::local)) {
      refuse(!is_pointer() ? "Pass a number, a vector or a struct"
             : is_local()  ? "Pass yoke::arg::local"
                           : "Pass yoke::arg::in, out or in_out");
    }
    if (is_pointer()) return {name_, type_, is_constant(), check_elements()};
    check_value();
    return {name_, type_};
  }

 private:
  static constexpr std::string_view same_layout =
      "Give both the same members and padding: in OpenCL C a float3 takes 16 bytes, and a vector is aligned to its "
      "size";

  [[nodiscard]] bool is_pointer() const { return type_.ends_with('*'); }
  [[nodiscard]] bool is_local() const { return space_ == CL_KERNEL_ARG_ADDRESS_LOCAL; }
  [[nodiscard]] bool is_constant() const { return space_ == CL_KERNEL_ARG_ADDRESS_CONSTANT; }

  [[noreturn]] void refuse(std::string_view remedy) const { refuse(describe_argument(given_), remedy); }
  [[noreturn]] void refuse(std::string_view argument, std::string_view remedy) const {
    const char* prefix = !is_pointer() ? "" : is_local() ? "__local " : is_constant() ? "__constant " : "__global ";
    throw usage_error(fmt::format("{} takes `{}{}{} {}` as argument {}, and is given {}.\n{}.", kernel_.described_as,
                                  prefix, is_pointer() && is_const_ && !is_constant() ? "const " : "", type_, name_,
                                  k_ + 1, argument, remedy));
  }

  void check_value() const {
    const named_type built_in = read_type(type_);
    const named_type declared = built_in.element ? built_in : ask_compiler(on_, kernel_, type_);
    if (declared.bytes == 0) {
      if (given_.type) return;
      throw device_error(
          fmt::format("its compiler does not tell the size of `{}`: pass argument {} in an array", type_, k_ + 1));
    }
    const bool is_number = declared.element && declared.lanes == 1;
    if (is_number && !given_.type) refuse("Pass a number");
    if (is_number) {
      // Behind a name there may be an enum, whose sign C and C++ choose differently.
      const bool is_like_enum =
          !built_in.element && declared.element == ir::scalar::u32 && given_.type == ir::scalar::i32;
      if (declared.element != given_.type && !is_like_enum) refuse("Cast the value");
      return;
    }
    if (given_.type)
      refuse(declared.element ? "Pass a vector, such as a std::array" : "Pass a struct with the same members");
    if (declared.element && given_.lane_type && declared.element != given_.lane_type)
      refuse("Give components of that type");
    if (declared.bytes != given_.struct_bytes)
      refuse(fmt::format("{} bytes, where that type has {}", given_.struct_bytes, declared.bytes), same_layout);
  }

  /// Returns their alignment.
  [[nodiscard]] std::int64_t check_elements() const {
    const std::int64_t given_bytes = is_local() ? given_.struct_bytes : kernel_.element_sizes[k_];
    named_type declared = read_type(type_);
    if (!declared.element && given_bytes != 0) {
      declared = ask_compiler(on_, kernel_, type_);
      // A vector with a name of its own is held only to its size, like a struct.
      if (declared.lanes > 1) declared = {.bytes = declared.bytes};
    }
    if (declared.element && given_.type && declared.element != given_.type) refuse("Give elements of that type");
    if (!sizes_agree(declared, given_, given_bytes))
      refuse(fmt::format("elements of {} bytes, where that type has {}", given_bytes, declared.bytes), same_layout);
    if ((is_const_ || is_constant()) && given_.kind >= role::out) refuse("an array to write", "Mark it yoke::arg::in");
    return declared.element ? declared.bytes : 1;
  }

  const target& on_;
  const ir::foreign_kernel& kernel_;
  cl_uint k_;
  const ir::foreign_parameter& given_ = kernel_.parameters[k_];
  std::string name_;
  std::string type_;
  cl_uint space_;
  bool is_const_;
};

cl_ulong local_bytes_of(const target& on, const cl::Kernel& built) {
  return built.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(on.device);
}

/// The local memory that the driver reports for a kernel that declares none. Nothing if it reports the same for one
/// that declares some, as PoCL 6 does.
std::optional<cl_ulong> drivers_own_local_bytes(const target& on) {
  const std::string key = "local memory\n" + cache_key_of(on.info);
  cl_ulong plain = 0;
  cl_ulong sharing = 0;
  if (const auto known = support::read_cache(support::entry_kind::opencl_binary, key)) {
    std::istringstream(*known) >> plain >> sharing;
  } else {
    const cl::Program samples(on.context, R"(
__kernel void plain(__global int* x) { x[get_global_id(0)] = 0; }
__kernel void sharing(__global int* x) {
  __local int own[64];
  own[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = own[63 - get_local_id(0)];
})");
    samples.build({on.device});
    plain = local_bytes_of(on, {samples, "plain"});
    sharing = local_bytes_of(on, {samples, "sharing"});
    support::write_cache(support::entry_kind::opencl_binary, key, fmt::format("{} {}", plain, sharing));
  }
  return sharing > plain ? std::optional(plain) : std::nullopt;
}

bool has_local_variables(const target& on, const cl::Kernel& built, const ir::foreign_kernel& kernel) {
  const cl_ulong reported = local_bytes_of(on, built);
  const bool may_have = may_use_local_memory(kernel);
  if (reported == 0 && !may_have) return false;
  const std::optional<cl_ulong> drivers_own = drivers_own_local_bytes(on);
  return drivers_own ? reported > *drivers_own : may_have;
}

foreign_signature build_and_check(const target& on, const ir::foreign_kernel& kernel) {
  const cl::Program program(on.context, kernel.source);
  program.build({on.device}, (kernel.build_options + " -cl-kernel-arg-info").c_str());
  const std::string names = program.getInfo<CL_PROGRAM_KERNEL_NAMES>();
  if ((';' + names + ';').find(';' + kernel.name + ';') == std::string::npos) {
    throw usage_error(fmt::format("{} is not in its source.\nName one of the kernels there: {}.", kernel.described_as,
                                  names.empty() ? "there is none" : names));
  }
  const cl::Kernel built(program, kernel.name.c_str());
  const cl_uint count = built.getInfo<CL_KERNEL_NUM_ARGS>();
  if (count != kernel.parameters.size()) {
    std::vector<std::string> parameters;
    parameters.reserve(count);
    for (cl_uint k = 0; k < count; ++k) parameters.push_back(built.getArgInfo<CL_KERNEL_ARG_NAME>(k));
    throw usage_error(fmt::format("{} takes {} arguments, and is given {}.\nPass one for each of ({}).",
                                  kernel.described_as, count, kernel.parameters.size(), fmt::join(parameters, ", ")));
  }
  const auto required = built.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(on.device);
  if (required[0] != 0 && !std::ranges::equal(required, kernel.group, std::cmp_equal<std::size_t, std::int64_t>)) {
    throw usage_error(fmt::format("{} requires another size of work-group.\nAdd .in_groups({}) to its arguments.",
                                  kernel.described_as,
                                  fmt::join(required.rend() - kernel.rank, required.rend(), ", ")));
  }
  foreign_signature signature{{}, has_local_variables(on, built, kernel)};
  for (cl_uint k = 0; k < count; ++k) signature.parameters.push_back(parameter_check(on, built, kernel, k).run());
  return signature;
}

}  // namespace

foreign_signature inspect(const target& on, const ir::foreign_kernel& kernel) {
  foreign_signature signature{std::vector<declared_parameter>(kernel.parameters.size())};
  if (reads_other_files(kernel.source, kernel.build_options)) return build_and_check(on, kernel);

  const std::string key = fmt::format("signature\n{}\n{}", cache_key_of(on.info), ir::serialize(kernel));
  if (const auto known = support::read_cache(support::entry_kind::opencl_binary, key)) {
    std::istringstream words(*known);
    words >> signature.has_local_variables;
    for (auto& [name, type, is_constant, alignment] : signature.parameters)
      words >> name >> std::quoted(type) >> is_constant >> alignment;
    return signature;
  }
  signature = build_and_check(on, kernel);
  std::string words = fmt::format("{:d}", signature.has_local_variables);
  for (const auto& [name, type, is_constant, alignment] : signature.parameters)
    words += fmt::format(R"( {} "{}" {:d} {})", name, type, is_constant, alignment);
  support::write_cache(support::entry_kind::opencl_binary, key, words);
  return signature;
}

}  // namespace yoke::devices::opencl
