#pragma once

// The functions and operators. Each is one entry in the table of its family, written once in the kernel language.

#include <functional>
#include <string_view>

#include "calc/expression.hpp"
#include "calc/folds.hpp"

namespace calc {

/// What a function does with its arguments, from `first_range` to `last_range`.
enum class reads : std::uint8_t {
  values,    ///< Each is one value.
  lists,     ///< It takes all cells of each, one after another.
  arrays,    ///< They have one shape, and it takes their cells side by side. They may be worked out cell by cell.
  matches,   ///< Pairs of a range and a criterion, and perhaps a range whose cells are taken where all are met.
  searches,  ///< It seeks its first argument in the second, and may pick a cell of the third.
  ranked,    ///< As lists, but it takes their numbers in rising order.
  places,    ///< It asks where a range is, and may pick one of its cells.
};

class tracer;
struct operand_set;

/// A function's arguments, while it is traced. An error among those that it asks for becomes its result.
class call {
 public:
  call(tracer& within, const expression& node) : tracer_(within), node_(node) {}

  [[nodiscard]] std::size_t count() const { return node_.arguments.size(); }
  [[nodiscard]] bool is_given(std::size_t k) const { return k < count() && !argument(k).is_left_out(); }
  /// As it is, even an error.
  value any(std::size_t k);
  /// As it is, but an error is passed on.
  value checked(std::size_t k);
  /// An empty cell is 0, and a text is the number that it spells or else #VALUE!.
  f64 number(std::size_t k);
  /// `otherwise` if the call ends before it.
  f64 number(std::size_t k, double otherwise) { return k < count() ? number(k) : f64(otherwise); }
  /// The argument, if it is a number that is the same in all rows.
  [[nodiscard]] std::optional<double> constant(std::size_t k) const;
  /// Below 0, 0 or above 0, as the first argument comes before the second, with it or after it. Numbers come before
  /// texts, and in Excel those before FALSE and TRUE.
  f64 order();
  /// Whether the book's formulas mean what they do in Excel.
  [[nodiscard]] bool follows_excel() const;

  /// What the function's fold makes of its ranges, or only of that one of its lists.
  fold::state folded(std::optional<std::size_t> only = {});
  /// For a function of lists with no fold: calls `visit` with each of their cells, row by row. That is traced once for
  /// each list, and may be inside a loop if `check_lists` was called outside.
  void for_each_number(const std::function<void(const boolean& is_on, const f64& x)>& visit);
  /// Passes on the lists' errors. Unless it `converts_texts`, one that is written as a list is an error too.
  void check_lists(bool converts_texts = false);

  /// For the functions that search or order their ranges.
  [[nodiscard]] tracer& within() const { return tracer_; }
  [[nodiscard]] const expression& argument(std::size_t k) const { return node_.arguments[k]; }
  [[nodiscard]] std::vector<operand_set> operands() const;
  /// An error that was found in a range, or 0.
  void pass_on(const i64& failure);

  /// The first error that applies wins, and those of the arguments come first.
  void fail_if(const boolean& condition, cell failure);
  /// `result`, or the error.
  [[nodiscard]] value conclude(const value& result) const;

 private:
  struct fault {
    std::size_t rank;
    boolean applies;
    i64 tag;
  };

  void pass_on_error(std::size_t k, const value& argument, bool arises_here = false);

  tracer& tracer_;
  const expression& node_;
  std::vector<fault> faults_;
};

struct function {
  static constexpr std::size_t many = 255;

  /// Whether its first name is one of those, which have spaces between them.
  [[nodiscard]] bool is_among(std::string_view others) const;

  std::string_view names;  ///< With spaces between them.
  std::size_t least;       ///< Arguments.
  std::size_t most;
  value (*body)(call&);
  reads takes = reads::values;
  const fold* folds = nullptr;
  std::size_t first_range = 0;
  /// The result where arrays differ in shape.
  cell on_mismatch = error::invalid_argument;
  std::size_t last_range = many;

  [[nodiscard]] function with_ranges(std::size_t first, std::size_t last) && {
    first_range = first;
    last_range = last;
    return *this;
  }
};

inline bool is_call_of(const expression& node, std::string_view names) {
  return node.is == expression::form::call && node.callee->names == names;
}

/// In any letter case, and with or without the prefix that a file gives it. Null if there is none. A few
/// names mean another function in an .ods file.
const function* function_named(std::string_view name, bool is_opendocument = false);

/// The names of all but the operators, in the alphabet's order.
std::vector<std::string_view> function_names();

}  // namespace calc
