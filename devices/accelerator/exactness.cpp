#include "accelerator/exactness.hpp"

#include <cmath>
#include <limits>
#include <random>
#include <yoke/language.hpp>

#include "accelerator/probe_kernel.hpp"
#include "ir/float_mode.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {
namespace {

constexpr std::size_t cases = 4096;
constexpr std::size_t most_formulas = 24;

/// Operands and results in one width.
template <class T>
struct sample {
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  sample() {
    using limits = std::numeric_limits<T>;
    const std::array specials{T{0},
                              -T{0},
                              T{0.5},
                              T{-2.5},
                              std::nextafter(T{0.5}, T{0}),
                              limits::denorm_min(),
                              limits::min(),
                              limits::max(),
                              limits::infinity(),
                              limits::quiet_NaN()};
    std::mt19937_64 random(sizeof(T));  // NOLINT(bugprone-random-generator-seed): every run probes the same cases.
    const auto draw = [&](std::size_t k) {
      const T any = std::bit_cast<T>(static_cast<word>(random()));
      const T moderate = static_cast<T>(static_cast<std::int64_t>(random())) * T{0x1p-60};
      if (k % 8 == 0) return specials[random() % specials.size()];
      if (k % 8 == 1) return moderate * (random() % 2 == 0 ? limits::min() : T{1});
      return k % 8 == 2 ? any : moderate;
    };
    for (std::size_t k = 0; k < cases; ++k) {
      a.push_back(draw(k));
      b.push_back(draw(k));
      // Cancelling the product exposes its rounding.
      c.push_back(k % 3 == 0 ? -a.back() * b.back() : draw(k));
    }
  }

  void trace(const i64& i) {
    const var<T> x = view{a}[i];
    const var<T> y = view{b}[i];
    const var<T> z = view{c}[i];
    using enum ir::float_operation;
    const auto probe = [&](ir::float_operation operation, const var<T>& value) {
      view{results}[i + operations.size() * cases] = value;
      operations.push_back(operation);
    };
    probe(move, select(i % 2 == 0, -x, copysign(abs(x), y)));
    probe(addition, x + y);
    probe(addition, x - z);
    probe(multiplication, x * y);
    probe(unfused_product_and_sum, x * z + y);
    probe(unfused_product_and_sum, x - y * z);
    probe(division, x / y);
    probe(division, x / T{3});
    probe(division, T{1} / y);
    probe(square_root, sqrt(abs(x)));
    probe(fused_product_and_sum, fma(x, y, z));
    probe(comparison, select(x < y, T{1}, select(x <= z, T{2}, select(y == z, T{3}, T{4}))));
    probe(comparison, min(x, y));
    probe(comparison, max(x, z));
    probe(rounding, round(x));
    probe(rounding, floor(x));
    probe(rounding, ceil(x));
    probe(rounding, trunc(x));
    probe(from_integer, cast<T>(cast<std::int64_t>(bit_cast<word>(x)) * 0x10001));
    probe(from_integer, cast<T>(bit_cast<word>(y)));
    probe(to_integer, cast<T>(cast<std::int64_t>(x * T{0x1p20})));
    if constexpr (sizeof(T) == 8) probe(other_width, cast<float>(x));
  }

  void mark_differences(const std::vector<T>& expected, ir::float_operations& inexact) const {
    for (std::size_t k = 0; k < operations.size() * cases; ++k) {
      if (std::bit_cast<word>(results[k]) != std::bit_cast<word>(expected[k]) &&
          !(std::isnan(results[k]) && std::isnan(expected[k])))
        inexact.set(ir::position_of(operations[k / cases], detail::scalar_of<T>()));
    }
  }

  std::vector<T> a, b, c;
  std::vector<ir::float_operation> operations;  ///< Of each formula.
  std::vector<T> results = std::vector<T>(most_formulas * cases);
};

}  // namespace

ir::float_operations find_inexact(device& target) {
  const ir::standard_float_mode mode;
  const support::exit_watch watch;
  sample<float> narrow;
  sample<double> broad;
  const probe_kernel kernel(cases, [&](const i64& i) {
    narrow.trace(i);
    if (target.info().double_precision) broad.trace(i);
  });
  kernel.run_on(target);
  const std::vector<float> narrow_results = narrow.results;
  const std::vector<double> broad_results = broad.results;
  kernel.interpret();

  ir::float_operations inexact;
  narrow.mark_differences(narrow_results, inexact);
  broad.mark_differences(broad_results, inexact);
  return inexact;
}

}  // namespace yoke::devices
