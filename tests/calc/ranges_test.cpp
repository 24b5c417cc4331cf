// Long ranges, and columns that depend on themselves, beside plain loops.

#include <fmt/format.h>

#include <random>

#include "calc/sheets.hpp"

namespace yoke::testing {
namespace {

using nlohmann::json;

/// A has numbers near 10^9, B small ones with gaps and texts, and C an outlier first.
struct long_table {
  explicit long_table(std::size_t rows) {
    std::mt19937 random(1);
    for (std::size_t row = 0; row < rows; ++row) {
      a.push_back(1e9 + static_cast<double>(random() % 4096) / 64);
      b.push_back(row % 11 == 5 || row % 17 == 3 ? std::nullopt
                                                 : std::optional(static_cast<double>(random() % 200) / 4 - 20));
      text += fmt::format("{},{},{}\n", a[row],
                          b[row]         ? fmt::format("{}", *b[row])
                          : row % 2 == 0 ? ""
                                         : "x",
                          row == 0 ? 1e9 : 1);
    }
  }

  /// Over the rows between two, in either order: what the formulas of `over` give.
  [[nodiscard]] std::vector<json> summaries(std::size_t from, std::size_t to) const {
    std::vector<std::pair<long double, long double>> pairs;
    for (std::size_t row = std::min(from, to); row <= std::min(std::max(from, to), a.size() - 1); ++row) {
      if (b[row]) pairs.emplace_back(a[row] - 1e9, b[row].value_or(0));
    }
    const auto total = [&](const auto& term) {
      long double so_far = 0;
      for (const auto& [x, y] : pairs) so_far += term(x, y);
      return so_far;
    };
    const auto count = static_cast<long double>(pairs.size());
    const long double mean_x = total([](auto x, auto) { return x; }) / count;
    const long double mean_y = total([](auto, auto y) { return y; }) / count;
    const long double xx = total([&](auto x, auto) { return (x - mean_x) * (x - mean_x); });
    const long double xy = total([&](auto x, auto y) { return (x - mean_x) * (y - mean_y); });
    const auto most = std::ranges::max_element(pairs, {}, [](const auto& pair) { return pair.second; });
    const auto rows = static_cast<long double>(std::max(from, to) - std::min(from, to) + 1);
    return {total([](auto, auto y) { return y; }), pairs.empty() ? 0 : most->second, pairs.size() < 2 ? 0 : xy / xx,
            rows - total([](auto, auto y) { return y == 5 ? 1 : 0; })};
  }

  static std::vector<std::string> over(std::string_view ends) {
    const auto in = [&](char column) { return fmt::format(fmt::runtime(ends), column); };
    return {"=SUM(" + in('B') + ")", "=MAX(" + in('B') + ")", fmt::format("=IFERROR(SLOPE({},{}),0)", in('B'), in('A')),
            "=COUNTIF(" + in('B') + ",\"<>5\")"};
  }

  std::vector<double> a;
  std::vector<std::optional<double>> b;
  std::string text;
};

void expect_summaries(std::string_view ends,
                      const std::function<std::pair<std::size_t, std::size_t>(std::size_t)>& rows_of) {
  const long_table table(700);
  const calc::book book = computed(table.text, long_table::over(ends));
  for (std::size_t row = 0; row < table.a.size(); ++row) {
    for (std::size_t k = 0; const json& expected : table.summaries(rows_of(row).first, rows_of(row).second)) {
      ASSERT_TRUE(agrees(book, book.cells_of(book.groups[k])[row], expected))
          << book.groups[k].formula << " in row " << row + 1;
      ++k;
    }
  }
}

TEST(long_ranges, every_shape_equals_a_plain_loop) {
  expect_summaries("{0}$1:{0}1", [](std::size_t row) { return std::pair(0, row); });
  expect_summaries("{0}3:{0}$900", [](std::size_t row) { return std::pair(row + 2, 899); });
  expect_summaries("{0}$333:{0}200", [](std::size_t row) { return std::pair(332, row + 199); });
  expect_summaries("{0}2:{0}150", [](std::size_t row) { return std::pair(row + 1, row + 149); });
  expect_summaries("{0}$9:{0}$99999", [](std::size_t /*row*/) { return std::pair(8, 99998); });
}

TEST(long_ranges, devices_share_a_range_that_shrinks_and_then_grows) {
  const scoped_variable devices("YOKE_DEVICES", "all");
  const scoped_variable split("YOKE_SCHEDULE", "even");
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  expect_summaries("{0}1:{0}$400", [](std::size_t row) { return std::pair(row, 399); });
}

// Were any of these quadratic, it would take hours.
TEST(long_ranges, a_million_rows_keep_their_accuracy) {
  const long_table table(1'000'000);
  const calc::book book =
      computed(table.text, {"=STDEVP(A$1:A1)", "=VARP(C$1:C1)", "=DEVSQ(A:A)+A1*0", "=AVERAGE(A1:A$1000000)-1E9"});
  long double total = 0;
  long double squares = 0;
  for (const double x : table.a) total += x - 1e9, squares += (x - 1e9) * (x - 1e9);
  const long double deviations = squares - total * total / 1e6;
  EXPECT_TRUE(agrees(book, book.cells_of(book.groups[0]).back(), std::sqrt(deviations / 1e6)));
  EXPECT_TRUE(agrees(book, book.cells_of(book.groups[1]).back(), (1e9L - 1) * (1e9L - 1) * 999'999 / 1e12));
  EXPECT_TRUE(agrees(book, book.cells_of(book.groups[2]).back(), deviations));
  EXPECT_NEAR(calc::number_in(book.cells_of(book.groups[3]).front()), static_cast<double>(total / 1e6), 2e-7);
}

TEST(long_ranges, the_highest_error_wins_and_wide_ranges_hold) {
  std::string table;
  for (int row = 1; row <= 600; ++row) table += fmt::format("{},1,1,1,1,1,1,1,1,1,{}\n", row, row < 3 ? "5" : "");
  const calc::book book = computed(
      table, {"=IF(A1=100,NA(),IF(A1>100,1/0,1))", "=SUM(L$1:L1)", "=SUM(L1:L$600)", "=SUM(B$1:K1)", "=COUNT(A1:K3)"});
  const auto at = [&](std::size_t formula, std::size_t row) { return book.cells_of(book.groups[formula])[row - 1]; };
  EXPECT_EQ(at(1, 99), calc::number_cell(99));
  EXPECT_EQ(at(1, 600), calc::error::not_available);
  EXPECT_EQ(at(2, 100), calc::error::not_available);
  EXPECT_EQ(at(2, 101), calc::error::division_by_zero);
  EXPECT_EQ(at(3, 600), calc::number_cell(5410));
  EXPECT_EQ(at(4, 2), calc::number_cell(31));
}

// Each gap starts a new group.
TEST(long_ranges, a_column_with_gaps_shares_its_summaries) {
  constexpr std::int64_t rows = 20'000;
  calc::book_builder builder;
  builder.begin_sheet("");
  for (std::int64_t row = 0; row < rows; ++row) {
    builder.set(0, row, calc::number_cell(static_cast<double>(row + 1)));
    if (row % 4 == 3)
      builder.set_formula(1, row, calc::copied("=SUM(A$1:A1)+SUM(A1:A$20000)-SUM(A:A)+COUNT(A$2:A1)", row), calc::empty,
                          calc::general_format);
  }
  calc::book book = std::move(builder).finish();
  calc::evaluate(book);
  for (std::int64_t row = 3; row < rows; row += 4)
    ASSERT_EQ(book.sheets[0].at(1, row), calc::number_cell(static_cast<double>(2 * row + 1)));
}

/// The formulas start in row 2, under a row of those numbers.
calc::book recurrence(std::int64_t rows, const std::vector<std::pair<double, std::string>>& columns) {
  calc::book_builder builder;
  builder.begin_sheet("");
  for (std::int64_t column = 0; const auto& [first, formula] : columns) {
    builder.set(column, 0, calc::number_cell(first));
    builder.fill_down(column++, {1, rows}, formula);
  }
  calc::book book = std::move(builder).finish();
  calc::evaluate(book);
  return book;
}

YOKE_SUITE_ON_EVERY_EXECUTOR(recurrences);

TEST_P(recurrences, columns_that_feed_each_other_run_in_order) {
  // A balance needs its row's interest, which needs the last row's balance. C counts from the bottom.
  EXPECT_EQ(as_csv(recurrence(4, {{1000, "=A1+B2-600"}, {0, "=A1/2"}, {0, "=C3+1"}})),
            "1000,0,0\n900,500,3\n750,450,2\n525,375,1\n");
}

TEST(long_recurrences, a_range_over_its_own_column_is_not_walked_again) {
  const calc::book book =
      recurrence(1'000'000, {{1, "=COUNT(A$1:A1)+1"}, {0, "=MAX(B3:B$1000001)+1"}, {1, "=MOD(SUM(C$1:C1),1000)+1"}});
  EXPECT_EQ(book.sheets[0].at(0, 999'999), calc::number_cell(1e6));
  EXPECT_EQ(book.sheets[0].at(1, 1), calc::number_cell(999'999));
  std::int64_t total = 1;
  for (int row = 2; row < 1'000'000; ++row) total += total % 1000 + 1;
  EXPECT_EQ(book.sheets[0].at(2, 999'999), calc::number_cell(static_cast<double>(total % 1000 + 1)));
}

TEST(long_recurrences, a_true_cycle_is_named) {
  const auto refusal = [](const std::vector<std::pair<double, std::string>>& columns) {
    return message_of<std::runtime_error>([&] { recurrence(50, columns); });
  };
  EXPECT_THAT(refusal({{0, "=A2"}}), HasSubstr("cycle A2 -> A2."));
  EXPECT_THAT(refusal({{0, "=B3"}, {0, "=SUM(A1:A$1)"}}), HasSubstr("cycle A2 -> B3 -> A2."));
  EXPECT_THAT(refusal({{0, "=A1+B$50"}, {0, "=A2"}}), HasSubstr("A2 -> B50 -> A50 -> A49 -> "));
}

}  // namespace
}  // namespace yoke::testing
