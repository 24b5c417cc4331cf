#include "calc/functions/family.hpp"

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

/// From the last to the first, so that the first that holds wins. An error in a condition counts only if it is reached.
value first_that_holds(call& c) {
  value found = value::constant(error::not_available);
  for (std::size_t pair = c.count() / 2; pair-- > 0;) {
    const value condition = c.within().texts().as_number(c.any(2 * pair));
    found = choose(condition.is_error(), condition, choose(condition.number != 0, c.any(2 * pair + 1), found));
  }
  return found;
}

/// Texts match in any letter case. In Calc they also match the numbers that they spell, and an empty cell is no 0.
boolean is_case_of(call& c, const value& sought, const value& given) {
  text_tables& texts = c.within().texts();
  const boolean are_texts = (sought.is_text() || sought.is_empty()) && (given.is_text() || given.is_empty());
  const bool may_be_texts = (sought.may & ~may_be::error) != 0 && (given.may & ~may_be::error) != 0;
  const i64 rank = may_be_texts ? texts.rank(sought, false) : i64(0);
  const boolean of_texts = rank == (may_be_texts ? texts.rank(given, false) : i64(0));
  const auto plain = [&](const value& x) {
    return c.follows_excel() ? choose(x.is_empty(), value::finite(0.0), x) : texts.as_number(x);
  };
  const value a = plain(sought);
  const value b = plain(given);
  const boolean of_others = a.tag == b.tag && !b.is_error() && nearly_equal(a.number, b.number);
  return select(are_texts, of_texts, of_others && (!sought.is_empty() || boolean(c.follows_excel())));
}

value first_that_matches(call& c) {
  const value sought = c.checked(0);
  value found = c.count() % 2 == 0 ? c.any(c.count() - 1) : value::constant(error::not_available);
  for (std::size_t pair = (c.count() - 1) / 2; pair-- > 0;) {
    const value given = c.any(2 * pair + 1);
    const boolean matches = is_case_of(c, sought, given);
    found = choose(matches, c.any(2 * pair + 2), found);
    if (c.follows_excel()) found = choose(given.is_error(), given, found);
  }
  return found;
}

value is_error_but_not_available(call& c) {
  const value given = c.any(0);
  return given.is_error() && given.tag != error::not_available;
}

/// From 1 for #NULL! to 7 for #N/A. Calc's own errors have none.
value error_number(call& c) {
  i64 tag = c.any(0).tag;
  for (const cell own : {error::invalid_argument, error::parameter_list})
    tag = select(tag == own, c.follows_excel() ? in_xlsx(own) : 0, tag);
  c.fail_if(tag < first_error, error::not_available);
  return value::finite(yoke::cast<double>(tag - first_error + 1));
}

value threshold_test(call& c, bool is_only_at_equal) {
  const f64 x = c.number(0);
  const f64 threshold = c.number(1, 0);
  return value::finite(select(is_only_at_equal ? x == threshold : x >= threshold, 1.0, 0.0));
}

value has_odd_truths(call& c) {
  const total found(c.folded());
  c.fail_if(found.count == 0, error::wrong_type);
  return fmod(found.sum, 2.0) == 1;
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
      {"IFS", 2, function::many, first_that_holds},
      {"SWITCH", 3, function::many, first_that_matches},
      {"NOT", 1, 1, [](call& c) -> value { return c.number(0) == 0; }},
      {"AND", 1, function::many, [](call& c) -> value { return truths(c).least != 0; }, reads::lists, &folds::truths},
      {"OR", 1, function::many, [](call& c) -> value { return truths(c).most != 0; }, reads::lists, &folds::truths},
      {"XOR", 1, function::many, has_odd_truths, reads::lists, &folds::truth_count},
      {"ISBLANK", 1, 1, [](call& c) -> value { return c.any(0).is_empty(); }},
      {"ISNUMBER", 1, 1, [](call& c) -> value { return c.any(0).is_number(); }},
      {"ISTEXT", 1, 1, [](call& c) -> value { return c.any(0).is_text(); }},
      {"ISNONTEXT", 1, 1, [](call& c) -> value { return !c.any(0).is_text(); }},
      {"ISERR", 1, 1, is_error_but_not_available},
      {"ISERROR", 1, 1, [](call& c) -> value { return c.any(0).is_error(); }},
      {"ISNA", 1, 1, [](call& c) -> value { return c.any(0).tag == error::not_available; }},
      {"ERROR.TYPE", 1, 1, error_number},
      {"N", 1, 1, [](call& c) { return value::finite(c.checked(0).without_truths().number); }},
      {"DELTA", 1, 2, [](call& c) { return threshold_test(c, true); }},
      {"GESTEP", 1, 2, [](call& c) { return threshold_test(c, false); }},
  };
  return all;
}

}  // namespace calc
