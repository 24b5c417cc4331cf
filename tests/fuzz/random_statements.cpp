#include <algorithm>

#include "fuzz/random_expressions.hpp"

namespace yoke::fuzz {
namespace {

using kind = statement::kind;
using block = std::vector<statement>;

class generator {
 public:
  generator(random_kernel& kernel, std::uint64_t seed, bool with_doubles, bool with_floats)
      : kernel_(kernel), r_(kernel, seed, with_doubles, with_floats) {}

  /// Nothing of a kernel is left after the passes unless it stores to an output.
  block body(int depth) {
    block result = statements(depth, false, false);
    const auto is_seen = [&](const statement& s) {
      return s.is == kind::store && !kernel_.arrays[s.number].is_private;
    };
    if (std::ranges::none_of(result, is_seen)) result.push_back(store(r_.value(3)));
    return result;
  }

  /// One store, which may be under a condition.
  block short_body() {
    if (!r_.one_in(3)) return {store(r_.value(2))};
    statement result{kind::branch, 0, {r_.condition(1)}};
    result.bodies.push_back({store(r_.one_in(3) ? r_.risky_load(result.values.front()) : r_.value(1))});
    return {result};
  }

 private:
  /// A block ends by storing some of its variables, so that what it computed is seen.
  block statements(int depth, bool in_loop, bool may_jump) {
    const auto variables = r_.variables;
    const auto writable = r_.writable;
    block result;
    for (std::int64_t left = 1 + r_.below(may_jump ? 3 : 7); left > 0; --left) add_statement(result, depth, in_loop);
    for (std::size_t k = variables.size(); k < r_.variables.size(); ++k) {
      if (!r_.one_in(3)) result.push_back(accumulate(r_.variables[k]));
    }
    if (may_jump && r_.one_in(3))
      result.push_back({in_loop && !r_.one_in(5) ? r_.any_of<kind>({kind::leave, kind::skip}) : kind::finish});
    r_.variables = variables;
    r_.writable = writable;
    return result;
  }

  statement store(expression value) {
    const std::size_t array = r_.any_of(r_.writable);
    return {kind::store, array, {r_.own_index(array, 1), std::move(value)}};
  }

  statement accumulate(const expression& value) {
    statement result = store(value);
    const scalar type = kernel_.arrays[result.number].type;
    result.values[1] = make(op::add, ir::size_of(type) < 4 ? scalar::i32 : type,
                            {{op::load, type, result.number, {result.values[0]}}, value});
    return result;
  }

  expression declare(block& into, scalar type, expression start) {
    into.push_back({kind::declare, kernel_.variables, {make(op::cast, type, {std::move(start)})}});
    return {op::get, type, kernel_.variables++};
  }

  statement assignment() {
    const expression target = r_.any_of(r_.variables);
    const scalar type = ir::size_of(target.type) < 4 ? scalar::i32 : target.type;
    if (r_.one_in(3)) return {kind::assign, target.number, {r_.value(3)}};
    return {kind::assign, target.number, {make(op::add, type, {target, r_.one_in(2) ? number(1) : r_.value(2)})}};
  }

  statement branch(int depth, bool in_loop) {
    statement result{kind::branch};
    for (std::int64_t left = r_.one_in(4) ? 2 + r_.below(2) : 1; left > 0; --left) {
      result.values.push_back(r_.condition(2));
      result.bodies.push_back(statements(depth - 1, in_loop, true));
    }
    if (r_.one_in(3))
      result.bodies.front().insert(result.bodies.front().begin(), store(r_.risky_load(result.values.front())));
    if (r_.one_in(2)) result.bodies.push_back(statements(depth - 1, in_loop, true));
    return result;
  }

  block loop_body(const expression& counter, int depth) {
    r_.counters.push_back(counter);
    block body = statements(depth - 1, true, false);
    r_.counters.pop_back();
    return body;
  }

  statement for_loop(int depth) {
    const auto type = r_.any_of<scalar>({scalar::i32, scalar::i64});
    const auto step = r_.any_of<std::int64_t>({1, 1, 1, 2, -1, -3, 0});
    const expression first = r_.one_in(2) ? number(r_.below(3), type) : make(op::cast, type, {r_.bounded(200, 1)});
    const expression length = r_.one_in(2) ? number(r_.below(6)) : r_.bounded(6, 1);
    expression last = make(step < 0 ? op::subtract : op::add, type, {first, length});
    if (step > 0 && r_.one_in(4)) last = make(op::min, type, {last, number(r_.below(200))});
    const expression counter{op::get, type, kernel_.variables++};
    return {kind::for_loop, counter.number, {first, last, number(step, type)}, {loop_body(counter, depth)}};
  }

  /// The loop counts its passes first thing, so that it ends whatever the body skips.
  statement while_loop(block& into, int depth) {
    const expression passes =
        declare(into, r_.any_of<scalar>({scalar::i32, scalar::u32, scalar::u8, scalar::i64}), number(0));
    expression more = make(op::less, scalar::i64, {passes, r_.one_in(2) ? number(r_.below(5)) : r_.bounded(5, 1)});
    if (r_.one_in(2)) more = make(op::logical_and, scalar::boolean, {more, r_.condition(1)});
    block body = loop_body(passes, depth);
    const scalar sum = ir::size_of(passes.type) < 4 ? scalar::i32 : passes.type;
    body.insert(body.begin(), {kind::assign, passes.number, {make(op::add, sum, {passes, number(1)})}});
    return {kind::while_loop, 0, {more}, {body}};
  }

  void add_statement(block& into, int depth, bool in_loop) {
    const std::int64_t choice = r_.below(depth > 0 ? 14 : 8);
    if (choice < 2 || r_.variables.empty()) {
      expression start = r_.value(r_.one_in(2) ? 0 : 3);
      const scalar type = r_.one_in(2) ? start.result() : r_.any_type();
      r_.variables.push_back(declare(into, type, std::move(start)));
    } else if (choice < 5) {
      into.push_back(assignment());
    } else if (choice < 8) {
      into.push_back(store(r_.value(3)));
    } else if (choice < 11) {
      into.push_back(branch(depth, in_loop));
    } else if (choice < 13) {
      into.push_back(r_.one_in(3) ? while_loop(into, depth) : for_loop(depth));
    } else {
      r_.writable.push_back(kernel_.arrays.size());
      into.push_back({kind::declare_array, kernel_.arrays.size()});
      kernel_.arrays.push_back({r_.any_type(), 1 + r_.below(5), 1, true});
    }
  }

  random_kernel& kernel_;
  random_expressions r_;
};

}  // namespace

random_kernel generate(std::uint64_t seed, bool with_doubles, bool with_floats, flaw allowed) {
  random_kernel kernel;
  kernel.allowed = allowed;
  generator random(kernel, seed, with_doubles, with_floats);
  const bool is_short = seed >= first_short_seed && seed < first_narrow_seed;
  kernel.body = is_short ? random.short_body() : random.body(static_cast<int>(1 + seed % 3));
  return kernel;
}

}  // namespace yoke::fuzz
