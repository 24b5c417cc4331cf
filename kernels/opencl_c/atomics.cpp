#include "opencl_c/atomics.hpp"

#include <fmt/format.h>

#include <map>

#include "opencl_c/expressions.hpp"

namespace yoke::ir::opencl {
namespace {

/// OpenCL 1.2 has all three for 32-bit integers. The extension for 64 bits adds only sums and exchanges.
std::string body_of(const instruction& in) {
  const char* family = size_of(in.type) == 4 ? "atomic" : "atom";
  if (is_integer(in.type) && (size_of(in.type) == 4 || in.code == op::atomic_add))
    return fmt::format("  return {}_{}(element, v1);\n", family, name_of(effect_of(in.code)));
  // Bits are compared, since a NaN equals nothing. The first try is a guess, since a plain read would race.
  return fmt::format(R"(  volatile __global {1}* word = (volatile __global {1}*)element;
  for ({1} before = 0;;) {{
    const {0} v0 = as_{0}(before);
    const {1} found = {2}_cmpxchg(word, before, as_{1}({3}));
    if (found == before) return v0;
    before = found;
  }}
)",
                     type_name(in.type), type_name(unsigned_of(in.type)), family,
                     expression({effect_of(in.code), in.type, 0, 1}));
}

}  // namespace

std::string atomic_name(const instruction& in) { return fmt::format("yoke_{}_{}", name_of(in.code), name_of(in.type)); }

std::string atomic_functions(const function& kernel) {
  std::map<std::string, const instruction*> used;
  std::string text;
  for (const instruction& in : kernel.code) {
    if (!is_atomic(in.code)) continue;
    used.emplace(atomic_name(in), &in);
    if (size_of(in.type) == 8) text = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
  }
  for (const auto& [name, in] : used) {
    text += fmt::format("{0} {1}(volatile __global {0}* element, {0} v1) {{\n{2}}}\n", type_name(in->type), name,
                        body_of(*in));
  }
  return text;
}

}  // namespace yoke::ir::opencl
