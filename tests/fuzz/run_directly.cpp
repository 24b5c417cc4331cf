#include <cstring>
#include <map>
#include <stdexcept>

#include "fuzz/random_kernel.hpp"
#include "interpreter/interpreter.hpp"
#include "ir/evaluate.hpp"
#include "maths/library.hpp"

namespace yoke::fuzz {
namespace {

using kind = statement::kind;

/// A maths function means what its definition gives when that runs by itself.
std::uint64_t result_of_call(op code, scalar type, std::uint64_t a, std::uint64_t b) {
  static std::map<std::tuple<op, scalar, std::uint64_t, std::uint64_t>, std::array<std::uint64_t, 2>> known;
  const auto [entry, is_new] = known.try_emplace({code, type, a, b});
  std::array<std::uint64_t, 2>& results = entry->second;
  if (is_new) {
    const std::array values{a, b};
    const std::array arrays{detail::memory{results.data(), 2, sizeof results[0], type}};
    ir::interpret(maths::definition(code, type), {values, arrays}, {}, {}, ir::races::ignore);
  }
  return results[code == op::cos ? 1 : 0];
}

class runner {
 public:
  runner(const random_kernel& kernel, std::span<const detail::memory> arrays)
      : kernel_(kernel),
        arrays_(arrays),
        private_(arrays.size()),
        variables_(kernel.variables),
        types_(kernel.variables) {}

  void run_item(std::int64_t position) {
    for (unsigned d = ir::dimensions; d-- > 0; position /= kernel_.range.extent(d)) {
      item_[d] = kernel_.range.first[d] + position % kernel_.range.extent(d);
    }
    run(kernel_.body);
  }

  std::vector<touch> touches;

 private:
  /// How a statement ends: `assign` stands for going on to the next.
  static constexpr kind onwards = kind::assign;

  std::uint64_t value(const expression& e, scalar as) { return ir::evaluate(op::cast, as, e.result(), value(e)); }
  bool truth(const expression& e) { return value(e, scalar::boolean) != 0; }

  void* locate(std::size_t array, const expression& index, bool writes) {
    const std::uint64_t at = value(index, scalar::i64);
    if (at >= static_cast<std::uint64_t>(kernel_.arrays[array].count))
      throw std::logic_error("the generator went out of bounds");
    if (kernel_.arrays[array].is_private) return &private_[array][at];
    std::byte* place = static_cast<std::byte*>(arrays_[array].data) + at * arrays_[array].stride;
    touches.push_back({reinterpret_cast<std::intptr_t>(place), ir::size_of(arrays_[array].type), writes});
    return place;
  }

  std::uint64_t value(const expression& e) {
    const auto in = [&](std::size_t k) { return k < e.operands.size() ? value(e.operands[k], e.type) : 0; };
    if (ir::is_library_call(e.code)) return result_of_call(e.code, e.type, in(0), in(1));
    switch (e.code) {
      case op::constant: return e.number;
      case op::index: return static_cast<std::uint64_t>(item_[e.number]);
      case op::get: return variables_[e.number];
      case op::load: {
        std::uint64_t bits = 0;
        std::memcpy(&bits, locate(e.number, e.operands[0], false), ir::size_of(e.type));
        return ir::wrap(e.type, bits);
      }
      case op::select: return in(truth(e.operands[0]) ? 1 : 2);
      case op::logical_and: return truth(e.operands[0]) ? in(1) : 0;
      case op::logical_or: return truth(e.operands[0]) ? 1 : in(1);
      case op::bit_cast: return ir::wrap(e.type, value(e.operands[0]));
      default: return ir::evaluate(e.code, e.result(), e.type, in(0), in(1), in(2));
    }
  }

  kind run(const std::vector<statement>& body) {
    for (const statement& s : body) {
      if (const kind end = run(s); end != onwards) return end;
    }
    return onwards;
  }

  kind loop(const statement& s) {
    const auto bound = [&](std::size_t k) {
      return s.is == kind::for_loop ? static_cast<std::int64_t>(value(s.values[k])) : 0;
    };
    const std::int64_t last = bound(1);
    const std::int64_t step = bound(2);
    for (std::int64_t k = bound(0);
         s.is == kind::for_loop ? (step > 0 && k < last) || (step < 0 && k > last) : truth(s.values[0]); k += step) {
      if (s.is == kind::for_loop) variables_[s.number] = static_cast<std::uint64_t>(k);
      const kind end = run(s.bodies[0]);
      if (end == kind::finish) return end;
      if (end == kind::leave) break;
    }
    return onwards;
  }

  kind run(const statement& s) {
    switch (s.is) {
      case kind::declare: types_[s.number] = s.values[0].type; [[fallthrough]];
      case kind::assign: variables_[s.number] = value(s.values[0], types_[s.number]); break;
      case kind::store: {
        const scalar type = kernel_.arrays[s.number].type;
        const std::uint64_t bits = value(s.values[1], type);
        std::memcpy(locate(s.number, s.values[0], true), &bits, ir::size_of(type));
        break;
      }
      case kind::declare_array:
        private_[s.number].assign(static_cast<std::size_t>(kernel_.arrays[s.number].count), 0);
        break;
      case kind::branch:
        for (std::size_t k = 0; k < s.bodies.size(); ++k) {
          if (k == s.values.size() || truth(s.values[k])) return run(s.bodies[k]);
        }
        break;
      case kind::while_loop:
      case kind::for_loop: return loop(s);
      default: return s.is;
    }
    return onwards;
  }

  const random_kernel& kernel_;
  std::span<const detail::memory> arrays_;
  std::vector<std::vector<std::uint64_t>> private_;
  std::vector<std::uint64_t> variables_;
  std::vector<scalar> types_;
  ir::point item_{};
};

}  // namespace

std::vector<touch> run_directly(const random_kernel& kernel, std::span<const detail::memory> arrays, std::int64_t from,
                                std::int64_t to) {
  runner machine(kernel, arrays);
  for (std::int64_t position = from; position < to; ++position) machine.run_item(position);
  return std::move(machine.touches);
}

}  // namespace yoke::fuzz
