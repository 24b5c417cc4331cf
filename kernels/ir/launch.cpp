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
                     bound.arrays[array].is_composite ? "element" : nouns[static_cast<std::size_t>(type)],
                     count == 1 ? "" : "s");
}

void throw_out_of_bounds(const function& kernel, const bindings& bound, const origin& source, const fault& found) {
  const char* verb = found.access.code == op::load ? "read" : "write";
  std::string place =
      fmt::format("element {} of {}", found.element, describe_array(kernel, bound, found.access.immediate));
  if (found.columns && bound.arrays[found.access.immediate].is_composite) {
    place = fmt::format("index {} along a dimension of {}", found.element, *found.columns);
  } else if (found.columns) {
    place = fmt::format("column {} of a view2 of {} column{}", found.element, *found.columns,
                        found.columns == 1 ? "" : "s");
  }
  throw bounds_error(fmt::format(
      "{} {}s {}{}.\nGuard the {} with yoke::if_, or shorten the range.", source.prefix(found.access.where), verb,
      place, found.item ? fmt::format(" (at item {})", describe_item(*found.item, found.rank)) : "", verb));
}

void throw_race(const function& kernel, const bindings& bound, const origin& source, std::int64_t element,
                const racing_access& one, const racing_access& other) {
  const auto verb = [&](const racing_access& side) { return kernel[side.at].code == op::load ? "reads" : "writes"; };
  const auto name = [&](const racing_access& side, const char* unnamed) {
    return source.has_own_items ? unnamed : "item " + describe_item(side.item, kernel.rank);
  };
  const detail::site& where = kernel[other.at].where;
  throw race_error(fmt::format(
      "{} has a race: {} {} element {} of {}, which {} {} at {}:{}.\nItems run in any order. Combine their values with "
      "a reduction (yoke::parallel_reduce) or an atomic (yoke::atomic_add), or write to a second array. If the race is "
      "meant, index yoke::racy(view).",
      source.prefix(kernel[one.at].where), name(one, "one item"), verb(one), element,
      describe_array(kernel, bound, kernel[one.at].immediate), name(other, "another"), verb(other), where.file,
      where.line));
}

void refuse_freed(const std::string& who) {
  throw usage_error(who +
                    " uses a view of a yoke::buffer whose elements are gone: the buffer was destroyed, or another was "
                    "assigned to it.\nKeep the buffer for as long as its views, or take a new view with all().");
}

}  // namespace yoke::ir
