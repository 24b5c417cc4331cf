#include "ir/builder.hpp"

#include "ir/evaluate.hpp"

namespace yoke::ir {

builder::builder(const function& like)
    : result_{
          {},          like.arrays, like.tables, like.first_size_slot, like.rank, like.compact, like.owns_accumulators,
          like.members} {
  result_.tiles = like.tiles;
}

id builder::copy(instruction in, const std::vector<id>& renamed) {
  for (id* operand : {&in.a, &in.b, &in.c}) {
    if (*operand != none) *operand = renamed[*operand];
  }
  return add(in);
}

id builder::copy_formula(const function& source, id at, id from, const std::vector<id>& renamed) {
  if (at == none) return none;
  if (at < from || !is_pure(source[at].code)) return renamed[at];
  instruction in = source[at];
  for (id* operand : {&in.a, &in.b, &in.c}) *operand = copy_formula(source, *operand, from, renamed);
  return add(in);
}

id builder::count_of(std::size_t array) {
  const array_info& info = result_.arrays[array];
  if (info.is_private()) return constant(scalar::i64, static_cast<std::uint64_t>(info.private_count));
  return add({.code = op::argument, .type = scalar::i64, .immediate = result_.first_size_slot + array});
}

id builder::add(instruction in) {
  const key name{in.code, in.type, in.a, in.b, in.c, in.immediate};
  if (is_pure(in.code)) {
    if (const id simpler = simplify(in); simpler != none) return simpler;
    const auto [entry, fresh] = known_.emplace(name, result_.size());
    if (!fresh) return entry->second;
    known_in_order_.push_back(name);
  } else if (in.code == op::load) {
    const auto [entry, fresh] = loads_.emplace(name, result_.size());
    if (!fresh) return entry->second;
  } else if (in.code >= op::store) {
    // A load is not shared across control either: the later use would make a guarded load unconditional.
    loads_.clear();
    track_scope(in.code);
  }
  result_.code.push_back(in);
  return result_.size() - 1;
}

void builder::track_scope(op code) {
  if (code == op::if_begin || code == op::loop_begin) {
    scopes_.push_back(known_in_order_.size());
  } else if (code == op::else_begin || code == op::loop_next || code == op::if_end || code == op::loop_end) {
    for (; known_in_order_.size() > scopes_.back(); known_in_order_.pop_back()) known_.erase(known_in_order_.back());
    if (code == op::if_end || code == op::loop_end) scopes_.pop_back();
  }
}

bool builder::equals(id at, std::uint64_t bits) const {
  return result_.is_constant(at) && result_[at].immediate == bits;
}

id builder::simplify_logic(const instruction& in) {
  const std::uint64_t neutral = in.code == op::logical_and ? 1 : 0;
  if (equals(in.a, neutral) || equals(in.b, 1 - neutral)) return in.b;
  if (equals(in.b, neutral) || equals(in.a, 1 - neutral)) return in.a;
  return none;
}

id builder::simplify(const instruction& in) {
  if (in.a == none || in.code == op::lookup || in.code == op::column || in.code == op::expecting ||
      is_library_call(in.code))
    return none;
  const auto fixed = [&](id at) { return at == none || result_.is_constant(at); };
  const auto bits = [&](id at) { return at == none ? 0 : result_[at].immediate; };
  if (fixed(in.a) && fixed(in.b) && fixed(in.c)) {
    return constant(in.type, evaluate(in.code, in.type, type_of(in.a), bits(in.a), bits(in.b), bits(in.c)));
  }

  switch (in.code) {
    case op::cast: return type_of(in.a) == in.type ? in.a : none;
    case op::bit_cast: return is_float(in.type) == is_float(type_of(in.a)) ? cast(in.type, in.a) : none;
    case op::select:
      if (!fixed(in.a)) return none;
      return bits(in.a) != 0 ? in.b : in.c;
    case op::logical_and:
    case op::logical_or: return simplify_logic(in);
    case op::add:
    case op::multiply: {
      const std::uint64_t neutral = in.code == op::add ? 0 : 1;
      if (!is_integer(in.type)) return none;
      if (equals(in.a, neutral)) return in.b;
      return equals(in.b, neutral) ? in.a : none;
    }
    case op::subtract:
    case op::shift_left:
    case op::shift_right: return is_integer(in.type) && equals(in.b, 0) ? in.a : none;
    default: return none;
  }
}

}  // namespace yoke::ir
