#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// An integer as `of_row` × the row + `of_column` × the column + `rest`, modulo its type. `rest` is a new result.
struct row_and_column {
  std::uint64_t of_row = 0;
  std::uint64_t of_column = 0;
  id rest = none;
};

class flattening {
 public:
  flattening(const function& kernel, support::interval columns)
      : kernel_(kernel), columns_(columns), out_(kernel), renamed_(kernel.size(), none), forms_(kernel.size()) {
    --out_.result().rank;
    const scalar word = kernel.compact ? scalar::u32 : scalar::u64;
    const id position = index(column_dimension);
    const id width = out_.constant(word, static_cast<std::uint64_t>(columns.size()));
    const id first = out_.constant(scalar::i64, static_cast<std::uint64_t>(columns.first));
    const auto divided = [&](op code) {
      return out_.cast(scalar::i64, out_.apply(code, out_.cast(word, position), width));
    };
    const id column = columns.size() == 1 ? first : out_.apply(op::add, divided(op::remainder), first);
    indices_ = {index(row_dimension), columns.size() == 1 ? position : divided(op::divide), column};
    flat_ = out_.apply(op::add, position, first);
  }

  function run() {
    for (id at = 0; at < kernel_.size(); ++at) {
      const instruction& in = kernel_[at];
      renamed_[at] = in.code == op::index ? indices_[in.immediate] : out_.copy(in, renamed_);
      const row_and_column& form = forms_[at] = form_of(in).value_or(row_and_column{.rest = renamed_[at]});
      const std::uint64_t excess = form.of_row - form.of_column * static_cast<std::uint64_t>(columns_.size());
      if (form.of_column == 0 || wrap(in.type, excess) != 0) continue;
      const id scaled = out_.apply(op::multiply, out_.cast(in.type, flat_), out_.constant(in.type, form.of_column));
      renamed_[at] = out_.apply(op::add, scaled, form.rest);
    }
    return remove_dead_code(out_.finish());
  }

 private:
  id index(unsigned dimension) { return out_.add({.code = op::index, .type = scalar::i64, .immediate = dimension}); }

  row_and_column times(const row_and_column& form, std::uint64_t factor) {
    return {form.of_row * factor, form.of_column * factor,
            out_.apply(op::multiply, form.rest, out_.constant(out_.type_of(form.rest), factor))};
  }

  std::optional<row_and_column> form_of(const instruction& in) {
    if (in.code == op::index && in.immediate != 0) {
      const bool is_row = in.immediate == row_dimension;
      return row_and_column{is_row ? 1U : 0U, is_row ? 0U : 1U, out_.constant(scalar::i64, 0)};
    }
    const auto moves = [&](id at) { return at != none && (forms_[at].of_row != 0 || forms_[at].of_column != 0); };
    if (!is_pure(in.code) || !is_integer(in.type) || (!moves(in.a) && !moves(in.b))) return std::nullopt;
    const row_and_column& a = forms_[in.a];
    const auto is_constant = [&](id at) { return out_.result().is_constant(renamed_[at]); };
    const auto bits = [&](id at) { return out_.result()[renamed_[at]].immediate; };
    switch (in.code) {
      case op::column: return a;
      case op::cast:
        if (size_of(in.type) > size_of(kernel_[in.a].type)) return std::nullopt;
        return row_and_column{a.of_row, a.of_column, out_.cast(in.type, a.rest)};
      case op::negate: return times(a, ~std::uint64_t{0});
      case op::add:
      case op::subtract: {
        const row_and_column b = times(forms_[in.b], in.code == op::add ? 1 : ~std::uint64_t{0});
        return row_and_column{a.of_row + b.of_row, a.of_column + b.of_column, out_.apply(op::add, a.rest, b.rest)};
      }
      case op::multiply:
        if (is_constant(in.a)) return times(forms_[in.b], bits(in.a));
        return is_constant(in.b) ? std::optional(times(a, bits(in.b))) : std::nullopt;
      case op::shift_left:
        if (!is_constant(in.b) || bits(in.b) >= bits_of(in.type)) return std::nullopt;
        return times(a, std::uint64_t{1} << bits(in.b));
      default: return std::nullopt;
    }
  }

  const function& kernel_;
  const support::interval columns_;
  builder out_;
  std::vector<id> renamed_;
  std::vector<row_and_column> forms_;
  std::array<id, dimensions> indices_{};
  id flat_ = none;  ///< The row × the number of columns + the column.
};

}  // namespace

function flatten_columns(const function& kernel, support::interval columns) {
  return flattening(kernel, columns).run();
}

}  // namespace yoke::ir
