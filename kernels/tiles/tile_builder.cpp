#include "tiles/tile_builder.hpp"

#include <bit>

#include "ir/outline.hpp"

namespace yoke::ir {

instruction translated(instruction in, const std::vector<id>& renamed) {
  if (is_access(in.code)) in.c = none;
  for (id* operand : {&in.a, &in.b, &in.c}) {
    if (*operand != none) *operand = renamed[*operand];
  }
  return in;
}

tile_builder::tile_builder(const function& kernel, const tiling& how)
    : builder(kernel), how_(how), offset_type_(how.is_for_cpu ? scalar::i64 : scalar::i32) {
  result().members = {1, 1, how.all_workers()};
}

id tile_builder::quotient(id a, std::int64_t by) {
  return apply(op::shift_right, a, like(a, std::countr_zero(static_cast<std::uint64_t>(by))));
}

id tile_builder::worker() {
  const auto workers = static_cast<std::uint64_t>(how_.all_workers());
  return workers == 1 ? offset(0)
                      : cast(offset_type_, add({.code = op::worker, .type = scalar::i64, .immediate = workers}));
}

id tile_builder::of_box(tile_value::kind what, unsigned dimension) {
  if (dimension < dimensions - result().rank) return offset(what == tile_value::kind::group ? 0 : 1);
  return add({.code = op::argument, .type = offset_type_, .immediate = tile_value{what, dimension}.slot()});
}

id tile_builder::tile_start(unsigned dimension) {
  return times(of_box(tile_value::kind::group, dimension), how_.extent(dimension));
}

id tile_builder::index_at(unsigned dimension, id at) {
  if (dimension < dimensions - result().rank) return constant(scalar::i64, 0);
  const scalar type = result().compact ? offset_type_ : scalar::i64;
  const id first =
      add({.code = op::argument, .type = type, .immediate = tile_value{tile_value::kind::first, dimension}.slot()});
  return cast(scalar::i64, apply(op::add, first, cast(type, at)));
}

std::uint64_t tile_builder::add_local_array(scalar type, std::int64_t count) {
  std::vector<array_info>& arrays = result().arrays;
  arrays.push_back({.type = type,
                    .stride = size_of(type),
                    .alias = static_cast<std::uint32_t>(arrays.size()),
                    .private_count = count,
                    .of_team = true});
  return arrays.size() - 1;
}

id tile_builder::load(std::uint64_t array, id index) {
  return add({op::load, result().arrays[array].type, cast(scalar::i64, index), none, none, array});
}

std::vector<id> tile_builder::places_in_run(scalar type) {
  std::vector<id> places(run_length(type));
  for (std::size_t k = 0; k < places.size(); ++k) places[k] = constant(scalar::u32, k);
  return places;
}

std::vector<id> tile_builder::load_run(std::uint64_t array, id index) {
  const scalar type = result().arrays[array].type;
  const id first = cast(scalar::i64, index);
  std::vector<id> run = places_in_run(type);
  for (id& each : run) each = add({op::load, type, first, none, each, array});
  return run;
}

void tile_builder::store(std::uint64_t array, id index, id value) {
  add({op::store, type_of(value), cast(scalar::i64, index), value, none, array});
}

void tile_builder::barrier() {
  if (how_.all_workers() > 1) add({op::barrier});
}

void tile_builder::repeat(support::function_ref<id()> test, support::function_ref<void()> body,
                          support::function_ref<void()> next) {
  add({op::loop_begin});
  add({.code = op::loop_test, .a = test()});
  body();
  add({op::loop_next});
  next();
  add({op::loop_end});
}

void tile_builder::count(id first, id last, std::int64_t step, support::function_ref<void(id)> body) {
  const id counter = variable(first);
  repeat([&] { return apply(op::less, get(counter), last); }, [&] { body(get(counter)); },
         [&] { set(counter, plus(get(counter), step)); });
}

// An item that finishes inside loops leaves them one by one, and then the next item has its turn.
void tile_builder::copy_item(const function& kernel, const point_ids& offsets,
                             support::function_ref<id(const instruction&)> copy_access) {
  const outline shape(kernel);
  std::vector<id> renamed(kernel.size(), none);
  const id has_finished = variable(constant(scalar::boolean, 0));
  const auto leave = [&](id from) { add({shape.loop_of(from) == none ? op::continue_loop : op::break_loop}); };
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction in = translated(kernel[at], renamed);
    if (in.code == op::index) {
      renamed[at] = index_at(static_cast<unsigned>(in.immediate), offsets[in.immediate]);
    } else if (in.code == op::finish) {
      set(has_finished, constant(scalar::boolean, 1));
      leave(at);
    } else {
      renamed[at] = is_access(in.code) ? copy_access(in) : add(in);
    }
    if (in.code == op::loop_end && shape.finishes(shape.parent(at)))
      if_holds(get(has_finished), [&] { leave(shape.parent(at)); });
  }
}

void tile_builder::run_each_item(const function& kernel, const point_ids& start, id rows, id columns,
                                 support::function_ref<id(const instruction&)> copy_access) {
  const auto run_item = [&](id row, id column) {
    copy_item(kernel, {start[0], apply(op::add, start[1], row), apply(op::add, start[2], column)}, copy_access);
  };
  const std::int64_t workers = how_.all_workers();
  // Compilers unroll a loop that counts in ones, and then have several items' loads in flight.
  const auto run_row = [&](id row) {
    const id turns = quotient(plus(apply(op::subtract, columns, worker()), workers - 1), workers);
    count(offset(0), turns, 1, [&](id turn) { run_item(row, apply(op::add, times(turn, workers), worker())); });
  };
  if (kernel.rank == 1 || rows == offset(1)) return run_row(offset(0));
  if (workers == 1) return count(offset(0), rows, 1, run_row);

  // The workers stay side by side across the ends of rows, so that short rows leave none idle.
  const id row = variable(apply(op::divide, worker(), columns));
  const id column = variable(apply(op::remainder, worker(), columns));
  const id row_step = apply(op::divide, offset(workers), columns);
  const id column_step = apply(op::remainder, offset(workers), columns);
  const auto step = [&] {
    const id further = apply(op::add, get(column), column_step);
    const id wraps = apply(op::less_equal, columns, further);
    set(column, select(wraps, apply(op::subtract, further, columns), further));
    set(row, apply(op::add, apply(op::add, get(row), row_step), cast(offset_type_, wraps)));
  };
  const auto run_next = [&] {
    const id own_row = get(row);
    run_item(own_row, get(column));
  };
  repeat([&] { return apply(op::less, get(row), rows); }, run_next, step);
}

}  // namespace yoke::ir
