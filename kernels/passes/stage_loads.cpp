#include <algorithm>

#include "ir/builder.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// A loop whose counter goes up by one between two constants, with no jump.
struct walk {
  id counter;
  id first;
  std::int64_t passes;
};

std::optional<walk> walk_of(const function& kernel, const outline& shape, id loop) {
  const instruction& test = kernel[kernel[shape.test(loop)].a];
  if (shape.breaks(loop) || shape.continues(loop) || shape.finishes(loop) || test.code != op::less ||
      kernel[test.a].code != op::get || test.a < loop)
    return std::nullopt;
  const id counter = kernel[test.a].a;
  const std::vector<induction> counters = inductions_of(kernel, shape, loop);
  const bool by_one = std::any_of(counters.begin(), counters.end(), [&](const induction& c) {
    return c.variable == counter && !c.subtracts && kernel.is_constant(c.amount) && kernel[c.amount].immediate == 1;
  });
  if (!by_one || shape.parent(counter) != shape.parent(loop)) return std::nullopt;
  // It must hold its start when the loop begins, and its value of this pass until the pass ends.
  const bool disturbed = std::any_of(&kernel[counter], &kernel[shape.middle(loop)],
                                     [&](const instruction& in) { return in.code == op::set && in.a == counter; });
  const id first = kernel[counter].a;
  if (disturbed || !kernel.is_constant(first) || !kernel.is_constant(test.b)) return std::nullopt;
  const auto number = [&](id at) { return number_of(kernel[at].type, kernel[at].immediate); };
  const wide passes = std::min<wide>(number(test.b) - number(first), most_staged_bytes + 1);
  return passes > 0 ? std::optional(walk{counter, first, static_cast<std::int64_t>(passes)}) : std::nullopt;
}

/// Whether a result is a short formula of the inner loop's counter and of values from before the outer loop.
bool repeats(const function& kernel, id at, id outer, id inner, id counter, int depth) {
  if (at == none || at < outer) return true;
  const instruction& in = kernel[at];
  if (in.code == op::get) return in.a == counter && at > inner;
  const auto operands = in.operands();
  return is_pure(in.code) && depth > 0 && std::all_of(operands.begin(), operands.end(), [&](id operand) {
           return repeats(kernel, operand, outer, inner, counter, depth - 1);
         });
}

class stager {
 public:
  stager(const function& kernel, id load)
      : kernel_(kernel),
        shape_(kernel),
        load_(load),
        inner_(shape_.parent(load)),
        outer_(shape_.loop_of(inner_)),
        walk_(*walk_of(kernel, shape_, inner_)),
        copy_(static_cast<std::uint32_t>(kernel.arrays.size())),
        out_(kernel),
        renamed_(kernel.size(), none) {}

  /// Also translates `others` to the new function's ids.
  function run(std::span<id> others) {
    const scalar type = kernel_[load_].type;
    out_.result().arrays.push_back({type, size_of(type), copy_, walk_.passes});
    id empty = none;
    for (id at = 0; at < kernel_.size(); ++at) {
      if (at == outer_) {
        out_.add({.code = op::clear, .type = type, .immediate = copy_});
        empty = out_.variable(out_.constant(scalar::boolean, 1));
      }
      // Not before the outer loop, which may never come here.
      if (at == inner_) fill_if(empty);
      renamed_[at] =
          at == load_
              ? out_.add(
                    {.code = op::load, .type = type, .a = place(out_.get(renamed_[walk_.counter])), .immediate = copy_})
              : out_.copy(kernel_[at], renamed_);
    }
    for (id& other : others) other = renamed_[other];
    return out_.finish();
  }

 private:
  void mark(op code, id condition = none) { out_.add({.code = code, .a = condition}); }
  id place(id count) { return out_.cast(scalar::i64, out_.apply(op::subtract, count, renamed_[walk_.first])); }

  void fill_if(id empty) {
    const scalar type = kernel_[walk_.counter].type;
    mark(op::if_begin, out_.get(empty));
    const id counter = out_.add({op::variable, type, renamed_[walk_.first]});
    mark(op::loop_begin);
    const id count = out_.get(counter);
    mark(op::loop_test,
         out_.apply(op::less, place(count), out_.constant(scalar::i64, static_cast<std::uint64_t>(walk_.passes))));
    std::vector<id> renamed = renamed_;
    for (id at = inner_; at < load_; ++at) {
      if (kernel_[at].code == op::get) renamed[at] = count;
    }
    instruction original = kernel_[load_];
    original.a = out_.copy_formula(kernel_, original.a, outer_, renamed);
    const id value = out_.add(original);
    out_.add({.code = op::store, .type = original.type, .a = place(count), .b = value, .immediate = copy_});
    mark(op::loop_next);
    out_.add({op::set, type, counter, out_.apply(op::add, out_.get(counter), out_.constant(type, 1))});
    mark(op::loop_end);
    out_.add({op::set, scalar::boolean, empty, out_.constant(scalar::boolean, 0)});
    mark(op::else_begin);
    mark(op::if_end);
  }

  const function& kernel_;
  const outline shape_;
  const id load_;
  const id inner_;
  const id outer_;
  const walk walk_;
  const std::uint32_t copy_;
  builder out_;
  std::vector<id> renamed_;
};

}  // namespace

std::vector<id> stageable_loads(const function& kernel, const std::vector<bool>& wanted) {
  constexpr int deepest_staged_index = 8;
  constexpr std::size_t most_loads = 8;
  const outline shape(kernel);
  const std::vector<bool> written = written_arrays(kernel);
  std::vector<id> found;
  std::int64_t bytes = private_bytes(kernel);
  for (id at = 0; at < kernel.size() && found.size() < most_loads; ++at) {
    const instruction& in = kernel[at];
    const id inner = shape.loop_of(at);
    if (!wanted[at] || in.code != op::load || in.b != none || written[in.immediate] ||
        kernel.array_of(at).is_private() || inner == none || shape.parent(at) != inner || at < shape.test(inner) ||
        at > shape.middle(inner) || shape.loop_of(inner) == none)
      continue;
    // Staging would move the load ahead of its guard.
    if (std::any_of(&kernel[inner], &in, [](const instruction& before) { return before.code == op::require; }))
      continue;
    const std::optional<walk> along = walk_of(kernel, shape, inner);
    if (!along || bytes + along->passes * size_of(in.type) > most_staged_bytes ||
        !repeats(kernel, in.a, shape.loop_of(inner), inner, along->counter, deepest_staged_index))
      continue;
    bytes += along->passes * size_of(in.type);
    found.push_back(at);
  }
  return found;
}

function stage_loads(function kernel, std::vector<id> loads) {
  while (!loads.empty()) {
    const id load = loads.back();
    loads.pop_back();
    kernel = stager(kernel, load).run(loads);
  }
  return remove_dead_code(kernel);
}

}  // namespace yoke::ir
