// A few members of a few teams are rehearsed, and their accesses within each phase compared.

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/certain_faults.hpp"
#include "analysis/rehearsal.hpp"

namespace yoke::ir {
namespace {

/// Accesses that can meet agree in the first two, and lie close in the last.
struct member_touch {
  std::int64_t phase;
  std::uint32_t alias;
  std::int64_t byte;
  const sure_access* made;

  [[nodiscard]] auto order() const { return std::tuple(phase, alias, byte, made); }
};

std::vector<member_touch> shared_touches(const analysed_launch& launch, const std::vector<sure_access>& all) {
  const std::vector<bool> written = written_arrays(launch.kernel);
  std::vector<member_touch> touches;
  for (const sure_access& made : all) {
    const std::uint64_t array = launch.kernel[made.at].immediate;
    const array_info& info = launch.kernel.arrays[array];
    const detail::memory& bound = launch.bound.arrays[array];
    if (!made.member || !written[array] || info.is_per_lane() || info.per_member || bound.vouched_racy) continue;
    touches.push_back({made.phase, info.alias, address_of(bound) + made.element * info.stride, &made});
  }
  std::ranges::sort(touches, {}, &member_touch::order);
  return touches;
}

bool members_race(const function& kernel, const sure_access& a, const sure_access& b) {
  const instruction& one = kernel[a.at];
  const instruction& other = kernel[b.at];
  if (a.member == b.member || (!is_write(one.code) && !is_write(other.code))) return false;
  if (is_atomic(one.code) && is_atomic(other.code)) return false;
  return one.code != op::store || other.code != op::store || one.type != other.type || a.value != b.value;
}

}  // namespace

void refuse_races_in_phases(const analysed_launch& launch) {
  constexpr std::ptrdiff_t most_compared = 64;
  const function& kernel = launch.kernel;
  if (kernel.team_size() < 2) return;
  rehearsal stage(kernel, launch.shape, launch.bound, rehearsal::following::members);
  for (const std::int64_t position : std::set{std::int64_t{0}, launch.items.items() / 2}) {
    std::vector<sure_access> all;
    stage.follow(launch.items.item_at(position), all);
    const std::vector<member_touch> touches = shared_touches(launch, all);
    for (auto one = touches.begin(); one != touches.end(); ++one) {
      const sure_access& a = *one->made;
      const auto meets = [&](const member_touch& other) {
        return other.phase == one->phase && other.alias == one->alias &&
               other.byte < one->byte + size_of(kernel[a.at].type);
      };
      for (auto other = one + 1; other != touches.end() && other - one <= most_compared && meets(*other); ++other) {
        const sure_access& b = *other->made;
        if (members_race(kernel, a, b))
          throw_race(kernel, launch.bound, launch.source, b.element, {b.at, b.item, b.member},
                     {a.at, a.item, a.member});
      }
    }
  }
}

}  // namespace yoke::ir
