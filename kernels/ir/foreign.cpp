#include "ir/foreign.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace yoke::ir {

std::int64_t widest_vector_in(std::string_view text) {
  std::int64_t widest = 1;
  for (const auto& [name, size] :
       {std::pair{"char", 1}, {"short", 2}, {"half", 2}, {"int", 4}, {"float", 4}, {"long", 8}, {"double", 8}}) {
    for (const int lanes : {2, 3, 4, 8, 16}) {
      if (text.find(name + std::to_string(lanes)) != std::string_view::npos)
        widest = std::max<std::int64_t>(widest, std::int64_t{size} * (lanes == 3 ? 4 : lanes));
    }
  }
  return widest;
}

std::string serialize(const foreign_kernel& kernel) {
  std::string text = fmt::format("{} {} {} {} {}\n", kernel.name, kernel.rank, kernel.long_extent,
                                 fmt::join(kernel.group, " "), kernel.build_options.size());
  for (const auto& [kind, type, struct_bytes, lane_type] : kernel.parameters) {
    text += fmt::format("{}{}:{}{} ", static_cast<int>(kind), type ? name_of(*type) : "", struct_bytes,
                        lane_type ? name_of(*lane_type) : "");
  }
  return fmt::format("{}{}\n{}{}", text, fmt::join(kernel.element_sizes, " "), kernel.build_options, kernel.source);
}

function stand_in_for(std::shared_ptr<const foreign_kernel> kernel, std::span<const std::uint32_t> aliases) {
  using role = foreign_parameter::role;
  function result;
  for (std::size_t k = 0; k < aliases.size(); ++k) {
    const role kind = kernel->parameters[k].kind;
    result.arrays.push_back({scalar::u8, 1, aliases[k]});
    if (kind == role::in || kind == role::in_out) result.code.push_back({.code = op::load, .immediate = k});
    if (kind == role::out || kind == role::in_out) result.code.push_back({.code = op::store, .immediate = k});
  }
  result.foreign = std::move(kernel);
  return result;
}

std::array<std::uint64_t, foreign_values::words_per_parameter> foreign_values::words_for(const split& parts) {
  using detail::to_bits;
  return {to_bits(parts.per_slab), to_bits(parts.halo), to_bits(parts.pitch), to_bits(parts.width),
          to_bits(parts.is_strided)};
}

foreign_values::split foreign_values::split_of(std::size_t parameter) const {
  const auto at = [&](std::size_t k) { return static_cast<std::int64_t>(words_[position_of(parameter) + k]); };
  return {at(0), at(1), at(2), at(3), at(4) != 0};
}

}  // namespace yoke::ir
