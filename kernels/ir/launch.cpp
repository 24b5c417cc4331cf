#include "ir/launch.hpp"

#include <fmt/format.h>

#include <yoke/error.hpp>

namespace yoke::ir {

std::string origin::prefix(detail::site at) const {
  if (at.line == 0) at = where;
  return fmt::format("{}:{}: {}", at.file, at.line, name.empty() ? "the kernel" : fmt::format("kernel \"{}\"", name));
}

std::string describe_item(const point& item, unsigned rank) {
  if (rank == 1) return std::to_string(item.back());
  return fmt::format("({})", fmt::join(item.end() - rank, item.end(), ", "));
}

std::string describe_array(const function& kernel, const bindings& bound, std::size_t array) {
  static constexpr std::array nouns{"bool",     "int8_t",  "byte",     "int16_t", "uint16_t", "int",
                                    "uint32_t", "int64_t", "uint64_t", "float",   "double"};
  const array_info& info = kernel.arrays[array];
  const scalar type = info.is_private() ? info.type : bound.arrays[array].type;
  const std::int64_t count = count_of(kernel, bound, array);
  return fmt::format("a {} of {} {}{}", info.is_private() ? "yoke::array" : "view", count,
                     nouns[static_cast<std::size_t>(type)], count == 1 ? "" : "s");
}

void throw_out_of_bounds(const function& kernel, const bindings& bound, const origin& source, id access,
                         std::int64_t element, const point& item) {
  const instruction& in = kernel[access];
  const char* verb = in.code == op::load ? "read" : "write";
  throw bounds_error(
      fmt::format("{} {}s element {} of {}{}.\nGuard the {} with yoke::if_, or shorten the range.",
                  source.prefix(in.where), verb, element, describe_array(kernel, bound, in.immediate),
                  source.has_own_items ? "" : fmt::format(" (at item {})", describe_item(item, kernel.rank)), verb));
}

}  // namespace yoke::ir
