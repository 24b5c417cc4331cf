#include "opencl_c/atomics.hpp"

#include <fmt/format.h>

#include <cstring>
#include <map>

#include "opencl_c/expressions.hpp"

namespace yoke::ir::opencl {
namespace {

const char* space_of(const function& kernel, id atomic) { return kernel.array_of(atomic).of_team ? "local" : "global"; }

/// OpenCL 1.2 has all of them for 32-bit integers. The extension for 64 bits adds only sums and exchanges.
std::string body_of(const instruction& in, const char* space) {
  const char* family = size_of(in.type) == 4 ? "atomic" : "atom";
  if (is_integer(in.type) && effect_of(in.code) != op::nothing && (size_of(in.type) == 4 || in.code == op::atomic_add))
    return fmt::format("  return {}{}(element, v1);\n", family, name_of(in.code).substr(std::strlen("atomic")));
  const auto type = type_name(in.type);
  const auto word = type_name(unsigned_of(in.type));
  const std::string text = fmt::format("  volatile __{0} {1}* word = (volatile __{0} {1}*)element;\n", space, word);
  if (in.code == op::atomic_exchange)
    return text + fmt::format("  return as_{}({}_xchg(word, as_{}(v1)));\n", type, family, word);
  if (in.code == op::atomic_compare_exchange)
    return text +
           fmt::format("  return as_{0}({1}_cmpxchg(word, as_{2}(expected), as_{2}(v1)));\n", type, family, word);
  // Bits are compared, since a NaN equals nothing. The first try is a guess, since a plain read would race.
  return text + fmt::format(R"(  for ({1} before = 0;;) {{
    const {0} v0 = as_{0}(before);
    const {1} found = {2}_cmpxchg(word, before, as_{1}({3}));
    if (found == before) return v0;
    before = found;
  }}
)",
                            type, word, family, expression({effect_of(in.code), in.type, 0, 1}));
}

}  // namespace

std::string atomic_name(const function& kernel, id atomic) {
  return fmt::format("yoke_{}_{}_{}", space_of(kernel, atomic), name_of(kernel[atomic].code),
                     name_of(kernel[atomic].type));
}

std::string atomic_functions(const function& kernel) {
  std::map<std::string, id> used;
  std::string text;
  for (id at = 0; at < kernel.size(); ++at) {
    if (!is_atomic(kernel[at].code)) continue;
    used.emplace(atomic_name(kernel, at), at);
    if (size_of(kernel[at].type) == 8) text = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
  }
  for (const auto& [name, at] : used) {
    const instruction& in = kernel[at];
    const std::string expected =
        in.code == op::atomic_compare_exchange ? fmt::format(", {} expected", type_name(in.type)) : "";
    text += fmt::format("{0} {1}(volatile __{2} {0}* element, {0} v1{3}) {{\n{4}}}\n", type_name(in.type), name,
                        space_of(kernel, at), expected, body_of(in, space_of(kernel, at)));
  }
  return text;
}

}  // namespace yoke::ir::opencl
