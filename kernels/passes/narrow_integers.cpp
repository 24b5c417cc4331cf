// An index that is used lies inside its array, so where arrays are small, its low 32 bits tell all of it. Those follow
// from the low 32 bits of what is added and multiplied, however large the numbers on the way are.

#include <algorithm>

#include "analysis/index_steps.hpp"
#include "analysis/value_ranges.hpp"
#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

class narrowing {
 public:
  explicit narrowing(const function& kernel)
      : kernel_(kernel),
        shape_(kernel),
        ranges_(find_value_ranges(kernel)),
        steps_(steps_in_loops(kernel, shape_)),
        out_(kernel),
        renamed_(kernel.size(), none),
        low_words_(kernel.size()) {}

  function run() {
    std::vector<bool> is_wanted(kernel_.size());
    for (id at = kernel_.size(); at-- > 0;) {
      const instruction& in = kernel_[at];
      if (has_narrow_index(at)) is_wanted[in.a] = true;
      if (!is_wanted[at] || !follows_from_low_words(in)) continue;
      for (const id operand : in.operands()) {
        if (operand != none && is_word(operand)) is_wanted[operand] = true;
      }
    }
    for (id at = 0; at < kernel_.size(); ++at) {
      renamed_[at] = has_narrow_index(at) ? access(kernel_[at]) : may_be_narrow(at) ? narrowly(at) : plainly(at);
      if (is_wanted[at]) low_words_[at] = low_word_of(at);
    }
    return remove_dead_code(out_.finish());
  }

 private:
  /// A number's low 32 bits, as an i32 and a constant that is added to it.
  struct low_word {
    id rest = none;
    std::uint32_t constant = 0;
  };

  [[nodiscard]] bool is_word(id at) const { return is_integer(kernel_[at].type) && size_of(kernel_[at].type) >= 4; }

  /// Where a loop walks through an array, compilers keep one address, and unrolled passes add constants to it.
  [[nodiscard]] bool has_narrow_index(id at) const {
    const instruction& in = kernel_[at];
    if (!is_access(in.code) || !is_word(in.a) || !(kernel_.compact || kernel_.array_of(at).is_private())) return false;
    const id loop = shape_.loop_of(at);
    return loop == none || in.a < loop || steps_[in.a].value_or(0) == 0;
  }

  [[nodiscard]] bool follows_from_low_words(const instruction& in) const {
    constexpr std::array ring{op::add, op::subtract, op::multiply, op::bit_and, op::select};
    return in.code == op::cast ? is_word(in.a) : std::ranges::count(ring, in.code) > 0;
  }

  id word(std::uint32_t bits) { return out_.constant(scalar::i32, bits); }
  id whole(low_word of) {
    return of.rest == none ? word(of.constant) : out_.apply(op::add, of.rest, word(of.constant));
  }

  low_word low_word_of(id at) {
    const instruction& in = kernel_[at];
    if (in.code == op::constant) return {none, static_cast<std::uint32_t>(in.immediate)};
    if (!follows_from_low_words(in)) return {out_.cast(scalar::i32, renamed_[at])};
    if (in.code == op::cast) return low_words_[in.a];
    low_word a = low_words_[in.a];
    low_word b = low_words_[in.b];
    if (in.code == op::select) return {out_.select(renamed_[in.a], whole(b), whole(low_words_[in.c]))};
    if (in.code == op::add || in.code == op::subtract) {
      const id rest = b.rest == none ? a.rest : out_.apply(in.code, a.rest == none ? word(0) : a.rest, b.rest);
      return {rest, in.code == op::add ? a.constant + b.constant : a.constant - b.constant};
    }
    if (a.rest == none) std::swap(a, b);
    if (in.code == op::multiply && a.rest != none && b.rest == none)
      return {out_.apply(op::multiply, a.rest, word(b.constant)), a.constant * b.constant};
    return {out_.apply(in.code, whole(a), whole(b))};
  }

  /// The constant is added in 64 bits, so that it becomes a part of the instruction, and neighbours share an address.
  /// That needs the index less the constant to fit an i32, and an index of bytes may take all of its positive half.
  id access(instruction in) {
    low_word index = low_words_[in.a];
    const std::int64_t offset = static_cast<std::int32_t>(index.constant);
    const std::int64_t lowest = kernel_.arrays[in.immediate].stride > 1 ? -compact_limit : 0;
    if (index.rest == none || offset < lowest || offset > compact_limit) index = {whole(index)};
    const id rest = out_.cast(scalar::i64, index.rest);
    for (id* operand : {&in.b, &in.c}) *operand = *operand == none ? none : renamed_[*operand];
    in.a = out_.apply(op::add, rest, out_.cast(scalar::i64, word(index.constant)));
    return out_.add(in);
  }

  [[nodiscard]] bool fits_an_int(id at) const {
    return at == none || (is_integer(kernel_[at].type) && ranges_[at].within(value_range::of(scalar::i32)));
  }

  [[nodiscard]] bool may_be_narrow(id at) const {
    const instruction& in = kernel_[at];
    constexpr std::array plain{op::add,    op::subtract, op::multiply, op::divide, op::remainder,
                               op::negate, op::min,      op::max,      op::bit_and};
    if (!is_comparison(in.code) && (std::ranges::count(plain, in.code) == 0 || !fits_an_int(at))) return false;
    return size_of(kernel_[in.a].type) == 8 && fits_an_int(in.a) && fits_an_int(in.b);
  }

  id narrowly(id at) {
    const instruction& in = kernel_[at];
    const id a = out_.cast(scalar::i32, renamed_[in.a]);
    const id b = in.b == none ? none : out_.cast(scalar::i32, renamed_[in.b]);
    return out_.cast(in.type, out_.apply(in.code, a, b));
  }

  id plainly(id at) {
    const id copy = out_.copy(kernel_[at], renamed_);
    const bool is_small = (kernel_[at].code == op::index || kernel_[at].code == op::worker) && fits_an_int(at);
    return is_small ? out_.cast(scalar::i64, out_.cast(scalar::i32, copy)) : copy;
  }

  const function& kernel_;
  const outline shape_;
  const std::vector<value_range> ranges_;
  const std::vector<index_step> steps_;
  builder out_;
  std::vector<id> renamed_;
  std::vector<low_word> low_words_;
};

}  // namespace

function narrow_integers(const function& kernel) { return narrowing(kernel).run(); }

}  // namespace yoke::ir
