#include "knn/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "knn/drop3.hpp"
#include "knn/feature_scorer.hpp"
#include "knn/instance_scorer.hpp"
#include "knn/ties.hpp"
#include "tabular/splits.hpp"

namespace knn {
namespace {

/// The rounds of a validation, each with rows to learn from and rows to test on.
class trials {
 public:
  /// `spare_rows` is how many more than k a round must have to learn from.
  trials(const tabular::dataset& data, const study_settings& settings, std::size_t spare_rows,
         std::size_t most_rows_for_folds)
      : how{settings.k, 0, data.columns.label.is_nominal ? 0 : spread_of(data.labels)},
        data_(data),
        settings_(settings) {
    const validation& given = settings.on;
    if (given.test != nullptr || given.leave_one_out) {
      on = {given.test, given.test == nullptr};
      held_out_ = {{}};
    } else if (given.folds || (!given.holdout && data.rows() <= most_rows_for_folds)) {
      on.folds = given.folds.value_or(static_cast<int>(std::min<std::size_t>(10, data.rows())));
      if (*on.folds < 2 || std::cmp_greater(*on.folds, data.rows()))
        refuse(fmt::format("--folds is {}, and must be from 2 to its {} rows.", *on.folds, data.rows()));
      held_out_ = stratified_folds(data, static_cast<std::size_t>(*on.folds), settings.seed);
    } else {
      on.holdout = given.holdout.value_or(0.2);
      if (std::isnan(*on.holdout) || *on.holdout <= 0 || *on.holdout >= 1)
        refuse(fmt::format("--holdout is {}, and must be between 0 and 1.", *on.holdout));
      const auto count = static_cast<std::size_t>(std::lround(*on.holdout * static_cast<double>(data.rows())));
      held_out_ = {stratified_sample(data, all_indices(data.rows()), std::max<std::size_t>(count, 1), settings.seed)};
    }
    check_rule(data.rows() - held_out_[0].size(), spare_rows + (on.leave_one_out ? 1 : 0));
  }

  [[nodiscard]] std::size_t count() const { return held_out_.size(); }
  [[nodiscard]] indices training_rows(std::size_t round) const { return all_but(data_, held_out_[round]); }

  [[nodiscard]] scaling scaling_for(const indices& rows) const {
    scaling learnt = settings_.scale ? scaling_of(data_, rows) : no_scaling(data_);
    fill_with_medians(learnt, data_, rows, (on.test != nullptr ? *on.test : data_).columns);
    return learnt;
  }
  [[nodiscard]] points test_points(std::size_t round, const scaling& scale) const {
    return on.test != nullptr ? points(*on.test, all_indices(on.test->rows()), scale)
                              : points(data_, held_out_[round], scale);
  }

  [[nodiscard]] score score_of(const std::vector<float>& losses) const {
    const double total = std::accumulate(losses.begin(), losses.end(), 0.0);
    const auto rows = static_cast<double>(losses.size());
    if (how.is_regression())
      return {losses.size(), how.accuracy(total / rows), {}, how.spread * std::sqrt(total / rows)};
    return {losses.size(), (rows - total) / rows, losses.size() - static_cast<std::size_t>(total)};
  }

  /// With the count to pass.
  [[nodiscard]] rule strict_rule() const { return {how.k, settings_.count_to_pass, how.spread}; }

  validation on;
  rule how;

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw std::invalid_argument(fmt::format("{}: {}", data_.name, cause));
  }

  void check_rule(std::size_t rows, std::size_t spare_rows) const {
    const std::int64_t most = static_cast<std::int64_t>(rows) - static_cast<std::int64_t>(spare_rows);
    if (how.k > most)
      refuse(fmt::format("k is {}, which is too large: with {} rows to learn from, it can be {} at most.", how.k, rows,
                         std::max<std::int64_t>(most, 0)));
    if (how.k < 1 || how.k > largest_k) refuse(fmt::format("k is {}, and must be from 1 to {}.", how.k, largest_k));
    if (settings_.count_to_pass != 0 && how.is_regression())
      refuse("--count-to-pass is for classes, and this is regression.");
    if (settings_.count_to_pass < 0 || settings_.count_to_pass > how.k)
      refuse(fmt::format("--count-to-pass is {}, and cannot be more than k, which is {}.", settings_.count_to_pass,
                         how.k));
  }

  const tabular::dataset& data_;
  const study_settings& settings_;
  std::vector<indices> held_out_;
};

progress round_of(const progress& whole, std::size_t round, std::size_t rounds) {
  return part_of(whole, static_cast<double>(round) / static_cast<double>(rounds),
                 static_cast<double>(round + 1) / static_cast<double>(rounds));
}

void append(std::vector<float>& to, const std::vector<float>& more) { to.insert(to.end(), more.begin(), more.end()); }

/// One search, in `known`, which is the data's `rows`.
struct selector {
  search_result operator()(const points& known, const indices& rows, const scaling& scale, std::uint64_t seed,
                           const progress& done) const {
    const yoke::scoped_timer timer("search");
    if (settings.of == target::features) {
      const std::size_t count = std::min(rows.size(), std::max(settings.sample, static_cast<std::size_t>(how.k) + 1));
      const points sample(data, order.sorted(stratified_sample(data, rows, count, seed)), scale);
      feature_scorer scorer(sample, how);
      return evolve({known.columns, 1, std::ref(scorer)}, settings.search, seed, done);
    }
    const double drop3_part = settings.by == method::ga ? 0 : settings.by == method::drop3 ? 1 : 0.3;
    const indices parent =
        settings.by == method::ga ? indices() : drop3(known, strata_of(data, rows), how, part_of(done, 0, drop3_part));
    if (settings.by == method::drop3) return {parent, {}};
    instance_scorer scorer(known, how, part_of(done, drop3_part, drop3_part + 0.2));
    return evolve({known.count, how.k + 1, std::ref(scorer), parent}, settings.search, seed,
                  part_of(done, drop3_part + 0.2, 1));
  }

  /// Of the queries, by what a search kept.
  [[nodiscard]] std::vector<float> losses(const points& known, const points& queries, const indices& kept,
                                          const fair_vote& plain) const {
    if (settings.of == target::instances) return plain.losses(points(known, kept), queries, skip::none);
    return plain.losses(known, queries, kept);
  }

  const tabular::dataset& data;
  const selection_settings& settings;
  rule how;
  neutral_order order{data};
};

}  // namespace

evaluation evaluate(const tabular::dataset& data, const study_settings& settings) {
  const trials plan(data, settings, 0, tabular::most_rows);
  const fair_vote vote(plan.strict_rule(), data.columns.label.words);
  std::vector<float> losses;
  for (std::size_t round = 0; round < plan.count(); ++round) {
    const indices rows = plan.training_rows(round);
    const scaling scale = plan.scaling_for(rows);
    const points known(data, rows, scale);
    const progress done = round_of(settings.done, round, plan.count());
    append(losses, plan.on.leave_one_out ? vote.losses(known, known, skip::itself, done)
                                         : vote.losses(known, plan.test_points(round, scale), skip::none, done));
  }
  return {plan.on, plan.score_of(losses)};
}

selection select(const tabular::dataset& data, const selection_settings& settings) {
  constexpr std::size_t most_rows_for_folds = 5000;
  settings.search.check();
  const trials plan(data, settings.study, 1, most_rows_for_folds);
  if (plan.on.leave_one_out)
    throw std::invalid_argument("A selection cannot be validated by leaving one out.\nUse folds.");
  const selector choose{data, settings, plan.strict_rule()};
  const fair_vote vote(plan.how, data.columns.label.words);
  // With a test file, the search that is validated has all rows already.
  const std::size_t searches = plan.count() + (plan.on.test != nullptr ? 0 : 1);
  selection result{.kept = {}, .history = {}, .on = plan.on, .reduced = {}, .baseline = {}};
  std::vector<float> reduced;
  std::vector<float> baseline;
  for (std::size_t round = 0; round < searches; ++round) {
    const bool is_last = round + 1 == searches;
    const indices rows = choose.order.sorted(is_last ? all_indices(data.rows()) : plan.training_rows(round));
    const scaling scale = plan.scaling_for(rows);
    const points known(data, rows, scale);
    // What is written does not depend on how it was validated.
    const std::uint64_t seed = settings.study.seed + (is_last ? 0 : (round + 1) << 40);
    search_result found = choose(known, rows, scale, seed, round_of(settings.study.done, round, searches));
    if (round < plan.count()) {
      const points queries = plan.test_points(round, scale);
      append(baseline, vote.losses(known, queries, skip::none));
      append(reduced, choose.losses(known, queries, found.mask, vote));
      const std::int64_t whole = settings.of == target::instances ? known.count : known.columns;
      result.validated_fraction +=
          static_cast<double>(found.mask.size()) / static_cast<double>(whole) / static_cast<double>(plan.count());
    }
    result.kept = std::move(found.mask);
    if (settings.of == target::instances) {
      for (std::size_t& kept : result.kept) kept = rows[kept];
      std::ranges::sort(result.kept);
    }
    result.history = std::move(found.history);
  }
  result.reduced = plan.score_of(reduced);
  result.baseline = plan.score_of(baseline);
  return result;
}

}  // namespace knn
