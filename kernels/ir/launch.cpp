#include "ir/launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

std::string describe_member(const function& kernel, const point& member) {
  return describe_item(member, kernel.members[0] > 1 ? 3 : kernel.members[1] > 1 ? 2 : 1);
}

namespace {

/// "item 7", "team 7" or "member (2, 3) of team 7".
std::string describe_actor(const function& kernel, const origin& source, const point& item, unsigned rank,
                           const std::optional<point>& member) {
  if (!kernel.has_teams() || source.has_own_items) return "item " + describe_item(item, rank);
  const std::string team = "team " + describe_item(item, rank);
  return member ? fmt::format("member {} of {}", describe_member(kernel, *member), team) : team;
}

}  // namespace

std::string describe_array(const function& kernel, const bindings& bound, std::size_t array) {
  static constexpr std::array nouns{"bool",     "int8_t",  "byte",     "int16_t", "uint16_t", "int",
                                    "uint32_t", "int64_t", "uint64_t", "float",   "double"};
  const array_info& info = kernel.arrays[array];
  const scalar type = info.is_private() ? info.type : bound.arrays[array].type;
  const std::int64_t count = count_of(kernel, bound, array);
  return fmt::format("a {} of {} {}{}",
                     info.of_team        ? "team_array"
                     : info.is_private() ? "yoke::array"
                                         : "view",
                     count, bound.arrays[array].is_composite ? "element" : nouns[static_cast<std::size_t>(type)],
                     count == 1 ? "" : "s");
}

void throw_out_of_bounds(const function& kernel, const bindings& bound, const origin& source, const fault& found) {
  const std::string actor =
      found.item ? fmt::format(" (at {})", describe_actor(kernel, source, *found.item, found.rank, found.member)) : "";
  if (const char* message = kernel.arrays[found.access.immediate].assertion) {
    throw assertion_error(fmt::format("{} fails an assertion: {}{}.\nSee that item's values with yoke::inspect_item.",
                                      source.prefix(found.access.where), message, actor));
  }
  const char* verb = found.access.code == op::load ? "read" : "write";
  std::string place =
      fmt::format("element {} of {}", found.element, describe_array(kernel, bound, found.access.immediate));
  if (found.columns && bound.arrays[found.access.immediate].is_composite) {
    place = fmt::format("index {} along a dimension of {}", found.element, *found.columns);
  } else if (found.columns) {
    place = fmt::format("column {} of a view2 of {} column{}", found.element, *found.columns,
                        found.columns == 1 ? "" : "s");
  }
  throw bounds_error(fmt::format("{} {}s {}{}.\nGuard the {} with yoke::if_, or shorten the range.",
                                 source.prefix(found.access.where), verb, place, actor, verb));
}

void throw_race(const function& kernel, const bindings& bound, const origin& source, std::int64_t element,
                const racing_access& one, const racing_access& other) {
  const auto verb = [&](const racing_access& side) { return kernel[side.at].code == op::load ? "reads" : "writes"; };
  const auto name = [&](const racing_access& side, const char* unnamed) {
    return source.has_own_items ? unnamed : describe_actor(kernel, source, side.item, kernel.rank, side.member);
  };
  const detail::site& where = kernel[other.at].where;
  const char* remedy =
      one.member ? "The members of a phase run in any order. Read what another member writes in a later each, or "
                   "combine their values with team.reduce or an atomic (yoke::atomic_add)."
                 : "Items run in any order. Combine their values with a reduction (yoke::parallel_reduce) or an atomic "
                   "(yoke::atomic_add), or write to a second array. If the race is meant, index yoke::racy(view).";
  throw race_error(fmt::format("{} has a race: {} {} element {} of {}, which {} {} at {}:{}.\n{}",
                               source.prefix(kernel[one.at].where), name(one, "one item"), verb(one), element,
                               describe_array(kernel, bound, kernel[one.at].immediate), name(other, "another"),
                               verb(other), where.file, where.line, remedy));
}

void refuse_freed(const std::string& who) {
  throw usage_error(who +
                    " uses a view of a yoke::buffer whose elements are gone: the buffer was destroyed, or another was "
                    "assigned to it.\nKeep the buffer for as long as its views, or take a new view with all().");
}

}  // namespace yoke::ir
