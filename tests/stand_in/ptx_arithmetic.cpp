// What the instructions that compute mean. A formula gets its operands as registers hold them, and cuts them to size.

#include <algorithm>
#include <bit>
#include <cmath>

#include "stand_in/ptx.hpp"

namespace stand_in::ptx {
namespace {

__extension__ using wide = __int128;
__extension__ using unsigned_wide = unsigned __int128;

/// Where the manual leaves a result open.
constexpr bits unspecified = 0xbad0bad0bad0bad0;

wide number(type of, bits value) {
  return of.letter == 's' ? wide{static_cast<std::int64_t>(of.fit(value))} : wide{of.fit(value)};
}

template <class T>
T real(bits value) {
  return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, bits>>(value));
}
double real(type of, bits value) { return of.width == 32 ? real<float>(value) : real<double>(value); }

/// A card does not keep a float's NaN.
bits bits_of(float x) { return std::isnan(x) ? 0x7fffffff : std::bit_cast<std::uint32_t>(x); }
bits bits_of(double x) { return std::bit_cast<bits>(x); }

struct meaning {
  std::size_t inputs;
  formula result;
};

template <class T>
std::optional<meaning> on_floats(const std::string& name) {
  const auto of = [](std::size_t inputs, auto f) {
    return meaning{inputs, [f](bits a, bits b, bits c, bits) {
                     return bits_of(static_cast<T>(f(real<T>(a), real<T>(b), real<T>(c))));
                   }};
  };
  if (name == "add.rn") return of(2, [](T a, T b, T) { return a + b; });
  if (name == "sub.rn") return of(2, [](T a, T b, T) { return a - b; });
  if (name == "mul.rn") return of(2, [](T a, T b, T) { return a * b; });
  if (name == "div.rn") return of(2, [](T a, T b, T) { return a / b; });
  if (name == "fma.rn") return of(3, [](T a, T b, T c) { return std::fma(a, b, c); });
  if (name == "rcp.rn") return of(1, [](T a, T, T) { return 1 / a; });
  if (name == "sqrt.rn") return of(1, [](T a, T, T) { return std::sqrt(a); });
  if (name == "neg") return of(1, [](T a, T, T) { return std::isnan(a) ? a : -a; });
  if (name == "abs") return of(1, [](T a, T, T) { return std::isnan(a) ? a : std::abs(a); });
  if (name == "copysign") return of(2, [](T sign, T size, T) { return std::copysign(size, sign); });
  // A NaN gives way to the other operand, and -0 is less than +0.
  if (name == "min")
    return of(2, [](T a, T b, T) { return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b; });
  if (name == "max")
    return of(2, [](T a, T b, T) { return std::isnan(b) || a > b || (a == b && std::signbit(b)) ? a : b; });
  return std::nullopt;
}

std::optional<meaning> on_numbers(const std::string& name, type t) {
  const auto of = [t](std::size_t inputs, auto f) {
    return meaning{inputs, [t, f](bits a, bits b, bits c, bits) {
                     return t.fit(static_cast<bits>(f(number(t, a), number(t, b), number(t, c))));
                   }};
  };
  const auto product = [](wide a, wide b) { return static_cast<unsigned_wide>(a) * static_cast<unsigned_wide>(b); };
  if (name == "add") return of(2, [](wide a, wide b, wide) { return a + b; });
  if (name == "sub") return of(2, [](wide a, wide b, wide) { return a - b; });
  if (name == "mul.lo") return of(2, [=](wide a, wide b, wide) { return product(a, b); });
  if (name == "mul.hi") return of(2, [=](wide a, wide b, wide) { return product(a, b) >> t.width; });
  if (name == "mad.lo")
    return of(3, [=](wide a, wide b, wide c) { return product(a, b) + static_cast<unsigned_wide>(c); });
  if (name == "div") return of(2, [](wide a, wide b, wide) { return b == 0 ? unspecified : a / b; });
  if (name == "rem") return of(2, [](wide a, wide b, wide) { return b == 0 ? unspecified : a % b; });
  if (name == "min") return of(2, [](wide a, wide b, wide) { return std::min(a, b); });
  if (name == "max") return of(2, [](wide a, wide b, wide) { return std::max(a, b); });
  if (name == "neg" && t.letter == 's') return of(1, [](wide a, wide, wide) { return -a; });
  if (name == "abs" && t.letter == 's') return of(1, [](wide a, wide, wide) { return a < 0 ? -a : a; });
  if (name == "mul.wide" && t.width < 64)
    return meaning{2, [t](bits a, bits b, bits, bits) { return t.fit(a) * t.fit(b); }};
  if (name != "bfe" || t.width < 32) return std::nullopt;
  return meaning{3, [t](bits a, bits position, bits length, bits) {
                   const auto first = static_cast<unsigned>(position & 0xff);
                   const auto count = static_cast<unsigned>(length & 0xff);
                   const auto field = static_cast<bits>(number(t, a) >> std::min(first, t.width));
                   return count == 0 ? 0 : type{t.letter, std::min(count, t.width)}.fit(field);
                 }};
}

std::optional<meaning> on_bits(const std::string& name, type t) {
  const auto of = [t](std::size_t inputs, auto f) {
    return meaning{inputs,
                   [t, f](bits a, bits b, bits c, bits) { return t.fit(static_cast<bits>(f(t.fit(a), b, c))); }};
  };
  if (name == "and") return of(2, [](bits a, bits b, bits) { return a & b; });
  if (name == "or") return of(2, [](bits a, bits b, bits) { return a | b; });
  if (name == "xor") return of(2, [](bits a, bits b, bits) { return a ^ b; });
  if (name == "not") return of(1, [](bits a, bits, bits) { return ~a; });
  if (t.letter == 'p') return std::nullopt;
  if (name == "shl")
    return of(2, [t](bits a, bits b, bits) { return static_cast<std::uint32_t>(b) >= t.width ? 0 : a << (b & 63); });
  if (t.width < 32) return std::nullopt;
  if (name == "popc") return of(1, [](bits a, bits, bits) { return std::popcount(a); });
  if (name == "clz") return of(1, [t](bits a, bits, bits) { return t.width - static_cast<bits>(std::bit_width(a)); });
  if (name == "brev") {
    return of(1, [t](bits a, bits, bits) {
      bits reversed = 0;
      for (unsigned k = 0; k < t.width; ++k) reversed = reversed << 1 | (a >> k & 1);
      return reversed;
    });
  }
  if (t.width > 32) return std::nullopt;
  if (name == "shf.l.wrap") return of(3, [](bits a, bits b, bits c) { return (b << 32 | a) << (c & 31) >> 32; });
  if (name == "shf.r.wrap") return of(3, [](bits a, bits b, bits c) { return (b << 32 | a) >> (c & 31); });
  if (name != "prmt") return std::nullopt;
  return of(3, [](bits a, bits b, bits choices) {
    bits result = 0;
    for (unsigned k = 0; k < 4; ++k, choices >>= 4) {
      const bits byte = (b << 32 | a) >> 8 * (choices & 7) & 0xff;
      result |= ((choices & 8) == 0 ? byte : byte / 128 * 0xff) << 8 * k;
    }
    return result;
  });
}

std::optional<meaning> comparison(const std::string& name, type t) {
  // The outcomes for which it holds.
  enum : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };
  std::map<std::string, int> known{{"eq", equal}, {"ne", less | greater}};
  if (t.letter != 'b') known.insert({{"lt", less}, {"le", less | equal}, {"gt", greater}, {"ge", greater | equal}});
  if (t.letter == 'u') known.insert({{"lo", less}, {"ls", less | equal}, {"hi", greater}, {"hs", greater | equal}});
  if (t.is_float()) {
    for (const auto& [ordered, outcomes] : std::map(known)) known[ordered + 'u'] = outcomes | unordered;
    known.insert({{"num", less | equal | greater}, {"nan", unordered}});
  }
  if (!known.contains(name)) return std::nullopt;
  return meaning{
      2, [t, outcomes = known[name]](bits a, bits b, bits, bits) -> bits {
        const auto order = [](auto x, auto y) { return x < y ? less : x == y ? equal : x > y ? greater : unordered; };
        return (outcomes & (t.is_float() ? order(real(t, a), real(t, b)) : order(number(t, a), number(t, b)))) != 0 ? 1
                                                                                                                    : 0;
      }};
}

/// A float that is out of an integer's range gives the nearest end of that.
bits to_integer(type to, double whole) {
  if (std::isnan(whole)) return unspecified;
  const wide lowest = to.letter == 's' ? -(wide{1} << (to.width - 1)) : 0;
  return static_cast<bits>(
      std::clamp(static_cast<wide>(std::clamp(whole, -0x1p65, 0x1p65)), lowest, lowest + (wide{1} << to.width) - 1));
}

std::optional<meaning> conversion(const std::string& rounding, type to, type from) {
  const auto of = [](auto f) { return meaning{1, [f](bits a, bits, bits, bits) { return f(a); }}; };
  const auto as_float = [to](auto x) {
    return to.width == 32 ? bits_of(static_cast<float>(x)) : bits_of(static_cast<double>(x));
  };
  if (!from.is_float()) {
    if (rounding != (to.is_float() ? "rn" : "")) return std::nullopt;
    return of([=](bits a) { return to.is_float() ? as_float(number(from, a)) : to.fit(from.fit(a)); });
  }
  if (to.is_float() && to.width != from.width) {
    if (rounding != (to.width < from.width ? "rn" : "")) return std::nullopt;
    return of([=](bits a) { return as_float(real(from, a)); });
  }
  const std::map<std::string, double (*)(double)> to_whole{{"rni", [](double x) { return std::nearbyint(x); }},
                                                           {"rzi", [](double x) { return std::trunc(x); }},
                                                           {"rmi", [](double x) { return std::floor(x); }},
                                                           {"rpi", [](double x) { return std::ceil(x); }}};
  if (!to_whole.contains(rounding)) return std::nullopt;
  return of([=, whole = to_whole.at(rounding)](bits a) {
    return to.is_float() ? as_float(whole(real(from, a))) : to_integer(to, whole(real(from, a)));
  });
}

std::optional<meaning> meaning_of(const std::vector<std::string>& opcode) {
  const std::optional<type> last = type_named(opcode.back());
  if (!last || opcode.size() < 2) return std::nullopt;
  const type t = *last;
  std::string name = opcode[0];
  for (std::size_t k = 1; k + 1 < opcode.size(); ++k) name += '.' + opcode[k];
  const auto adding = [](bits amount) { return meaning{1, [amount](bits a, bits, bits, bits) { return a + amount; }}; };

  if (opcode[0] == "cvt" && (opcode.size() == 3 || opcode.size() == 4)) {
    const std::optional<type> to = type_named(opcode[opcode.size() - 2]);
    return to ? conversion(opcode.size() == 4 ? opcode[1] : "", *to, t) : std::nullopt;
  }
  if (t.width == 8) return std::nullopt;
  if (opcode[0] == "setp" && opcode.size() == 3) return comparison(opcode[1], t);
  if (name == "mov") return meaning{1, [t](bits a, bits, bits, bits) { return t.fit(a); }};
  if (name == "selp") return meaning{3, [t](bits a, bits b, bits c, bits) { return t.fit((c & 1) != 0 ? a : b); }};
  if (name == "cvta.global" || name == "cvta.to.global") return adding(0);
  if (name == "cvta.shared" || name == "cvta.local") return adding(name == "cvta.local" ? local_window : shared_window);
  if (name == "cvta.to.shared" || name == "cvta.to.local")
    return adding(name == "cvta.to.local" ? -local_window : -shared_window);
  if (t.is_float()) return t.width == 32 ? on_floats<float>(name) : on_floats<double>(name);
  if (name == "shr" && t.letter != 'p') {
    return meaning{2, [t](bits a, bits b, bits, bits) {
                     return static_cast<bits>(number(t, a) >> std::min(static_cast<std::uint32_t>(b), t.width));
                   }};
  }
  return t.letter == 'b' || t.letter == 'p' ? on_bits(name, t) : on_numbers(name, t);
}

}  // namespace

formula formula_of(const std::vector<std::string>& opcode, std::size_t& inputs) {
  const std::optional<meaning> found = meaning_of(opcode);
  if (!found) throw error("is not an instruction that the stand-in knows");
  inputs = found->inputs;
  return found->result;
}

formula atomic_formula(const std::string& operation, type of, space in) {
  if (of.width < 32 || in == space::local) throw error("is no atomic");
  if (operation == "exch" && of.letter == 'b') return [](bits, bits value, bits, bits) { return value; };
  if (operation == "cas" && of.letter == 'b')
    return [of](bits held, bits expected, bits value, bits) { return of.fit(held) == of.fit(expected) ? value : held; };
  if (operation == "add" && of.is_float() && of.width == 32) {
    return [in](bits held, bits value, bits, bits) {
      // In global memory, this one instruction takes subnormal operands and results for zero.
      const auto flush = [in](float x) {
        return in != space::shared && std::fpclassify(x) == FP_SUBNORMAL ? x * 0 : x;
      };
      return bits_of(flush(flush(real<float>(held)) + flush(real<float>(value))));
    };
  }
  std::optional<meaning> found;
  if (operation == "add" && of.is_float()) found = on_floats<double>("add.rn");
  if ((of.letter == 'u' || of.letter == 's') && (operation == "add" || operation == "min" || operation == "max"))
    found = on_numbers(operation, of);
  if (of.letter == 'b' && (operation == "and" || operation == "or" || operation == "xor"))
    found = on_bits(operation, of);
  if (!found) throw error("is not an atomic that the stand-in knows");
  return found->result;
}

}  // namespace stand_in::ptx
