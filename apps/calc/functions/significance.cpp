// Statistical tests, which give the chance of a result as extreme, and confidence intervals.

#include "calc/functions/pairs.hpp"
#include "calc/functions/probability.hpp"

namespace calc {
namespace {

struct sample {
  explicit sample(const moments& of) : count(of.count), mean(of.mean_x), variance(of.xx / (of.count - 1)) {}

  f64 count, mean, variance;
};

/// What is wrong with too few numbers, or with ones that do not vary.
cell too_little(const call& c) { return c.follows_excel() ? error::division_by_zero : error::wrong_type; }

value z_test(call& c) {
  const sample s{moments(c.folded())};
  const f64 expected = c.number(1);
  const f64 sigma = c.is_given(2) ? positive(c, 2) : sqrt(s.variance);
  c.fail_if(s.count < (c.follows_excel() ? 1 : 2) || !(sigma > 0), error::division_by_zero);
  return normal_chance((expected - s.mean) * sqrt(s.count) / sigma);
}

value f_test(call& c) {
  const sample a{moments(c.folded(0))};
  const sample b{moments(c.folded(1))};
  c.fail_if(!(a.variance > 0 && b.variance > 0), too_little(c));
  const tails found = ratio_tails(a.variance / b.variance, a.count - 1, b.count - 1);
  return 2 * min(found.lower(), found.upper());
}

/// Student's statistic: a difference, the variance of that, and its degrees of freedom.
struct contrast {
  f64 difference, variance, degrees;
};

contrast of_pairs(call& c, const boolean& is_wanted) {
  const paired_lists pairs(c);
  c.fail_if(is_wanted && !pairs.have_one_length(), c.follows_excel() ? error::not_available : error::invalid_argument);
  summary differences(folds::spread);
  pairs.for_each([&](const value& a, const value& b) {
    const value each(a.number - b.number, select(a.is_number() && b.is_number(), 0, empty), may_be::empty);
    folds::spread.add(differences.state, {&each, 1});
  });
  const sample s{moments(differences.state)};
  c.fail_if(is_wanted && s.count == 0, too_little(c));
  c.fail_if(is_wanted && !(s.variance > 0), error::division_by_zero);
  return {s.mean, s.variance / s.count, s.count - 1};
}

/// With one variance for both samples, or else by Welch's approximation.
contrast of_samples(call& c, const boolean& is_wanted, const boolean& is_pooled) {
  const sample a{moments(c.folded(0))};
  const sample b{moments(c.folded(1))};
  const f64 of_a = a.variance / a.count;
  const f64 of_b = b.variance / b.count;
  c.fail_if(is_wanted && !(of_a + of_b > 0), too_little(c));
  const f64 all_degrees = a.count + b.count - 2;
  const f64 pooled = ((a.count - 1) * a.variance + (b.count - 1) * b.variance) / all_degrees;
  const f64 share = of_a / (of_a + of_b);
  const f64 welchs_degrees = 1 / (share * share / (a.count - 1) + (1 - share) * (1 - share) / (b.count - 1));
  return {a.mean - b.mean, select(is_pooled, pooled / a.count + pooled / b.count, of_a + of_b),
          select(is_pooled, all_degrees, welchs_degrees)};
}

value t_test(call& c) {
  const f64 sides = whole(c, 2);
  const f64 kind = whole(c, 3);
  require(c, (sides == 1 || sides == 2) && kind >= 1 && kind <= 3);
  const boolean is_paired = kind == 1;
  const contrast apart = of_samples(c, !is_paired, kind == 2);
  // Unless it pairs them, the test need not walk its ranges.
  const contrast paired = c.constant(3).value_or(1) < 2 ? of_pairs(c, is_paired) : apart;
  const auto chosen = [&](f64 contrast::* part) { return select(is_paired, paired.*part, apart.*part); };
  const f64 t = chosen(&contrast::difference) / sqrt(chosen(&contrast::variance));
  return student_tails(t, chosen(&contrast::degrees)) * sides / 2;
}

/// Of counts and those that were expected, in a table or a line.
value chi_squared_test(call& c) {
  const paired_lists pairs(c);
  const i64 width = pairs.width();
  c.fail_if(!pairs.have_one_shape(), c.follows_excel() ? error::not_available : error::invalid_argument);
  f64 sum;
  boolean has_pair = false;
  boolean has_text = false;
  boolean expects_none = false;
  pairs.for_each([&](const value& seen, const value& expected) {
    const boolean is_on = seen.is_number() && expected.is_number();
    const f64 gap = seen.number - expected.number;
    sum += select(is_on, gap * gap / expected.number, 0.0);
    has_pair = has_pair || is_on;
    has_text = has_text || (!is_on && !seen.is_empty() && !expected.is_empty());
    expects_none = expects_none || (is_on && expected.number == 0);
  });
  c.fail_if(expects_none, error::division_by_zero);
  require(c, has_pair && (!has_text || boolean(c.follows_excel())));
  const i64 height = pairs.length() / width;
  const i64 degrees = select(height == 1 || width == 1, pairs.length() - 1, (height - 1) * (width - 1));
  c.fail_if(degrees == 0, c.follows_excel() ? error::not_available : error::wrong_type);
  if (c.follows_excel()) require(c, sum >= 0);
  return gamma_tails(yoke::cast<double>(degrees) / 2, max(sum, 0.0) / 2).upper();
}

/// The chances of the values between two bounds, added up.
value chance_between(call& c) {
  const paired_lists pairs(c);
  c.fail_if(!pairs.have_one_length(), error::not_available);
  const f64 first = c.number(2);
  const f64 second = c.is_given(3) ? c.number(3) : first;
  f64 all;
  f64 inside;
  boolean is_valid = true;
  pairs.for_each([&](const value& x, const value& chance) {
    is_valid = is_valid && chance.number >= 0 && chance.number <= 1;
    all += chance.number;
    inside += select(x.number >= min(first, second) && x.number <= max(first, second), chance.number, 0.0);
  });
  c.fail_if(!is_valid || abs(all - 1) > 1e-7, c.follows_excel() ? error::number : error::wrong_type);
  return inside;
}

/// Half the width of the interval for a mean.
value confidence(call& c, bool is_students) {
  const f64 alpha = positive(c, 0);
  const f64 sigma = positive(c, 1);
  const f64 count = whole(c, 2);
  require(c, alpha < 1 && count >= 1);
  if (is_students) c.fail_if(count == 1, error::division_by_zero);
  return (is_students ? student_quantile(odds::of(alpha), count - 1) : -normal_quantile(alpha / 2)) * sigma /
         sqrt(count);
}

}  // namespace

std::span<const function> significance_functions() {
  using enum reads;
  static const std::vector<function> all{
      function{"ZTEST Z.TEST", 2, 3, z_test, lists, &folds::spread}.with_ranges(0, 0),
      {"FTEST F.TEST", 2, 2, f_test, lists, &folds::spread},
      function{"TTEST T.TEST", 4, 4, t_test, lists, &folds::spread}.with_ranges(0, 1),
      {"CHITEST CHISQ.TEST", 2, 2, chi_squared_test, lists},
      function{"PROB", 3, 4, chance_between, lists}.with_ranges(0, 1),
      {"CONFIDENCE CONFIDENCE.NORM", 3, 3, [](call& c) { return confidence(c, false); }},
      {"CONFIDENCE.T", 3, 3, [](call& c) { return confidence(c, true); }},
  };
  return all;
}

}  // namespace calc
