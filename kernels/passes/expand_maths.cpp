#include <algorithm>

#include "ir/builder.hpp"
#include "maths/library.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

std::uint64_t table_slot(function& kernel, std::span<const std::uint32_t> words) {
  auto& tables = kernel.tables;
  const auto found =
      std::find_if(tables.begin(), tables.end(), [&](auto table) { return table.data() == words.data(); });
  if (found != tables.end()) return static_cast<std::uint64_t>(found - tables.begin());
  tables.push_back(words);
  return tables.size() - 1;
}

id inline_call(builder& out, const function& definition, std::array<id, 2> arguments) {
  std::vector<id> renamed(definition.size(), none);
  for (id at = 0; at + 1 < definition.size(); ++at) {
    instruction in = definition[at];
    if (in.code == op::lookup) in.immediate = table_slot(out.result(), definition.tables[in.immediate]);
    renamed[at] = in.code == op::argument ? arguments[in.immediate] : out.copy(in, renamed);
  }
  return renamed[definition.code.back().b];
}

}  // namespace

function expand_maths(const function& kernel) {
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    renamed[at] = is_library_call(in.code) ? inline_call(out, maths::definition(in.code, in.type),
                                                         {renamed[in.a], in.b == none ? none : renamed[in.b]})
                                           : out.copy(in, renamed);
  }
  return remove_dead_code(out.finish());
}

}  // namespace yoke::ir
