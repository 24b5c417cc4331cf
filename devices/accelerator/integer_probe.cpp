#include "accelerator/integer_probe.hpp"

#include <random>
#include <yoke/language.hpp>

#include "accelerator/probe_kernel.hpp"

namespace yoke::devices {
namespace {

/// Enough for an index to pass the sign bit of a byte, and to wrap.
constexpr std::int64_t integer_cases = 320;

/// One kernel's operands, and the results of its formulas.
class integer_sample {
 public:
  integer_sample() {
    std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): every run probes the same cases.
    for (std::int64_t& each : operands_) {
      // Half of them are within 2 of where some type wraps.
      const std::uint64_t edge = std::uint64_t{1} << ((8U << random() % 4) - 1);
      const std::uint64_t near_edge = edge * (random() % 3) + random() % 5 - 2;
      each = static_cast<std::int64_t>(random() % 2 == 0 ? near_edge : random() >> random() % 64);
    }
  }

  [[nodiscard]] i64 operand(const i64& at) const { return view{operands_}[at]; }
  template <class Value>
  void keep(const i64& i, const Value& value) {
    view{results_}[i + integer_cases * formulas_++] = cast<std::int64_t>(value);
  }

  bool agrees_on(device& target, void (*formulas)(integer_sample&, const i64&)) {
    const probe_kernel kernel(integer_cases, [&](const i64& i) { formulas(*this, i); });
    kernel.run_on(target);
    const std::vector<std::int64_t> found = results_;
    std::ranges::fill(results_, 0);
    kernel.interpret();
    return found == results_;
  }

 private:
  static constexpr std::size_t most_results = 96 * integer_cases;

  std::vector<std::int64_t> operands_ = std::vector<std::int64_t>(2 * integer_cases);
  std::vector<std::int64_t> results_ = std::vector<std::int64_t>(most_results);
  std::int64_t formulas_ = 0;
};

template <class T>
void probe_arithmetic_in(integer_sample& sample, const i64& i) {
  const var<T> x = cast<T>(sample.operand(i));
  const var<T> y = cast<T>(sample.operand(i + integer_cases));
  sample.keep(i, cast<T>(x * y + (x ^ ~y) - (x & y)));
  sample.keep(i, x / y);
  sample.keep(i, x % y);
  sample.keep(i, x / T{7} + x % T{10});
  sample.keep(i, cast<T>(x << (y & T{31})) | x >> (y & T{7}));
  sample.keep(i, select(x < y, max(x, T{5}), min(y, T{100})));
  sample.keep(i, mul_hi(x, y));
  sample.keep(i, countl_zero(x) + 100 * countr_zero(x) + 10'000 * popcount(x));
}

template <class... Types>
void probe_arithmetic(integer_sample& sample, const i64& i) {
  (probe_arithmetic_in<Types>(sample, i), ...);
}

// Compilers know the range of an index, and rewrite what is computed from it.
template <class T>
void probe_narrowed_index(integer_sample& sample, const i64& i) {
  const i64 at = cast<T>(i * (sizeof(T) == 1 ? 1 : 205)) + 40;
  i64 loaded = -1;
  if_(at >= 0 && at < 2 * integer_cases, [&] { loaded = sample.operand(at); });
  sample.keep(i, loaded);
}

template <class T>
void probe_narrowed_choice(integer_sample& sample, const i64& i) {
  const var<T> own = cast<T>(select(cast<std::int32_t>(i) > -5, i, 1));
  const var<T> bound = static_cast<T>(-1);
  sample.keep(i, cast<std::int64_t>(i - 100 < 0) + select(bound < own, bound, own));
}

void probe_indices(integer_sample& sample, const i64& i) {
  probe_narrowed_index<std::int8_t>(sample, i);
  probe_narrowed_index<std::uint8_t>(sample, i);
  probe_narrowed_index<std::int16_t>(sample, i);
}

void probe_choices(integer_sample& sample, const i64& i) {
  probe_narrowed_choice<std::int8_t>(sample, i);
  probe_narrowed_choice<std::int16_t>(sample, i);
  u32 hash = 1U;
  for_(0, i % 7, [&](auto k) {
    const u32 next = cast<std::uint32_t>(sample.operand(i + k));
    if_(next % 3U != 0U, [&] { hash = hash * 16777619U ^ next; });
  });
  sample.keep(i, hash);
}

}  // namespace

std::string find_wrong_integers(device& target) {
  if (!integer_sample().agrees_on(target, probe_indices)) return "narrow indices";
  if (!integer_sample().agrees_on(target, probe_choices)) return "choices and loops";
  if (!integer_sample().agrees_on(target, probe_arithmetic<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t,
                                                           std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>))
    return "integer arithmetic";
  return {};
}

bool runs_new_kernel(device& target) {
  return integer_sample().agrees_on(
      target, [](integer_sample& sample, const i64& i) { sample.keep(i, i + std::int64_t{std::random_device()()}); });
}

}  // namespace yoke::devices
