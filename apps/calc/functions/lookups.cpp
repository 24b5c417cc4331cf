// Their arguments come in the order that fitting.hpp describes.

#include "calc/functions/family.hpp"
#include "calc/search/lookup.hpp"

namespace calc {
namespace {

value counted_from_one(const i64& position) { return value::finite(yoke::cast<double>(position + 1)); }

i64 whole_argument(call& c, std::size_t k) { return yoke::cast<std::int64_t>(snapped(c.number(k))); }

/// With 0, any order will do. Above 0 the keys rise, and below it they fall.
i64 classic_position(call& c, const f64& order) {
  const lookup search(c, false);
  i64 found;
  yoke::if_(order == 0, [&] { found = search.scan(0, false, false); }).else_([&] { found = search.bisect(order < 0); });
  c.fail_if(!search.keys().is_line, c.follows_excel() ? error::not_available : error::parameter_list);
  return found;
}

value match(call& c) {
  const i64 found = classic_position(c, c.number(2, 1));
  c.fail_if(found < 0, error::not_available);
  return counted_from_one(found);
}

value look_up_in_table(call& c, bool by_columns) {
  const area results = c.within().area_of(c.argument(2));
  const i64 size = by_columns ? results.width : results.height;
  const i64 line = whole_argument(c, 3);
  if (!c.follows_excel()) c.fail_if(line < 1 || line > size, error::invalid_argument);
  const i64 found = classic_position(c, abs(c.number(4, 1)));
  c.fail_if(found < 0, error::not_available);
  if (c.follows_excel()) {
    c.fail_if(line < 1, error::wrong_type);
    c.fail_if(line > size, error::reference);
  }
  const i64 along = max(found, 0);
  const i64 aside = clamp(line, 1, size) - 1;
  return c.within().cell_in(c.argument(2), by_columns ? along : aside, by_columns ? aside : along);
}

value look_up_in_vector(call& c) {
  const i64 found = lookup(c, false).bisect(false);
  const cell_line results(c.within(), c.operands()[1]);
  c.fail_if(found < 0 || found >= results.length, error::not_available);
  return results.at(found);
}

/// Of XMATCH and XLOOKUP, whose modes start at that argument. An index serves their binary searches too.
i64 modern_position(call& c, const lookup& search, std::size_t modes) {
  const i64 mode = modes < c.count() ? whole_argument(c, modes) : i64(0);
  const i64 order = c.is_given(modes + 1) ? whole_argument(c, modes + 1) : i64(1);
  c.fail_if(mode < -1 || mode > 2 || order == 0 || order < -2 || order > 2 || !search.keys().is_line,
            error::wrong_type);
  return search.scan(select(mode == 2, 0, mode), mode != 2, order == -1);
}

value modern_match(call& c) {
  const i64 found = modern_position(c, lookup(c, true), 2);
  c.fail_if(found < 0, error::not_available);
  return counted_from_one(found);
}

value modern_lookup(call& c) {
  const lookup search(c, true);
  const i64 found = modern_position(c, search, 4);
  const cell_line results(c.within(), c.operands()[1]);
  const area& keys = search.keys().shape;
  c.fail_if(!results.is_line || results.shape.height != keys.height || results.shape.width != keys.width,
            error::wrong_type);
  const value otherwise = c.is_given(3) ? c.any(3) : value::constant(error::not_available);
  return choose(found >= 0, results.at(found), otherwise);
}

value indexed_cell(call& c) { return c.within().one_cell_of(c.argument(0).target, c.within().part_picked_by(c)); }

value chosen_argument(call& c) {
  const i64 wanted = whole_argument(c, 0);
  value found = value::constant(c.follows_excel() ? error::wrong_type : error::invalid_argument);
  for (std::size_t k = 1; k < c.count(); ++k) found = choose(wanted == static_cast<std::int64_t>(k), c.any(k), found);
  return found;
}

value position_of(call& c, bool is_row) {
  if (c.argument(0).is_window()) c.pass_on(c.within().area_of(c.argument(0)).fault);
  const auto [row, column] = c.within().position_in(c.argument(0));
  return counted_from_one(is_row ? row : column);
}

value extent_of(call& c, i64 area::* side) { return counted_from_one(c.within().area_of(c.argument(0)).*side - 1); }

}  // namespace

std::span<const function> lookup_functions() {
  using enum reads;
  static const std::vector<function> all{
      function{"MATCH", 2, 3, match, searches}.with_ranges(1, 1),
      function{"XMATCH", 2, 4, modern_match, searches}.with_ranges(1, 1),
      function{"VLOOKUP", 3, 4, [](call& c) { return look_up_in_table(c, true); }, searches}.with_ranges(1, 2),
      function{"HLOOKUP", 3, 4, [](call& c) { return look_up_in_table(c, false); }, searches}.with_ranges(1, 2),
      function{"LOOKUP", 2, 3, look_up_in_vector, searches}.with_ranges(1, 2),
      function{"XLOOKUP", 3, 6, modern_lookup, searches}.with_ranges(1, 2),
      function{"INDEX", 2, 4, indexed_cell, places}.with_ranges(0, 0),
      {"ROWS", 1, 1, [](call& c) { return extent_of(c, &area::height); }, places},
      {"COLUMNS", 1, 1, [](call& c) { return extent_of(c, &area::width); }, places},
      {"ROW", 0, 1, [](call& c) { return position_of(c, true); }},
      {"COLUMN", 0, 1, [](call& c) { return position_of(c, false); }},
      {"CHOOSE", 2, function::many, chosen_argument},
      // Marks what is worked out cell by cell, where a list would take one value.
      {"{}", 1, 1, [](call& c) { return c.any(0); }},
  };
  return all;
}

}  // namespace calc
