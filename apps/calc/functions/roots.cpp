// The secant method. Once f has had both signs, a step that would leave that interval or gains little halves it
// instead.

#include "calc/functions/roots.hpp"

#include <cmath>

namespace calc {

f64 root_of(const std::function<f64(const f64&)>& f, const f64& guess, const f64& low, const f64& high) {
  constexpr int most_steps = 400;
  constexpr int most_steps_with_one_sign = 80;
  f64 root = NAN;
  f64 x = guess;
  f64 last_x = NAN;
  f64 last_y = NAN;
  f64 earlier_step = HUGE_VAL;
  // The latest places where f was below 0 and above it.
  f64 under = NAN;
  f64 over = NAN;
  yoke::for_(0, most_steps, [&](const yoke::i32& pass) {
    const f64 y = f(x);
    under = select(y < 0, x, under);
    over = select(y > 0, x, over);
    const f64 scale = max(abs(x), 1.0);
    const f64 tolerance = 1e-12 * scale;
    const f64 step = select(pass == 0, -1e-4 * scale, (last_x - x) * (y / (y - last_y)));
    // A short step shows nothing unless the secant was short too.
    const boolean is_short = abs(step) <= tolerance;
    const boolean has_converged = is_short && abs(x - last_x) <= 1e-7 * scale && isfinite(last_y);
    yoke::if_(y == 0 || has_converged || abs(over - under) <= tolerance, [&] {
      root = select(is_short, x + step, x);
      yoke::break_();
    });
    f64 next = x + select(is_short, copysign(tolerance, step), step);
    next = select(next <= low, (x + low) / 2, select(next >= high, (x + high) / 2, next));
    // Where f overflows, go back.
    next = select(isfinite(y) || pass == 0, next, (x + last_x) / 2);
    const boolean does_well = (next - under) * (next - over) < 0 && abs(step) < earlier_step / 2;
    next = select(isnan(under + over) || does_well, next, (under + over) / 2);
    yoke::if_(isnan(next) || (isnan(under + over) && pass >= most_steps_with_one_sign), [] { yoke::break_(); });
    yoke::if_(isfinite(y), [&] {
      earlier_step = select(pass < 2, HUGE_VAL, abs(x - last_x));
      last_x = x;
      last_y = y;
    });
    x = next;
  });
  return root;
}

f64 rate_that_balances(const std::function<f64(const f64&)>& f, const f64& guess) {
  static const yoke::table<double> other_guesses{0, -0.1, -0.5, 1, -0.9, 10, -0.999};
  f64 rate = NAN;
  yoke::for_(-1, other_guesses.size(), [&](const i64& k) {
    rate = root_of(f, select(k < 0, guess, other_guesses[max(k, 0)]), -1.0, 1e100);
    yoke::if_(!isnan(rate), [] { yoke::break_(); });
  });
  return rate;
}

}  // namespace calc
