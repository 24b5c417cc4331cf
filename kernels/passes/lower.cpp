#include <fmt/format.h>

#include <algorithm>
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
    id value = none;  ///< Its present value, if known. For an element, its index.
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
    return code == op::if_begin || code == op::else_begin || code == op::loop_begin || code == op::loop_next;
  }
  static bool closes_block(op code) {
    return code == op::else_begin || code == op::if_end || code == op::loop_next || code == op::loop_end;
  }

  void require_in_scope(id used) const {
    if (std::ranges::count(open_, slots_[used].block) > 0 && trace_.nodes[used].code != op::nothing) return;
    throw usage_error(fmt::format(
        "{} uses a traced value outside the if_, while_ or for_ that made it.\nDeclare a variable before that block, "
        "and assign to it inside.",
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
    if (slots_[n.a].variable != none) out_.add({op::set, n.type, slots_[n.a].variable, value});
    remember(n.a, value);
  }

  void control(const node& n) {
    const id condition = read(n.a, scalar::boolean);
    if (n.code == op::if_end && trace_.nodes[open_.back() - 1].code == op::if_begin) out_.add({op::else_begin});
    out_.add({n.code, scalar::boolean, condition});
    if (closes_block(n.code)) open_.pop_back();
    if (opens_block(n.code)) open_.push_back(at_ + 1);
    if (closes_block(n.code) || n.code == op::loop_begin) {
      // Paths meet here, or a block's results go out of scope: variables must be read again.
      for (const id used : remembered_) slots_[used].value = none;
      remembered_.clear();
    }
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
        if (n.c == none) {
          out_.add({.code = op::clear, .type = stored_type(n.type), .immediate = n.a});
        } else {
          out_.result().arrays[n.a].of_team = true;
          out_.result().team = n.b;
        }
        break;
      case op::item: users_item_ = read(n.a, scalar::i64); break;
      case op::set: assign(n); break;
      case op::atomic_add:
      case op::atomic_min:
      case op::atomic_max:
        require_in_scope(n.a);
        define(access(n.code, n.a, read(n.b, n.type)));
        break;
      default: is_control(n.code) ? control(n) : define(compute(n));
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
  id users_item_ = none;
  id at_ = 0;
};

}  // namespace

function lower(const trace& recorded, const std::vector<bool>& changing, const launch_layout& layout,
               const origin& source) {
  return lowering(recorded, changing, layout, source).run();
}

}  // namespace yoke::ir
