#include "calc/functions.hpp"

namespace calc {
namespace {

value branch(call& c) {
  const boolean holds = c.number(0) != 0;
  if (c.count() == 1) return holds;
  return choose(holds, c.any(1), c.count() > 2 ? c.any(2) : value::constant(c.follows_excel() ? false_cell : 0));
}

value unless_error(call& c, bool only_if_not_available) {
  value first = c.any(0);
  const boolean fails = only_if_not_available ? first.tag == error::not_available : first.is_error();
  if (!only_if_not_available) first.may &= ~may_be::error;
  return choose(fails, c.any(1), first);
}

extremes truths(call& c) {
  const extremes found(c.folded());
  c.fail_if(found.count == 0, error::wrong_type);
  return found;
}

}  // namespace

std::span<const function> logic_functions() {
  static const std::vector<function> all{
      {"=", 2, 2, [](call& c) -> value { return c.order() == 0; }},
      {"<>", 2, 2, [](call& c) -> value { return c.order() != 0; }},
      {"<", 2, 2, [](call& c) -> value { return c.order() < 0; }},
      {"<=", 2, 2, [](call& c) -> value { return c.order() <= 0; }},
      {">", 2, 2, [](call& c) -> value { return c.order() > 0; }},
      {">=", 2, 2, [](call& c) -> value { return c.order() >= 0; }},
      // Only a criterion holds one, and takes it apart.
      {"&", 2, 2, nullptr},
      {"TRUE", 0, 0, [](call& /*c*/) { return value(boolean(true)); }},
      {"FALSE", 0, 0, [](call& /*c*/) { return value(boolean(false)); }},
      {"NA", 0, 0, [](call& /*c*/) { return value::constant(error::not_available); }},
      {"IF", 1, 3, branch},
      {"IFERROR", 2, 2, [](call& c) { return unless_error(c, false); }},
      {"IFNA", 2, 2, [](call& c) { return unless_error(c, true); }},
      {"NOT", 1, 1, [](call& c) -> value { return c.number(0) == 0; }},
      {"AND", 1, function::many, [](call& c) -> value { return truths(c).least != 0; }, reads::lists, &folds::truths},
      {"OR", 1, function::many, [](call& c) -> value { return truths(c).most != 0; }, reads::lists, &folds::truths},
      {"ISBLANK", 1, 1, [](call& c) -> value { return c.any(0).is_empty(); }},
      {"ISNUMBER", 1, 1, [](call& c) -> value { return c.any(0).is_number(); }},
      {"ISTEXT", 1, 1, [](call& c) -> value { return c.any(0).is_text(); }},
      {"ISERROR", 1, 1, [](call& c) -> value { return c.any(0).is_error(); }},
      {"ISNA", 1, 1, [](call& c) -> value { return c.any(0).tag == error::not_available; }},
  };
  return all;
}

}  // namespace calc
