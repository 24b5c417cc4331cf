#pragma once

// Inside a kernel over yoke::teams: the team, its phases, and its reductions and scans.

#include <yoke/choice.hpp>
#include <yoke/control.hpp>
#include <yoke/folds.hpp>
#include <yoke/parallel_for.hpp>
#include <yoke/team_memory.hpp>

namespace yoke {
namespace detail {

/// The members' values, combined in their order. They lie in runs, each of which one member scans. The last element of
/// each run then gets the combination of all up to it.
template <class Team, class Folder>
class team_fold {
  using type = typename Folder::type;
  static_assert(
      requires(const Folder& op) { op.identity(); },
      "a team combines with yoke::sum, yoke::min, yoke::max or a yoke::reduction - for a position, reduce twice or use "
      "a struct");

 public:
  template <class Value>
  team_fold(const Team& team, const Folder& op, const Value& value_of_member, site where)
      : op_(op), members_(team.size()), cells_(new_cells(members_, where)), where_(where) {
    if constexpr (!Folder::is_builtin) examine_in_kernel(op.describe(), where);
    // An odd length keeps the runs on different banks of a GPU's memory.
    while (length_ * length_ < members_) length_ += 2;
    const std::int64_t runs = (members_ - 1) / length_ + 1;
    const auto each = [&](const auto& body) { team.each([&](const auto&...) { body(team.member_number()); }, where); };
    each([&](const i64& member) { cell(member) = value_of_member(); });
    each([&](const i64& run) { if_(run < runs, [&] { scan_run(run * length_); }); });
    if (runs == 1) return;
    each([&](const i64& member) {
      if_(member == 0,
          [&] { for_(1, runs, [&](const i64& run) { end_of(run) = op_.combine(end_of(run - 1), end_of(run)); }); });
    });
  }

  [[nodiscard]] traced_t<type> total() const { return cell(members_ - 1); }

  [[nodiscard]] traced_t<type> up_to(const i64& member) const {
    traced_t<type> value = cell(member);
    if_(member >= length_ && member % length_ != length_ - 1 && member != members_ - 1,
        [&] { value = op_.combine(end_of(member / length_ - 1), value); });
    return value;
  }

 private:
  static handle_of<type> new_cells(std::int64_t count, site where) {
    begin_team_fold(where);
    return declare_array<type>(count, record_fold_scratch, where);
  }

  [[nodiscard]] auto& cell(const i64& at) const {
    return element<type>(cells_, {at, where_.file, static_cast<int>(where_.line)});
  }
  [[nodiscard]] auto& end_of(const i64& run) const { return cell(yoke::min(run * length_ + length_, members_) - 1); }

  /// A built-in operator starts from its identity, so that a minimum skips a NaN in the first place too.
  void scan_run(const i64& first) const {
    traced_t<type> so_far = cell(first);
    if constexpr (Folder::is_builtin) cell(first) = so_far = op_.combine(op_.identity(), so_far);
    for_(1, length_, [&](const i64& k) {
      if_(first + k < members_, [&] { cell(first + k) = so_far = op_.combine(so_far, cell(first + k)); });
    });
  }

  const Folder& op_;
  std::int64_t members_;
  std::int64_t length_ = 1;
  handle_of<type> cells_;
  site where_;
};

}  // namespace detail

/// The first argument of a kernel over yoke::teams, whose members have Rank indices.
///
/// The kernel's own code runs once for the team, so its loops and branches are the same for all members.
template <unsigned Rank>
class team {
 public:
  /// Internal.
  explicit team(const detail::team_extents& extents) : extents_(extents) {}

  /// The number of members.
  [[nodiscard]] std::int64_t size() const { return extents_[0] * extents_[1] * extents_[2]; }

  /// A phase: runs `body` for every member, in no order, with the member's indices. It has ended for all before the
  /// team goes on.
  template <class Body>
  void each(Body&& body, detail::site where = detail::site::here()) const {
    static_assert(detail::takes_indices<Body, i64&, Rank>,
                  "the body of each takes one index, of type auto or yoke::i64, for each of the members' dimensions");
    static_assert(std::is_void_v<decltype(with_member(body))>,
                  "the body of each must not return a value - assign it to a yoke::per_member, or combine the members' "
                  "values with team.reduce");
    auto call = [&] { with_member(body); };
    detail::begin_phase(where);
    detail::record_block(detail::body_of(call, body), "each", where);
    detail::end_phase();
  }

  /// Combines the members' values in their order, for the whole team. `values` is a per_member, or a lambda of a
  /// member's indices. `op` is yoke::sum, yoke::min, yoke::max or a yoke::reduction, as for parallel_reduce.
  template <class Operator, class Values>
  [[nodiscard]] auto reduce(Operator op, Values&& values, detail::site where = detail::site::here()) const {
    static_assert(
        !requires { sizeof(std::tuple_size<Operator>); }, "team.reduce takes one operator - call it for each");
    const auto value = [&] { return value_of(values); };
    const detail::folder<Operator, detail::plain_t<decltype(value())>> combining(op);
    return detail::team_fold(*this, combining, value, where).total();
  }

  /// Each member's value becomes the combination of those up to it, in row-major order. Returns that of all.
  template <class T, class Operator>
  auto inclusive_scan(per_member<T>& values, Operator op, detail::site where = detail::site::here()) const {
    static_assert(!detail::narrow<T>, "a scan keeps its type, so use a per_member<float> and not one of halves");
    const detail::folder<Operator, detail::computed_t<T>, true> combining(op);
    const detail::team_fold all(*this, combining, [&] { return value_of(values); }, where);
    each([&](const auto&...) { values = all.up_to(member_number()); }, where);
    return all.total();
  }

  /// As above, of the values before it. The first member gets the operator's identity.
  template <class T, class Operator>
  auto exclusive_scan(per_member<T>& values, Operator op, detail::site where = detail::site::here()) const {
    static_assert(!detail::narrow<T>, "a scan keeps its type, so use a per_member<float> and not one of halves");
    const detail::folder<Operator, detail::computed_t<T>, true> combining(op);
    const detail::team_fold all(*this, combining, [&] { return value_of(values); }, where);
    const auto assign = [&](const auto&...) {
      const i64 member = member_number();
      if_(member == 0, [&] { values = combining.identity(); }).else_([&] { values = all.up_to(member - 1); });
    };
    each(assign, where);
    return all.total();
  }

  /// In a phase: the member's position in row-major order.
  [[nodiscard]] i64 member_number() const {
    i64 number(detail::record_member(3 - Rank));
    for (unsigned d = 4 - Rank; d < 3; ++d) number = number * extents_[d] + i64(detail::record_member(d));
    return number;
  }

 private:
  template <class Body>
  static decltype(auto) with_member(Body& body) {
    unsigned dimension = 3 - Rank;
    return detail::call_with_traced<Rank>(body, [&] { return detail::record_member(dimension++); });
  }

  template <class Values>
  static auto value_of(Values& values) {
    if constexpr (detail::kernel_value<Values>) {
      return detail::traced_t<detail::computed_t<Values>>(values);
    } else {
      auto copied = [&values](auto&... index) {
        return detail::traced_t<detail::computed_t<decltype(values(index...))>>(values(index...));
      };
      return with_member(copied);
    }
  }

  detail::team_extents extents_;
};

}  // namespace yoke
