// Lookups, criteria and ranks beside plain loops, in ranges that are long enough to get an index.

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "calc/sheets.hpp"
#include "tabular/numbers.hpp"

namespace yoke::testing {
namespace {

using nlohmann::json;

const json not_found{{"error", "#N/A"}};

/// A has keys of any kind, B a few words, C and D numbers with gaps, and E sorted numbers among gaps and texts.
struct keyed_row {
  std::string key;
  std::string word;
  std::optional<int> size;
  std::optional<int> amount;
  std::optional<int> step;
};
using keyed_rows = std::span<const keyed_row>;

std::vector<keyed_row> random_rows(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
  const auto or_gap = [&](int number) { return below(9) == 0 ? std::nullopt : std::optional(number); };
  const std::array<std::string, 6> words{"ash", "Ash", "aspen", "birch", "ELM", "elm"};
  std::vector<keyed_row> rows(count);
  for (int step = -30, row = 0; keyed_row & each : rows) {
    const int key = below(40);
    each.key = below(2) == 0 ? std::to_string(key - 20) : fmt::format("{}-long-key-{}", "kK"[below(2)], key);
    each.word = words[random() % words.size()];
    each.size = or_gap(below(50) - 10);
    each.amount = or_gap(below(1000));
    if (++row % 100 < 60) each.step = or_gap(step += below(2));
  }
  return rows;
}

std::string as_table(keyed_rows rows) {
  const auto field = [](std::optional<int> number) { return number ? std::to_string(*number) : ""; };
  std::string text;
  for (const keyed_row& each : rows) {
    text += fmt::format("{},{},{},{},{}\n", each.key, each.word, field(each.size), field(each.amount),
                        !each.step && each.word == "birch" ? "none" : field(each.step));
  }
  return text;
}

bool is_same_text(std::string_view a, std::string_view b) { return tabular::equal_but_for_case(a, b); }

/// A formula, in which `{A}` stands for the range in column A; and its result for a row and the rows of its ranges.
struct plain_search {
  std::string formula;
  std::function<json(const keyed_row& own, keyed_rows range)> result;
};

/// From 1.
json position_where(keyed_rows range, bool is_last, const std::function<bool(const keyed_row&)>& holds) {
  json found = not_found;
  for (std::size_t k = 0; k < range.size(); ++k) {
    if (holds(range[k]) && (is_last || found == not_found)) found = k + 1;
  }
  return found;
}

/// Rising.
std::vector<int> amounts_where(keyed_rows range, const std::function<bool(const keyed_row&)>& holds) {
  std::vector<int> found;
  for (const keyed_row& each : range) {
    if (each.amount && holds(each)) found.push_back(each.amount.value_or(0));
  }
  std::ranges::sort(found);
  return found;
}

std::vector<int> all_amounts(keyed_rows range) {
  return amounts_where(range, [](const keyed_row& /*row*/) { return true; });
}

std::vector<plain_search> plain_lookups() {
  return {{"MATCH(A1,{A},0)",
           [](const keyed_row& own, keyed_rows range) {
             return position_where(range, false, [&](const keyed_row& row) { return is_same_text(row.key, own.key); });
           }},
          {R"(XLOOKUP(IF(C1>9,"*N","a??"),{B},{B},"none",2,-1))",
           [](const keyed_row& own, keyed_rows range) {
             const json found = position_where(range, true, [&](const keyed_row& row) {
               return is_same_text(row.word, own.size > 9 ? "aspen" : "ash");
             });
             return found == not_found ? "none" : range[found.get<std::size_t>() - 1].word;
           }},
          {"XMATCH(D1+0,{D},IF(C1>9,1,-1))",
           [](const keyed_row& own, keyed_rows range) {
             const std::vector<int> amounts = all_amounts(range);
             const int sought = own.amount.value_or(0);
             const auto next = own.size > 9 ? std::ranges::lower_bound(amounts, sought) - amounts.begin() + 1
                                            : std::ranges::upper_bound(amounts, sought) - amounts.begin();
             if (next == 0 || next > std::ssize(amounts)) return not_found;
             return position_where(range, false, [&](const keyed_row& row) {
               return row.amount == amounts[static_cast<std::size_t>(next - 1)];
             });
           }},
          {"MATCH(C1-20,{E})", [](const keyed_row& own, keyed_rows range) {
             return position_where(
                 range, true, [&](const keyed_row& row) { return row.step && row.step <= own.size.value_or(0) - 20; });
           }}};
}

std::vector<plain_search> plain_criteria() {
  return {{"COUNTIF({A},A1)",
           [](const keyed_row& own, keyed_rows range) {
             return std::ranges::count_if(range, [&](const keyed_row& row) { return is_same_text(row.key, own.key); });
           }},
          {R"(COUNTIF({C},"<="&C1+0)*1000+COUNTIF({B},"<>"&B1)-ROWS({B})+COUNTIF({B},">"&B1)/1000)",
           [](const keyed_row& own, keyed_rows range) {
             const auto count = [&](const auto& holds) {
               return static_cast<double>(std::ranges::count_if(range, holds));
             };
             const auto word = [](const keyed_row& row) { return tabular::in_lower_case(row.word); };
             return 1000 * count([&](const keyed_row& row) { return row.size && row.size <= own.size.value_or(0); }) -
                    count([&](const keyed_row& row) { return word(row) == word(own); }) +
                    count([&](const keyed_row& row) { return word(row) > word(own); }) / 1000;
           }},
          {R"(SUMIFS({D},{C},">="&C1-9,{B},B1,{C},"<"&C1+9,{A},"<>k*"))",
           [](const keyed_row& own, keyed_rows range) {
             const std::vector<int> amounts = amounts_where(range, [&](const keyed_row& row) {
               return row.size >= own.size.value_or(0) - 9 && row.size < own.size.value_or(0) + 9 &&
                      is_same_text(row.word, own.word) && row.key.size() < 4;
             });
             return std::reduce(amounts.begin(), amounts.end());
           }},
          {R"(MAXIFS({D},{D},"<"&D1+0,{C},">"&C1+0,{B},"<>"&B1))", [](const keyed_row& own, keyed_rows range) {
             const std::vector<int> amounts = amounts_where(range, [&](const keyed_row& row) {
               return row.amount < own.amount.value_or(0) && row.size > own.size.value_or(0) &&
                      !is_same_text(row.word, own.word);
             });
             return amounts.empty() ? 0 : amounts.back();
           }}};
}

std::vector<plain_search> plain_ranks() {
  return {{"RANK.AVG(C1,{C},1)",
           [](const keyed_row& own, keyed_rows range) {
             const int x = own.size.value_or(0);
             const auto less =
                 std::ranges::count_if(range, [&](const keyed_row& row) { return row.size && row.size < x; });
             const auto equal = std::ranges::count(range, x, &keyed_row::size);
             return equal == 0 ? not_found : json(static_cast<double>(2 * less + equal + 1) / 2);
           }},
          {"IFERROR(PERCENTILE({D},D1/1000),-1)", [](const keyed_row& own, keyed_rows range) {
             const std::vector<int> amounts = all_amounts(range);
             if (amounts.empty()) return -1.0;
             const std::size_t thousandths = static_cast<std::size_t>(own.amount.value_or(0)) * (amounts.size() - 1);
             const int low = amounts[thousandths / 1000];
             return low + (amounts[(thousandths + 999) / 1000] - low) * static_cast<double>(thousandths % 1000) / 1000;
           }}};
}

/// How a range is written for column `{0}`, and its two ends in the first row. Those with a $ stay there.
struct range_shape {
  std::string_view ends;
  calc::row_rule from;
  calc::row_rule to;
};
const std::array<range_shape, 5> range_shapes{{{"{0}:{0}", {0, 0}, {1 << 20, 0}},
                                               {"{0}$7:{0}$140", {6, 0}, {139, 0}},
                                               {"{0}$1:{0}1", {0, 0}, {0, 1}},
                                               {"{0}$90:{0}3", {89, 0}, {2, 1}},
                                               {"{0}2:{0}81", {1, 1}, {80, 1}}}};

std::string in_shape(const std::string& formula, const range_shape& shape) {
  const auto in = [&](char column) { return fmt::format(fmt::runtime(shape.ends), column); };
  return fmt::format(fmt::runtime('=' + formula), fmt::arg("A", in('A')), fmt::arg("B", in('B')),
                     fmt::arg("C", in('C')), fmt::arg("D", in('D')), fmt::arg("E", in('E')));
}

/// Of up to `most` formulas of each family. Returns the results.
std::vector<calc::cell> expect_plain_results(keyed_rows rows, const range_shape& shape, std::size_t most = SIZE_MAX) {
  std::vector<calc::cell> all;
  for (const auto family : {plain_lookups, plain_criteria, plain_ranks}) {
    const std::vector<plain_search> searches = family();
    for (const plain_search& search : std::span(searches).first(std::min(most, searches.size()))) {
      const calc::book book = computed(as_table(rows), {in_shape(search.formula, shape)});
      for (std::int64_t row = 0; const calc::cell got : book.cells_of(book.groups[0])) {
        const auto [top, bottom] = std::minmax({shape.from.at(row), shape.to.at(row)});
        const keyed_rows range(rows.begin() + std::min(top, std::ssize(rows)),
                               rows.begin() + std::min(bottom + 1, std::ssize(rows)));
        const json expected = search.result(rows[static_cast<std::size_t>(row++)], range);
        all.push_back(got);
        if (agrees(book, got, expected)) continue;
        ADD_FAILURE() << book.groups[0].formula << " in row " << row << " is not " << expected;
        break;
      }
    }
  }
  return all;
}

TEST(indexes, every_shape_of_range_gives_what_a_linear_search_does) {
  const scoped_variable check("YOKE_CHECK", "1");
  for (auto seed = static_cast<unsigned>(effort("YOKE_TEST_SEEDS", 300) / 150); seed > 0; --seed) {
    SCOPED_TRACE(seed);
    // Ranges of 40 rows are walked instead.
    for (const range_shape& shape : range_shapes)
      expect_plain_results(random_rows(seed == 1 ? 40 : 120 + 37 * seed, seed), shape);
  }
}

TEST(indexes, devices_that_share_the_rows_give_the_same_bits) {
  const std::vector<keyed_row> rows = random_rows(1500, 7);
  const auto on = [&](const char* names) {
    const scoped_variable devices("YOKE_DEVICES", names);
    const scoped_variable split("YOKE_SCHEDULE", "even");
    // A driver takes long to build each kernel.
    return expect_plain_results(rows, range_shapes[2], effort("YOKE_TEST_SEEDS", 300) / 300);
  };
  EXPECT_EQ(on("host"), on("all"));
}

// Were any of these quadratic, it would take hours.
TEST(indexes, a_million_rows_find_each_other) {
  constexpr std::int64_t rows = 1'000'000;
  const auto shuffled = [](std::int64_t row) { return row * 7919 % rows; };
  std::string table;
  for (std::int64_t row = 0; row < rows; ++row)
    table += fmt::format("id{},{},ID{}\n", shuffled(row), shuffled(row), row);
  const calc::book book = computed(
      table, {"=VLOOKUP(C1,A:B,2,FALSE)", "=SUMIF(B:B,\"<\"&D1,D:D)>0", "=RANK(B1,B:B,1)", "=COUNTIF(B$1:B1,B1)"});
  for (std::int64_t row = 2; row < rows; ++row) {
    const auto at = [&](std::int64_t column) { return calc::number_in(book.sheets[0].at(column, row)); };
    ASSERT_EQ((std::array{at(3), at(4), at(5), at(6)}),
              (std::array{static_cast<double>(row), 1.0, static_cast<double>(shuffled(row) + 1), 1.0}));
  }
}

// Each gap starts a new group.
TEST(indexes, groups_share_one_and_see_cells_that_were_computed_since) {
  constexpr std::int64_t rows = 600;
  calc::book_builder builder;
  builder.begin_sheet("");
  for (std::int64_t row = 0; row < rows; ++row) {
    if (row % 3 == 2) continue;
    builder.set_formula(0, row, calc::copied("=COUNTIF(B$1:B1,B1)*1000+SMALL(B$1:B1,COUNT(B$1:B1))", row), calc::empty,
                        calc::general_format);
    builder.set_formula(1, row, "=INT((ROW()-1)/3)", calc::empty, calc::general_format);
  }
  calc::book book = std::move(builder).finish();
  calc::evaluate(book);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t expected = (row % 3 + 1) * 1000 + row / 3;
    ASSERT_EQ(book.sheets[0].at(0, row), row % 3 == 2 ? calc::empty : calc::number_cell(static_cast<double>(expected)));
  }
}

TEST(indexes, a_column_may_search_its_own_earlier_rows) {
  constexpr std::int64_t rows = 300;
  const std::array<std::string, 5> formulas{"=MOD(ROW()*3,100)", "=IFNA(VLOOKUP(A2,A$1:B1,2,0),MAX(B$1:B1)+1)",
                                            "=SUMIF(A$1:A1,A2,C$1:C1)+1", "=COUNTIF(D$1:D1,D1)+MATCH(D1,D$1:D1,0)*0+D1",
                                            "=SUM(E$1:INDEX(E:E,ROW()-1))*0+LARGE(E$1:E1,1)+2"};
  calc::book_builder builder;
  builder.begin_sheet("");
  for (std::int64_t column = 0; const std::string& formula : formulas) {
    builder.set(column, 0, calc::number_cell(column == 0 ? -1 : 0));
    builder.fill_down(column++, {1, rows}, formula);
  }
  calc::book book = std::move(builder).finish();
  calc::evaluate(book);
  for (int row = 1; row < rows; ++row) {
    const std::array expected{(row - 1) % 100 + 1, 1 << (row - 1) / 100, row, 2 * row};
    for (std::int64_t column = 1; const int each : expected)
      ASSERT_EQ(book.sheets[0].at(column++, row), calc::number_cell(each)) << calc::cell_name(column - 1, row);
  }
}

}  // namespace
}  // namespace yoke::testing
