#include "opencl/foreign_signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <yoke/error.hpp>

#include "disk_cache.hpp"
#include "opencl/programs.hpp"
#include "opencl_c/expressions.hpp"

namespace yoke::devices::opencl {
namespace {

using role = ir::foreign_parameter::role;

/// A built-in type, such as the one of "uchar4*". Other names have no `element`.
struct named_type {
  std::optional<ir::scalar> element{};
  std::int64_t lanes = 1;
  std::int64_t bytes = 0;  ///< 0 if they are not known.
};

named_type read_type(std::string name) {
  std::erase_if(name, [](char c) { return c == '*' || c == ' '; });
  for (auto k = static_cast<int>(ir::scalar::i8); k <= static_cast<int>(ir::scalar::f64); ++k) {
    const auto type = static_cast<ir::scalar>(k);
    for (const int lanes : {1, 2, 3, 4, 8, 16}) {
      const std::int64_t stored = lanes == 3 ? 4 : lanes;
      if (name == fmt::format("{}{}", ir::opencl::type_name(type), lanes == 1 ? "" : std::to_string(lanes)))
        return {type, stored, stored * ir::size_of(type)};
    }
  }
  return {};
}

/// For a typedef or a struct. A driver tells only a type's name, but it does tell the size of work-group that a kernel
/// requires, and that may be any constant expression.
named_type ask_compiler(const target& on, const ir::foreign_kernel& kernel, std::string name) {
  std::erase(name, '*');
  if (name == "void") return {};
  std::string which = "1";
  for (auto k = static_cast<int>(ir::scalar::i8); k <= static_cast<int>(ir::scalar::f64); ++k) {
    const auto type = static_cast<ir::scalar>(k);
    if (type == ir::scalar::f64 && !on.info.double_precision) continue;
    which += fmt::format(" + {} * __builtin_types_compatible_p({}, {})", k + 1, name, ir::opencl::type_name(type));
  }
  try {
    const cl::Program program(
        on.context,
        fmt::format("{}\n\n__kernel __attribute__((reqd_work_group_size(sizeof({}), {}, 1))) void yoke_type() {{}}\n",
                    kernel.source, name, which));
    program.build({on.device}, kernel.build_options.c_str());
    const auto told = cl::Kernel(program, "yoke_type").getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(on.device);
    return {told[1] > 1 ? std::optional(static_cast<ir::scalar>(told[1] - 2)) : std::nullopt, 1,
            static_cast<std::int64_t>(told[0])};
  } catch (const cl::Error&) {
    return {};
  }
}

/// Several numbers may make up a declared struct or vector, and a given struct may hold several declared numbers.
bool sizes_agree(const named_type& declared, const ir::foreign_parameter& given, std::int64_t given_bytes) {
  if (declared.bytes == 0 || given_bytes == 0) return true;
  if (given.type) return declared.bytes % given_bytes == 0;
  if (!declared.element) return given_bytes == declared.bytes;
  return given_bytes % declared.bytes == 0 || (declared.lanes > 1 && declared.bytes % given_bytes == 0);
}

std::string describe_argument(const ir::foreign_parameter& given) {
  const std::string_view type = given.type ? ir::opencl::type_name(*given.type) : "struct";
  if (given.kind == role::value) return fmt::format("a value of type {}", type);
  return fmt::format("{} of {}", given.kind == role::local ? "local memory" : "an array", type);
}

declared_parameter check_parameter(const target& on, const cl::Kernel& built, const ir::foreign_kernel& kernel,
                                   cl_uint k) {
  const ir::foreign_parameter& given = kernel.parameters[k];
  const std::string type = built.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(k);
  const cl_uint space = built.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(k);
  const bool is_pointer = type.ends_with('*');
  const bool is_local = space == CL_KERNEL_ARG_ADDRESS_LOCAL;
  const bool is_constant = space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
  const bool is_read_only =
      is_constant || (built.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(k) & CL_KERNEL_ARG_TYPE_CONST) != 0;
  const auto refuse = [&](std::string_view argument, std::string_view remedy) {
    const char* prefix = !is_pointer ? "" : is_local ? "__local " : is_constant ? "__constant " : "__global ";
    throw usage_error(fmt::format("{} takes `{}{}{} {}` as argument {}, and is given {}.\n{}.", kernel.described_as,
                                  prefix, is_pointer && is_read_only && !is_constant ? "const " : "", type,
                                  built.getArgInfo<CL_KERNEL_ARG_NAME>(k), k + 1, argument, remedy));
  };

  named_type declared = read_type(type);
  if (!declared.element && given.is_array() && is_pointer) declared = ask_compiler(on, kernel, type);
  if (!is_pointer &&
      (declared.lanes > 1 || type.starts_with("image") || type.starts_with("struct ") || type == "sampler_t"))
    refuse(describe_argument(given), "Yoke passes only numbers and pointers: put other data in an array");
  if (is_pointer != (given.kind != role::value) || is_local != (given.kind == role::local)) {
    refuse(describe_argument(given), !is_pointer ? "Pass a number"
                                     : is_local  ? "Pass yoke::arg::local"
                                                 : "Pass yoke::arg::in, out or in_out");
  }
  if (declared.element && given.type && declared.element != given.type)
    refuse(describe_argument(given), given.kind == role::value ? "Cast the value" : "Give elements of that type");
  if (!sizes_agree(declared, given, kernel.element_sizes[k])) {
    refuse(fmt::format("elements of {} bytes, where that type has {}", kernel.element_sizes[k], declared.bytes),
           "Give both the same members and padding: in OpenCL C a float3 takes 16 bytes, and a vector is aligned to "
           "its size");
  }
  if (is_read_only && given.kind >= role::out) refuse("an array to write", "Mark it yoke::arg::in");
  return {built.getArgInfo<CL_KERNEL_ARG_NAME>(k), is_constant,
          declared.element ? declared.lanes * ir::size_of(*declared.element) : 1};
}

/// What a driver reports as a kernel's local memory includes its own needs, which a kernel that declares none shows.
bool has_local_variables(const target& on, const cl::Kernel& built) {
  const cl_ulong bytes = built.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(on.device);
  if (bytes == 0) return false;
  const cl::Program plain(on.context, "__kernel void plain(__global int* x) { x[get_global_id(0)] = 0; }");
  plain.build({on.device});
  return bytes > cl::Kernel(plain, "plain").getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(on.device);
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
  foreign_signature signature{{}, has_local_variables(on, built)};
  for (cl_uint k = 0; k < count; ++k) signature.parameters.push_back(check_parameter(on, built, kernel, k));
  return signature;
}

}  // namespace

foreign_signature inspect(const target& on, const ir::foreign_kernel& kernel) {
  foreign_signature signature{std::vector<declared_parameter>(kernel.parameters.size())};
  if (kernel.is_yokes_own) return signature;
  if (reads_other_files(kernel.source, kernel.build_options)) return build_and_check(on, kernel);

  const std::string key = fmt::format("signature\n{}\n{}", cache_key_of(on.info), ir::serialize(kernel));
  if (const auto known = support::read_cache(support::entry_kind::opencl_binary, key)) {
    std::istringstream words(*known);
    words >> signature.has_local_variables;
    for (auto& [name, is_constant, alignment] : signature.parameters) words >> name >> is_constant >> alignment;
    return signature;
  }
  signature = build_and_check(on, kernel);
  std::string words = fmt::format("{:d}", signature.has_local_variables);
  for (const auto& [name, is_constant, alignment] : signature.parameters)
    words += fmt::format(" {} {:d} {}", name, is_constant, alignment);
  support::write_cache(support::entry_kind::opencl_binary, key, words);
  return signature;
}

}  // namespace yoke::devices::opencl
