#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <yoke/error.hpp>

#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

scalar stored_type(scalar type) { return type == scalar::boolean ? scalar::u8 : type; }

class lowering {
 public:
  lowering(const trace& recorded, const std::vector<bool>& changing, const launch_layout& layout, const origin& source)
      : trace_(recorded),
        changing_(changing),
        source_(source),
        out_(empty_function(recorded, layout)),
        slots_(recorded.nodes.size()),
        declarations_(recorded.arrays.size(), none) {}

  function run() {
    find_blocks();
    for (at_ = 0; at_ < trace_.nodes.size(); ++at_) visit(trace_.nodes[at_]);
    return out_.finish();
  }

 private:
  /// What is known of a node.
  struct slot {
    id block = 0;
    bool assigned_in_control = false;
    id variable = none;
    id members_array = none;  ///< For a per_member: where the members keep it between phases.
    id value = none;          ///< Its present value, if known. For an element, its index.
  };

  static function empty_function(const trace& recorded, const launch_layout& layout) {
    function result{
        {}, {}, recorded.tables, static_cast<std::uint32_t>(recorded.values.size()), layout.rank, layout.compact};
    for (std::size_t k = 0; k < recorded.arrays.size(); ++k) {
      result.arrays.push_back({stored_type(recorded.arrays[k].type), layout.arrays[k].stride, layout.arrays[k].alias});
    }
    return result;
  }

  /// Numbers the blocks, and marks the variables that a nested block assigns.
  void find_blocks() {
    std::vector<id> stack{0};
    for (id at = 0; at < trace_.nodes.size(); ++at) {
      const node& n = trace_.nodes[at];
      if (closes_block(n.code)) stack.pop_back();
      if (opens_block(n.code)) stack.push_back(at + 1);
      slots_[at].block = stack.back();
      if (n.code == op::set && slots_[n.a].block != stack.back()) slots_[n.a].assigned_in_control = true;
    }
  }

  static bool opens_block(op code) {
    return code == op::if_begin || code == op::else_begin || code == op::loop_begin || code == op::loop_next ||
           code == op::each_begin;
  }
  static bool closes_block(op code) {
    return code == op::else_begin || code == op::if_end || code == op::loop_next || code == op::loop_end ||
           code == op::each_end;
  }

  void require_in_scope(id used) const {
    if (std::ranges::count(open_, slots_[used].block) > 0 && trace_.nodes[used].code != op::nothing) return;
    throw usage_error(
        fmt::format("{} uses a traced value outside the if_, while_, for_ or each that made it.\nDeclare a variable "
                    "before that block, "
                    "and assign to it inside.",
                    source_.prefix()));
  }

  void require_in_phase(id used) const {
    if (slots_[used].members_array == none || !counters_.empty()) return;
    throw usage_error(fmt::format(
        "{} uses a yoke::per_member outside each, where there is no member.\nUse it inside team.each, or get one value "
        "for the team with team.reduce.",
        source_.prefix()));
  }

  id access(op code, id element, id value) {
    const node& n = trace_.nodes[element];
    return out_.add({code, stored_type(n.type), slots_[element].value, value, users_item_, n.a, trace_.sites[n.c]});
  }

  id read(id used) {
    require_in_scope(used);
    slot& s = slots_[used];
    const node& n = trace_.nodes[used];
    if (n.code == op::element) return out_.cast(n.type, access(op::load, used, none));
    require_in_phase(used);
    if (s.value == none) remember(used, out_.add({op::get, out_.type_of(s.variable), s.variable}));
    return s.value;
  }

  id read(id used, scalar type) { return used == none ? none : out_.cast(type, read(used)); }

  void remember(id used, id value) {
    slots_[used].value = value;
    if (slots_[used].variable != none) remembered_.push_back(used);
  }

  void define(id value) {
    if (slots_[at_].assigned_in_control) slots_[at_].variable = out_.add({op::variable, out_.type_of(value), value});
    remember(at_, value);
  }

  void assign(const node& n) {
    const id value = read(n.b, n.type);
    require_in_scope(n.a);
    if (trace_.nodes[n.a].code == op::element) {
      access(op::store, n.a, out_.cast(stored_type(n.type), value));
      return;
    }
    require_in_phase(n.a);
    if (slots_[n.a].variable != none) out_.add({op::set, n.type, slots_[n.a].variable, value});
    remember(n.a, value);
  }

  void control(const node& n) {
    const id condition = read(n.a, scalar::boolean);
    if (n.code == op::if_end && trace_.nodes[open_.back() - 1].code == op::if_begin) out_.add({op::else_begin});
    out_.add({n.code, scalar::boolean, condition});
    if (closes_block(n.code)) open_.pop_back();
    if (opens_block(n.code)) open_.push_back(at_ + 1);
    if (closes_block(n.code) || n.code == op::loop_begin) forget_variables();
  }

  /// Where paths meet, or a block's results go out of scope, variables must be read again.
  void forget_variables() {
    for (const id used : remembered_) slots_[used].value = none;
    remembered_.clear();
  }

  id number(std::int64_t value) { return out_.constant(scalar::i64, static_cast<std::uint64_t>(value)); }

  void begin_team(const node& n) {
    out_.result().members = {n.a, n.b, n.c};
    turns_ = out_.variable(number(0));
  }

  /// Where an item stands in the order of printing. Dimension 3 orders what a team and its members do.
  id coordinate(unsigned dimension) {
    if (users_item_ != none) return dimension == column_dimension ? users_item_ : number(0);
    if (dimension < dimensions - out_.result().rank) return number(0);
    if (dimension < dimensions) return out_.add({.code = op::index, .type = scalar::i64, .immediate = dimension});
    if (turns_ == none) return number(0);
    return out_.apply(op::add, out_.get(turns_), counters_.empty() ? number(0) : member_number_);
  }

  /// Each per_member that the phase uses is a variable in it, which is loaded now and stored at the end.
  void begin_phase() {
    const point members = out_.result().members;
    member_number_ = number(0);
    for (unsigned d = 0; d < dimensions; ++d) {
      member_[d] = number(0);
      if (members[d] == 1 && d != column_dimension) continue;
      counters_.push_back(out_.variable(number(0)));
      out_.add({.code = op::loop_begin, .a = counters_.back(), .immediate = d + 1});
      member_[d] = out_.get(counters_.back());
      out_.add({.code = op::loop_test, .a = out_.apply(op::less, member_[d], number(members[d]))});
      member_number_ = out_.apply(op::add, out_.apply(op::multiply, member_number_, number(members[d])), member_[d]);
    }
    open_.push_back(at_ + 1);
    forget_variables();
    for (id at = at_; trace_.nodes[at].code != op::each_end; ++at) {
      node user = trace_.nodes[at];
      for (const id* input : inputs_of(user)) {
        const id array = slots_[*input].members_array;
        if (array == none) continue;
        const auto [entry, is_new] = is_assigned_.emplace(*input, false);
        entry->second = entry->second || (user.code == op::set && input == &user.a);
        if (!is_new) continue;
        const scalar type = trace_.arrays[array].type;
        slots_[*input].variable =
            out_.variable(out_.cast(type, out_.add({op::load, stored_type(type), member_number_, none, none, array})));
      }
    }
  }

  void end_phase() {
    for (const auto& [kept, is_assigned] : std::exchange(is_assigned_, {})) {
      const id array = slots_[kept].members_array;
      const scalar type = stored_type(trace_.arrays[array].type);
      if (is_assigned) out_.add({op::store, type, member_number_, out_.cast(type, read(kept)), none, array});
    }
    for (; !counters_.empty(); counters_.pop_back()) {
      out_.add({op::loop_next});
      out_.set(counters_.back(), out_.apply(op::add, out_.get(counters_.back()), number(1)));
      out_.add({op::loop_end});
    }
    out_.set(turns_, out_.apply(op::add, out_.get(turns_), number(out_.result().team_size())));
    open_.pop_back();
    forget_variables();
  }

  id update(const node& n) {
    require_in_scope(n.a);
    const id value = read(n.b, n.type);
    return access(n.code, n.a, n.c == none ? value : out_.apply(op::expecting, value, read(n.c, n.type)));
  }

  id input(const node& n) {
    const unsigned rank = out_.result().rank;
    if (n.code == op::argument && n.a < rank) {
      return out_.cast(n.type,
                       out_.add({.code = op::index, .type = scalar::i64, .immediate = dimensions - rank + n.a}));
    }
    if (n.code == op::constant && (changing_.empty() || !changing_[n.a]))
      return out_.constant(n.type, trace_.values[n.a]);
    if (n.code == op::array_size && out_.result().arrays[n.a].is_private())
      return out_.constant(n.type, static_cast<std::uint64_t>(out_.result().arrays[n.a].private_count));
    const id position = n.code == op::array_size ? out_.result().first_size_slot + n.a : n.a;
    return out_.add({.code = op::argument, .type = n.type, .immediate = position});
  }

  id compute(const node& n) {
    if (n.code == op::bit_cast) return out_.add({n.code, n.type, read(n.a)});
    if (n.code == op::lookup) return out_.add({n.code, n.type, read(n.a, scalar::u32), none, none, n.b});
    return out_.add({n.code, is_comparison(n.code) ? scalar::boolean : n.type,
                     read(n.a, n.code == op::select ? scalar::boolean : n.type), read(n.b, n.type), read(n.c, n.type)});
  }

  void visit(const node& n) {
    switch (n.code) {
      case op::nothing: break;
      case op::constant:
      case op::argument:
      case op::array_size: define(input(n)); break;
      case op::element:
        if (declarations_[n.a] != none) require_in_scope(declarations_[n.a]);
        slots_[at_].value = read(n.b, scalar::i64);
        break;
      case op::clear:
        declarations_[n.a] = at_;
        out_.result().arrays[n.a] = {stored_type(n.type), size_of(n.type), n.a, n.b};
        out_.result().arrays[n.a].of_team = out_.result().has_teams() && counters_.empty();
        out_.add({.code = op::clear, .type = stored_type(n.type), .immediate = n.a});
        break;
      case op::team: begin_team(n); break;
      case op::each_begin: begin_phase(); break;
      case op::each_end: end_phase(); break;
      case op::member: define(member_[n.a]); break;
      case op::per_member:
        out_.result().arrays[n.a].per_member = true;
        slots_[n.b] = {.block = slots_[n.b].block, .members_array = n.a};
        break;
      case op::scratch: out_.result().arrays[n.a].is_scratch = true; break;
      case op::assertion:
        out_.result().arrays[n.a].assertion = trace_.sites[n.b].file;
        out_.result().arrays[n.a].of_team = false;
        break;
      case op::coordinate: define(coordinate(n.a)); break;
      case op::item: users_item_ = read(n.a, scalar::i64); break;
      case op::set: assign(n); break;
      default: is_control(n.code) ? control(n) : define(is_atomic(n.code) ? update(n) : compute(n));
    }
  }

  const trace& trace_;
  const std::vector<bool>& changing_;
  const origin& source_;
  builder out_;
  std::vector<slot> slots_;
  std::vector<id> declarations_;  ///< Each private array's node.
  std::vector<id> open_{0};       ///< A block is named by the node after its opening marker.
  std::vector<id> remembered_;
  std::vector<id> counters_;  ///< Of the open phase's loops.
  std::array<id, dimensions> member_{};
  id member_number_ = none;
  id turns_ = none;                 ///< A variable that counts the members of the phases that have ended.
  std::map<id, bool> is_assigned_;  ///< For each per_member that the open phase uses.
  id users_item_ = none;
  id at_ = 0;
};

}  // namespace

function lower(const trace& recorded, const std::vector<bool>& changing, const launch_layout& layout,
               const origin& source) {
  return lowering(recorded, changing, layout, source).run();
}

}  // namespace yoke::ir
