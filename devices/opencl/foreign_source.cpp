#include "opencl/foreign_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <yoke/error.hpp>

#include "accelerator/launch_shapes.hpp"
#include "opencl/programs.hpp"
#include "opencl_c/expressions.hpp"

namespace yoke::devices::opencl {
namespace {

using role = ir::foreign_parameter::role;

// Helper functions see no argument, so all that the work-item functions need must be in the text or in the global
// offsets. The offset of the split dimension makes get_global_id right by itself, and another dimension, the carrier,
// has the launch's extent there as its offset. But offsets may be 32-bit. So an extent that is too long for that is
// written into the text, and the carrier counts how many whole commands lie before this one.
unsigned carrier_of(const ir::foreign_kernel& kernel) { return kernel.rank == 3 ? 1 : 2; }

constexpr std::string_view whole_launch_functions = R"(
size_t yoke_global_id(uint d) {{
  return d == {carrier} ? {carriers_id} : get_global_id(d) + (d == {split} ? {skipped} : 0);
}}
size_t yoke_global_size(uint d) {{ return d == {split} ? {extent} : get_global_size(d); }}
size_t yoke_group_id(uint d) {{
  return get_group_id(d) + (d == {split} ? (get_global_offset(d) + {skipped}) / {size} : 0);
}}
size_t yoke_num_groups(uint d) {{ return d == {split} ? {extent} / {size} : get_num_groups(d); }}
size_t yoke_global_offset(uint d) {{ return 0; }}
uint yoke_work_dim(void) {{ return {rank}; }}
size_t yoke_global_linear_id(void) {{
  return (yoke_global_id(2) * yoke_global_size(1) + yoke_global_id(1)) * yoke_global_size(0) + yoke_global_id(0);
}}
)";

/// The identifiers and the other characters of C text, without blanks, comments and quoted text.
std::vector<std::string_view> tokens_of(std::string_view text) {
  const auto in_word = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  };
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("//") || text.starts_with("/*")) {
      const std::string_view end = text[1] == '/' ? "\n" : "*/";
      length = std::min(text.find(end, 2), text.size()) + end.size();
    } else if (text[0] == '"' || text[0] == '\'') {
      while (length < text.size() && text[length] != text[0] && text[length] != '\n')
        length += text[length] == '\\' ? 2U : 1U;
      ++length;
    } else if (text[0] > ' ' && text[0] != '\\') {
      while (in_word(text[0]) && length < text.size() && in_word(text[length])) ++length;
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

const char* space_of(const declared_parameter& array) { return array.is_constant ? "__constant" : "__global"; }

std::string offset_parameters(const ir::foreign_kernel& kernel) {
  std::string text;
  for (std::size_t k = 0; k < kernel.parameters.size(); ++k) {
    if (kernel.parameters[k].is_array()) text += fmt::format(", long yoke_offset_{}", k);
  }
  return text;
}

/// The text as it is, and a kernel that calls the user's. This works whatever macros made that.
std::string with_caller(const ir::foreign_kernel& kernel, const foreign_signature& signature) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (std::size_t k = 0; k < kernel.parameters.size(); ++k) {
    const ir::foreign_parameter& given = kernel.parameters[k];
    if (given.kind == role::value) {
      const std::string_view type = given.type ? ir::opencl::type_name(*given.type) : signature.parameters[k].type;
      parameters.push_back(fmt::format("{} yoke_{}", type, k));
      arguments.push_back(fmt::format("yoke_{}", k));
    } else if (given.kind == role::local) {
      // Of a type whose alignment suits the others.
      parameters.push_back(fmt::format("__local int16* yoke_{}", k));
      arguments.push_back(fmt::format("(__local void*)yoke_{}", k));
    } else {
      const char* space = space_of(signature.parameters[k]);
      parameters.push_back(fmt::format("{} char* yoke_{}", space, k));
      arguments.push_back(fmt::format("({0} void*)(yoke_{1} + yoke_offset_{1})", space, k));
    }
  }
  return fmt::format("{}\n\n__kernel __attribute__((reqd_work_group_size({}))) void {}({}{}) {{\n  {}({});\n}}\n",
                     kernel.source, fmt::join(kernel.group, ", "), entry_kernel_of(kernel, signature),
                     fmt::join(parameters, ", "), offset_parameters(kernel), kernel.name, fmt::join(arguments, ", "));
}

/// OpenCL leaves open what a called kernel's __local variables mean, and PoCL shares them between work-groups. So such
/// a kernel gets the offsets as parameters of its own, and moves its pointers in its first statements.
std::string with_moved_pointers(const ir::foreign_kernel& kernel, const foreign_signature& signature) {
  std::string moves;
  for (std::size_t k = 0; k < kernel.parameters.size(); ++k) {
    if (!kernel.parameters[k].is_array()) continue;
    moves += fmt::format(" {0} = ({1} void*)(({1} char*){0} + yoke_offset_{2});", signature.parameters[k].name,
                         space_of(signature.parameters[k]), k);
  }
  std::string edited;
  std::size_t copied = 0;
  const auto replace = [&](std::string_view token, std::string_view by) {
    const auto start = static_cast<std::size_t>(token.data() - kernel.source.data());
    edited.append(kernel.source, copied, start - copied).append(by);
    copied = start + token.size();
  };
  const std::vector<std::string_view> tokens = tokens_of(kernel.source);
  bool is_defined = false;
  for (std::size_t at = 1; at + 2 < tokens.size(); ++at) {
    if (tokens[at] != kernel.name || tokens[at + 1] != "(" || (tokens[at - 1] != "void" && tokens[at - 1] != ")"))
      continue;
    bool after_star = false;
    for (int depth = 0; ++at < tokens.size() - 1;) {
      depth += tokens[at] == "(" ? 1 : tokens[at] == ")" ? -1 : 0;
      if (depth == 0) break;
      after_star = tokens[at] == "*" || (after_star && tokens[at] != ",");
      if (after_star && tokens[at] == "const") replace(tokens[at], "");
    }
    replace(tokens[at], offset_parameters(kernel) + ")");
    while (at + 1 < tokens.size() && tokens[at] != "{" && tokens[at] != ";") ++at;
    if (tokens[at] != "{") continue;
    replace(tokens[at], "{" + moves);
    is_defined = true;
  }
  if (!is_defined) {
    throw device_error(
        "it declares __local variables, or may, and a macro or another file hides the head of its definition: "
        "write that out, or pass the local memory as arguments");
  }
  return edited + kernel.source.substr(copied);
}

}  // namespace

bool may_use_local_memory(const ir::foreign_kernel& kernel) {
  const std::string text = kernel.source + '\n' + kernel.build_options;
  const auto is_qualifier = [](std::string_view token) { return token == "local" || token == "__local"; };
  return std::ranges::any_of(tokens_of(text), is_qualifier) || reads_other_files(kernel.source, kernel.build_options);
}

std::array<std::size_t, 3> offsets_for(const ir::foreign_kernel& kernel, const launch_shape& shape,
                                       const ir::foreign_values& values) {
  const unsigned split = kernel.rank - 1;
  const std::int64_t slab = shape.items.first[ir::column_dimension];
  const std::int64_t commands_before = kernel.long_extent == 0 ? 0 : slab / slabs_per_command(kernel);
  const std::int64_t slab_in_text = commands_before * slabs_per_command(kernel);
  std::array<std::size_t, 3> offsets{};
  offsets[split] = static_cast<std::size_t>((slab - slab_in_text) * shape.group[split]);
  offsets[carrier_of(kernel)] =
      kernel.long_extent == 0 ? values.extent(split) : static_cast<std::size_t>(commands_before);
  return offsets;
}

std::string entry_kernel_of(const ir::foreign_kernel& kernel, const foreign_signature& signature) {
  return signature.has_local_variables ? kernel.name : "yoke_foreign_kernel";
}

std::string source_for_chunks(const ir::foreign_kernel& kernel, const foreign_signature& signature) {
  const std::int64_t size = kernel.group[kernel.rank - 1];
  const std::string carried = fmt::format("get_global_offset({})", carrier_of(kernel));
  const bool is_long = kernel.long_extent != 0;
  std::string text = fmt::format(
      whole_launch_functions, fmt::arg("carrier", carrier_of(kernel)), fmt::arg("split", kernel.rank - 1),
      fmt::arg("carriers_id", kernel.rank == 3 ? "get_global_id(d) - get_global_offset(d)" : "0"),
      fmt::arg("extent", is_long ? fmt::format("{}UL", kernel.long_extent) : carried),
      fmt::arg("skipped", is_long ? fmt::format("{} * {}UL", carried, slabs_per_command(kernel) * size) : "0"),
      fmt::arg("size", size), fmt::arg("rank", kernel.rank));
  for (const char* name :
       {"global_id", "global_size", "group_id", "num_groups", "global_offset", "work_dim", "global_linear_id"})
    text += fmt::format("#undef get_{0}\n#define get_{0} yoke_{0}\n", name);
  return text + "#line 1\n" +
         (signature.has_local_variables ? with_moved_pointers(kernel, signature) : with_caller(kernel, signature));
}

}  // namespace yoke::devices::opencl
