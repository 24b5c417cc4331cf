#include "ir/function.hpp"

#include <fmt/format.h>

#include <set>

#include "ir/foreign.hpp"
#include "tiles/tiling.hpp"

namespace yoke::ir {

std::int64_t private_bytes(const function& kernel) {
  std::int64_t bytes = 0;
  for (const array_info& array : kernel.arrays) bytes += array.of_team ? 0 : array.private_count * size_of(array.type);
  return bytes;
}

std::int64_t shared_bytes(const function& kernel) {
  std::int64_t bytes = 0;
  for (const array_info& array : kernel.arrays)
    bytes += array.of_team && !array.per_member ? array.private_count * size_of(array.type) : 0;
  return bytes;
}

std::vector<bool> written_arrays(const function& kernel) {
  std::vector<bool> written(kernel.arrays.size());
  for (id at = 0; at < kernel.size(); ++at) {
    if (is_write(kernel[at].code)) written[kernel.array_of(at).alias] = true;
  }
  for (std::size_t k = 0; k < written.size(); ++k) written[k] = written[kernel.arrays[k].alias];
  return written;
}

kernel_inputs inputs_of(const function& kernel) {
  std::set<std::uint32_t> aliases;
  std::set<std::uint32_t> arrays;
  std::set<std::uint32_t> slots;
  for (id at = 0; at < kernel.size(); ++at) {
    const auto immediate = static_cast<std::uint32_t>(kernel[at].immediate);
    if (kernel[at].code == op::argument && !is_tile_value(kernel[at])) slots.insert(immediate);
    if (!is_access(kernel[at].code) || kernel.array_of(at).is_private()) continue;
    arrays.insert(immediate);
    aliases.insert(kernel.array_of(at).alias);
  }
  return {{aliases.begin(), aliases.end()}, {arrays.begin(), arrays.end()}, {slots.begin(), slots.end()}};
}

std::string serialize(const function& kernel) {
  std::string bytes;
  const auto add = [&](const auto&... fields) {
    (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
  };
  add(kernel.code.size(), kernel.arrays.size(), kernel.first_size_slot, kernel.rank, kernel.compact,
      kernel.owns_accumulators, kernel.members);
  for (const instruction& in : kernel.code) add(in.code, in.type, in.a, in.b, in.c, in.immediate);
  for (const array_info& array : kernel.arrays)
    add(array.type, array.stride, array.alias, array.private_count, array.accumulates, array.of_team, array.per_member,
        array.holds_faults, array.is_scratch);
  for (const std::span<const std::uint32_t> table : kernel.tables) {
    add(table.size());
    for (const std::uint32_t word : table) add(word);
  }
  return kernel.foreign ? bytes + serialize(*kernel.foreign) : bytes;
}

std::string to_string(const function& kernel) {
  std::string text;
  std::size_t depth = 0;
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    if (in.code == op::if_end || in.code == op::loop_end) --depth;
    const bool divides = in.code == op::else_begin || in.code == op::loop_test || in.code == op::loop_next;
    text.append(2 * (depth - (divides ? 1 : 0)), ' ');
    if (has_result(in.code) || in.code == op::variable) text += fmt::format("%{} = {} ", at, name_of(in.type));
    text += name_of(in.code);
    if (in.code <= op::worker || in.code == op::lookup || in.is_member_loop())
      text += fmt::format(" {:#x}", in.immediate);
    if (is_access(in.code) || in.code == op::clear) text += fmt::format(" array{}", in.immediate);
    for (const id operand : in.operands()) {
      if (operand != none) text += fmt::format(" %{}", operand);
    }
    text += '\n';
    if (in.code == op::if_begin || in.code == op::loop_begin) ++depth;
  }
  return text;
}

}  // namespace yoke::ir
