#pragma once

// Launches whose items are teams.

#include <yoke/team.hpp>

namespace yoke {

/// A range of teams, and the members of each: `teams{count, 256}`, or `teams{range2{rows, cols}, range2{16, 16}}`. Its
/// kernel takes a yoke::team, and then the team's indices.
template <unsigned Rank, unsigned MemberRank>
struct teams {
  template <detail::range_or_count Range, detail::range_or_count Members>
  teams(const Range& of_teams, const Members& of_members, detail::site where = detail::site::here())
      : items(detail::as_range(of_teams, where).space()), members(detail::as_range(of_members, where).space().last) {
    if (detail::as_range(of_members, where).space().first != detail::team_extents{})
      detail::refuse(where, "a team's members do not start at 0.\nGive their counts, and add the offset inside each.");
  }

  /// Internal.
  detail::index_space items;
  detail::team_extents members;
};

template <class Range, class Members>
teams(const Range& of_teams, const Members& of_members)
    -> teams<decltype(detail::as_range(of_teams, {}))::rank, decltype(detail::as_range(of_members, {}))::rank>;

namespace detail {

/// A function of no arguments that traces `body`, to which it refers.
template <unsigned Rank, unsigned MemberRank, class Body>
auto tracer_of(const teams<Rank, MemberRank>& all, Body& body, site where) {
  return [&body, members = all.members, where] {
    auto as_team = [&](auto&... index) {
      const team<MemberRank> own(members);
      static_assert(std::invocable<Body&, decltype((own)), decltype(index)...>,
                    "a kernel over yoke::teams takes the team, and then one index for each of the range's dimensions");
      static_assert(std::is_void_v<decltype(body(own, index...))>, "a kernel over yoke::teams must not return a value");
      record_team(members, where);
      body(own, index...);
    };
    call_with_indices<Rank>(as_team);
  };
}

}  // namespace detail

/// Runs the kernel `body` for every team, in no order, and returns when the results are in place.
template <unsigned Rank, unsigned MemberRank, class Body>
report parallel_for(const teams<Rank, MemberRank>& all, Body&& body, const options& settings = {},
                    detail::site where = detail::site::here()) {
  auto call = detail::tracer_of(all, body, where);
  return detail::launch_lambda(all.items, detail::body_of(call, body), settings, where);
}

/// As for other ranges: returns once the kernel is traced.
template <unsigned Rank, unsigned MemberRank, class Body>
event parallel_for_async(const teams<Rank, MemberRank>& all, Body&& body, const options& settings = {},
                         detail::site where = detail::site::here()) {
  using object = std::remove_cvref_t<Body>;
  if constexpr (detail::is_kept_by_launch<Body, Rank, const team<MemberRank>&>()) {
    const auto kept = std::make_shared<object>(std::forward<Body>(body));
    auto call = detail::tracer_of(all, *kept, where);
    return detail::start_lambda(all.items, detail::body_of(call, *kept), kept, settings, where);
  } else {
    auto call = detail::tracer_of(all, body, where);
    return detail::start_lambda(all.items, detail::body_of(call, body), nullptr, settings, where);
  }
}

/// The OpenCL C that a GPU would be given for a launch of teams.
template <unsigned Rank, unsigned MemberRank, class Body>
[[nodiscard]] std::string opencl_c(const teams<Rank, MemberRank>& all, Body&& body,
                                   detail::site where = detail::site::here()) {
  auto call = detail::tracer_of(all, body, where);
  return detail::print_lambda(all.items, detail::body_of(call, body), where);
}

/// As for other ranges. It runs one team, with each of its members in turn.
template <unsigned Rank, unsigned MemberRank, class Body>
[[nodiscard]] std::string inspect_item(const teams<Rank, MemberRank>& all, const item_indices& item, Body&& body,
                                       detail::site where = detail::site::here()) {
  auto call = detail::tracer_of(all, body, where);
  return detail::inspect_lambda(all.items, item, detail::body_of(call, body), where);
}

}  // namespace yoke
