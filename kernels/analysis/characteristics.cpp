#include "analysis/characteristics.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "ir/foreign.hpp"
#include "ir/tiled_items.hpp"

namespace yoke::ir {
namespace {

constexpr double guessed_passes = 16;
constexpr double guessed_operations = 32;  // Of a work-item in OpenCL C.
constexpr double operations_per_library_call = 24;

/// The passes of a loop that counts from one constant to another.
std::optional<double> fixed_passes(const function& kernel, const outline& shape, id loop) {
  // A further condition, as for a guard, seldom ends it sooner.
  const instruction& whole = kernel[kernel[shape.test(loop)].a];
  const bool is_guarded = whole.code == op::logical_and && kernel[whole.b].code == op::get;
  const instruction& test = is_guarded ? kernel[whole.a] : whole;
  if (test.code != op::less) return std::nullopt;
  const auto number = [&](id at) { return static_cast<double>(number_of(kernel[at].type, kernel[at].immediate)); };
  for (const induction& counter : inductions_of(kernel, shape, loop)) {
    const id start = kernel[counter.variable].a;
    const bool rises = kernel[test.a].code == op::get && kernel[test.a].a == counter.variable;
    const bool falls = kernel[test.b].code == op::get && kernel[test.b].a == counter.variable;
    const id bound = rises ? test.b : test.a;
    if (rises == falls || !kernel.is_constant(start) || !kernel.is_constant(bound) ||
        !kernel.is_constant(counter.amount))
      continue;
    const double step = counter.subtracts ? -number(counter.amount) : number(counter.amount);
    if (rises ? step > 0 : step < 0) return std::max(0.0, std::ceil((number(bound) - number(start)) / step));
  }
  return std::nullopt;
}

/// What a user's OpenCL C computes is the user's affair. Yoke's own computes with the types of its arrays.
characteristics guess_about(const foreign_kernel& kernel) {
  const auto items = static_cast<double>(kernel.group_items());
  const auto mentions = [&](const char* word) { return kernel.source.find(word) != std::string::npos; };
  const bool may_loop = std::ranges::any_of(std::array{"for", "while", "goto", "include"}, mentions);
  return {.operations_per_item = guessed_operations * items, .bytes_per_item = 8 * items, .has_open_loop = may_loop};
}

}  // namespace

frequencies estimate_frequencies(const function& kernel, const outline& shape) {
  frequencies result{std::vector<double>(kernel.size(), 1.0)};
  for (id at = 0; at < kernel.size(); ++at) {
    if (const id loop = shape.loop_of(at); loop != none) result.of[at] = result.of[loop];
    if (kernel[at].is_rare()) {
      std::fill(result.of.begin() + at, result.of.begin() + shape.end(at), 0.0);
      at = shape.end(at);
    }
    if (kernel[at].code != op::loop_begin) continue;
    const std::optional<double> passes = fixed_passes(kernel, shape, at);
    result.guessed |= !passes;
    result.of[at] *= passes.value_or(guessed_passes);
  }
  return result;
}

characteristics characterise(const function& kernel) {
  if (kernel.foreign) return guess_about(*kernel.foreign);
  const frequencies runs = estimate_frequencies(kernel, outline(kernel));
  characteristics result{.has_open_loop = runs.guessed};
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    const double times = runs.of[at];
    result.uses_double |= in.type == scalar::f64;
    result.uses_atomics |= is_atomic(in.code) && !kernel.array_of(at).holds_faults;
    result.uses_floating_point |= is_float(in.type);
    if (is_access(in.code) && !kernel.array_of(at).is_private()) result.bytes_per_item += times * size_of(in.type);
    if (is_pure(in.code) && in.a != none) {
      result.operations_per_item += times * (is_library_call(in.code) ? operations_per_library_call : 1);
    }
  }
  if (kernel.tiles) {
    // The loops of its walk say little, and the items in a tile are known.
    const characteristics of_item = characterise(kernel.tiles->kernel);
    const auto items = static_cast<double>(kernel.tiles->tiles.tile_size);
    result.operations_per_item = items * of_item.operations_per_item;
    result.bytes_per_item = items * of_item.bytes_per_item;
    result.has_open_loop = of_item.has_open_loop;
  }
  return result;
}

}  // namespace yoke::ir
