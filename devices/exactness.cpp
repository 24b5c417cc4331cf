#include "exactness.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <random>
#include <yoke/language.hpp>

#include "disk_cache.hpp"
#include "interpreter/interpreter.hpp"
#include "ir/float_mode.hpp"
#include "passes/passes.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {
namespace {

constexpr std::size_t cases = 4096;
constexpr std::array operations{
    "addition", "multiplication", "an unfused product and sum", "division",           "sqrt", "fma", "comparison",
    "round",    "floor",          "conversion from an integer", "conversion to float"};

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
    const std::array<var<T>, operations.size()> values{x + y,
                                                       x * y,
                                                       x * z + y,
                                                       x / y,
                                                       sqrt(abs(x)),
                                                       fma(x, y, z),
                                                       select(x < y, T{1}, T{2}),
                                                       round(x),
                                                       floor(x),
                                                       cast<T>(cast<std::int64_t>(bit_cast<word>(x)) * 0x10001),
                                                       cast<float>(x)};
    for (std::size_t k = 0; k < values.size(); ++k) view{results}[i + k * cases] = values[k];
  }

  void list_differences(const std::vector<T>& expected, std::vector<std::string>& into) const {
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (std::bit_cast<word>(results[k]) == std::bit_cast<word>(expected[k]) ||
          (std::isnan(results[k]) && std::isnan(expected[k])))
        continue;
      into.push_back(fmt::format("{} {}", ir::name_of(detail::scalar_of<T>()), operations[k / cases]));
      k = (k / cases + 1) * cases - 1;
    }
  }

  std::vector<T> a, b, c;
  std::vector<T> results = std::vector<T>(operations.size() * cases);
};

std::string probe_exactness(device& target) {
  const ir::standard_float_mode mode;
  const support::exit_watch watch;
  sample<float> narrow;
  sample<double> broad;
  const ir::trace recorded = ir::record_trace([&] {
    const i64 i(detail::record_parameter(ir::scalar::i64));
    narrow.trace(i);
    if (target.info().double_precision) broad.trace(i);
  });
  const ir::box items{.last = {1, 1, cases}};
  ir::launch_layout layout;
  ir::find_layout(layout, 1, items, recorded.arrays);
  const ir::function kernel = ir::to_function(recorded, {}, layout, {});
  const ir::bindings bound{recorded.values, recorded.arrays};

  const ir::footprint regions = ir::find_footprint(kernel, ir::outline(kernel), bound, {&items, 1});
  target.compile(kernel, {})->run({bound, items, 0, items.items(), &regions});
  const std::vector<float> narrow_results = narrow.results;
  const std::vector<double> broad_results = broad.results;
  ir::interpret(kernel, bound, items, {}, ir::races::ignore);

  std::vector<std::string> wrong;
  narrow.list_differences(narrow_results, wrong);
  broad.list_differences(broad_results, wrong);
  return wrong.empty() ? "" : fmt::format("its bits differ from the host's in {}", fmt::join(wrong, ", "));
}

}  // namespace

std::string cached_exactness_probe(device& target) {
  const std::string key = fmt::format("exactness\n{}\n{}", target.identity(), target.info().double_precision);
  if (std::optional<std::string> known = support::read_cache(support::entry_kind::probe, key)) return std::move(*known);
  try {
    std::string found = probe_exactness(target);
    support::write_cache(support::entry_kind::probe, key, found);
    return found;
  } catch (const device_error& failure) {
    return std::string("its floating point could not be probed: ") + failure.what();
  }
}

}  // namespace yoke::devices
