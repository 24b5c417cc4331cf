// Records a team's phases and memory, and refuses what would let its members part between two phases.

#include <algorithm>
#include <yoke/team_memory.hpp>

#include "trace/recorder.hpp"

namespace yoke::detail {
namespace {

using ir::id;

ir::recorder& recorder_of_team(const char* what, site where) {
  ir::recorder& r = ir::current_recorder(where);
  if (r.members == 0)
    r.fail(fmt::format("{}, but has no teams.\nLaunch it over yoke::teams, or use a yoke::array.", what), where);
  return r;
}

}  // namespace

void record_team(const team_extents& members, site where) {
  ir::recorder& r = ir::current_recorder(where);
  r.members = 1;
  for (const std::int64_t extent : members) r.members *= std::clamp<std::int64_t>(extent, 0, ir::most_members + 1);
  if (r.members == 0) r.fail("has teams with no members.\nGive each at least one.", where);
  if (r.members > ir::most_members)
    r.fail(fmt::format("has teams of more than {} members.\nLet each member do several elements.", ir::most_members),
           where);
  r.append({op::team, scalar::boolean, 0, static_cast<id>(members[0]), static_cast<id>(members[1]),
            static_cast<id>(members[2])});
}

void begin_phase(site where) {
  ir::recorder& r = recorder_of_team("calls each", where);
  if (r.phase) {
    r.fail(fmt::format("calls each inside the each of line {}. A phase ends in a barrier for the whole team, so it "
                       "cannot run for one member, or under a member's condition.\nEnd the outer each first, and test "
                       "the condition inside the inner one. A reduction or a scan of the team is made of phases too.",
                       r.phase->where.line),
           where);
  }
  r.open();
  r.phase = {static_cast<id>(r.append({.code = op::each_begin}).payload), r.loops, where};
}

void end_phase() {
  ir::recorder& r = ir::current_recorder();
  r.append({.code = op::each_end});
  r.effects_until = r.out.nodes.size();
  r.phase.reset();
  --r.depth;
}

operand record_member(unsigned dimension) {
  ir::recorder& r = ir::current_recorder();
  if (!r.phase) r.fail("asks for a member's number outside each.\nAsk inside team.each.");
  return r.append({.code = op::member, .type = scalar::i64, .a = dimension});
}

array_handle record_team_array(scalar type, std::int64_t count, site where) {
  ir::recorder& r = recorder_of_team("declares a yoke::team_array", where);
  if (r.phase) {
    r.fail(
        "declares a yoke::team_array inside each.\nDeclare it before, or use a yoke::array for one member's scratch "
        "data.",
        where);
  }
  return record_private_array(type, count, where);
}

array_handle record_team_scratch(scalar type, std::int64_t count, site where) {
  const array_handle array = record_private_array(type, count, where);
  ir::current_recorder().append({.code = op::scratch, .a = array.slot});
  return array;
}

void begin_team_fold(site where) {
  ir::recorder& r = ir::current_recorder(where);
  // It refuses to begin inside a phase.
  if (r.phase) begin_phase(where);
  r.free_fold_arrays = r.fold_arrays;
}

array_handle record_fold_scratch(scalar type, std::int64_t count, site where) {
  ir::recorder& r = ir::current_recorder();
  const auto fits = [&](const ir::node& clear) { return clear.type == type && clear.b == count; };
  const auto found = std::ranges::find_if(r.free_fold_arrays, fits);
  if (found == r.free_fold_arrays.end()) {
    const array_handle array = record_team_scratch(type, count, where);
    r.fold_arrays.push_back({.code = op::clear, .type = type, .a = array.slot, .b = static_cast<id>(count)});
    return array;
  }
  // It is declared again, since the block that declared it may have ended.
  const ir::node clear = *found;
  r.free_fold_arrays.erase(found);
  r.append(clear);
  r.append({.code = op::scratch, .a = clear.a});
  return {clear.a, r.serial};
}

void record_per_member(std::span<const operand> variables, bool are_zero, site where) {
  ir::recorder& r = recorder_of_team("declares a yoke::per_member", where);
  if (r.phase) return;
  std::vector<operand> starts;
  for (const operand& variable : variables) {
    starts.push_back(record_variable(variable.type, variable));
    const array_handle array = record_private_array(variable.type, r.members, where);
    r.per_member_variables.push_back(r.use(variable));
    r.append({.code = op::per_member, .a = array.slot, .b = r.use(variable)});
  }
  if (are_zero) return;
  begin_phase(where);
  for (auto start = starts.begin(); operand variable : variables) record_assignment(variable, *start++);
  end_phase();
}

}  // namespace yoke::detail
