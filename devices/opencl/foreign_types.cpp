#include "opencl/foreign_types.hpp"

#include <fmt/format.h>

#include "opencl_c/expressions.hpp"

namespace yoke::devices::opencl {
namespace {

std::vector<std::pair<std::string, named_type>> built_in_types() {
  std::vector<std::pair<std::string, named_type>> types;
  for (auto k = static_cast<int>(ir::scalar::i8); k <= static_cast<int>(ir::scalar::f64); ++k) {
    const auto type = static_cast<ir::scalar>(k);
    for (const int lanes : {1, 2, 3, 4, 8, 16}) {
      const std::int64_t stored = lanes == 3 ? 4 : lanes;
      types.emplace_back(fmt::format("{}{}", ir::opencl::type_name(type), lanes == 1 ? "" : std::to_string(lanes)),
                         named_type{type, stored, stored * ir::size_of(type)});
    }
  }
  return types;
}

}  // namespace

named_type read_type(std::string name) {
  std::erase_if(name, [](char c) { return c == '*' || c == ' '; });
  for (const auto& [spelling, type] : built_in_types()) {
    if (name == spelling) return type;
  }
  return {};
}

// A driver tells only a type's name, but it does tell the size of work-group that a kernel requires, and that may be
// any constant expression.
named_type ask_compiler(const target& on, const ir::foreign_kernel& kernel, std::string name) {
  std::erase(name, '*');
  if (name == "void") return {};
  const auto types = built_in_types();
  std::string which = "1";
  for (std::size_t k = 0; k < types.size(); ++k) {
    if (types[k].second.element == ir::scalar::f64 && !on.info.double_precision) continue;
    which += fmt::format(" + {} * __builtin_types_compatible_p({}, {})", k + 1, name, types[k].first);
  }
  constexpr std::string_view question = "__kernel __attribute__((reqd_work_group_size({}, 1, 1))) void {}() {{}}\n";
  try {
    const cl::Program program(
        on.context, fmt::format("{}\n\n{}{}", kernel.source, fmt::format(question, "sizeof(" + name + ")", "yoke_size"),
                                fmt::format(question, which, "yoke_type")));
    program.build({on.device}, kernel.build_options.c_str());
    const auto answer = [&](const char* asked) {
      return cl::Kernel(program, asked).getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(on.device)[0];
    };
    const std::size_t found = answer("yoke_type") - 2;
    if (found < types.size()) return types[found].second;
    return {.bytes = static_cast<std::int64_t>(answer("yoke_size"))};
  } catch (const cl::Error&) {
    return {};
  }
}

}  // namespace yoke::devices::opencl
