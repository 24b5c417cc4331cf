#include "ir/foreign.hpp"

#include <fmt/format.h>

namespace yoke::ir {

std::string serialize(const foreign_kernel& kernel) {
  std::string text =
      fmt::format("{} {} {} {}\n", kernel.name, kernel.rank, fmt::join(kernel.group, " "), kernel.build_options.size());
  for (const foreign_parameter& parameter : kernel.parameters)
    text += fmt::format("{}{} ", static_cast<int>(parameter.kind), parameter.type ? name_of(*parameter.type) : "");
  return fmt::format("{}\n{}{}", text, kernel.build_options, kernel.source);
}

function stand_in_for(std::shared_ptr<const foreign_kernel> kernel, std::span<const std::uint32_t> groups) {
  using role = foreign_parameter::role;
  function result;
  for (std::size_t k = 0; k < groups.size(); ++k) {
    const role kind = kernel->parameters[k].kind;
    result.arrays.push_back({scalar::u8, 1, groups[k]});
    if (kind == role::in || kind == role::in_out) result.code.push_back({.code = op::load, .immediate = k});
    if (kind == role::out || kind == role::in_out) result.code.push_back({.code = op::store, .immediate = k});
  }
  result.foreign = std::move(kernel);
  return result;
}

}  // namespace yoke::ir
