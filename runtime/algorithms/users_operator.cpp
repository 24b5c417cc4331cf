#include "algorithms/users_operator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <yoke/error.hpp>

#include "data/buffer_state.hpp"
#include "hashing.hpp"
#include "interpreter/onlooker.hpp"
#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"

namespace yoke::runtime {
namespace {

/// The bits of a value's leaves.
using value_bits = std::vector<std::uint64_t>;

/// The operator as a kernel of one item. Each leaf has an array of three: the two operands, and then the result.
class operator_kernel {
 public:
  operator_kernel(const item_function& combine, std::size_t count, const ir::origin& source)
      : source_(source), words_(count) {
    recorded_ = ir::record_trace([&] {
      detail::record_index();
      const auto element = [&](std::size_t leaf, int k) {
        const detail::memory array{words_[leaf].data(), 3, sizeof(std::uint64_t), combine.type(leaf)};
        return detail::record_element(detail::record_array(array), detail::operand_of(k), {});
      };
      leaves operands;
      for (std::size_t k = 0; k < 2 * count; ++k)
        operands.push_back(detail::record_variable(combine.type(k % count), element(k % count, k < count ? 0 : 1)));
      const leaves value = combine(operands);
      for (std::size_t leaf = 0; leaf < count; ++leaf) {
        detail::operand result = element(leaf, 2);
        detail::record_assignment(result, value[leaf]);
      }
    });
    ir::launch_layout layout;
    ir::find_layout(layout, 1, {}, recorded_.arrays);
    kernel_ = ir::to_function(recorded_, {}, layout, source);
    for (const detail::memory& array : recorded_.arrays)
      recorded_.values.push_back(static_cast<std::uint64_t>(array.count));
  }

  /// Nothing if it changes an array of the user's, reads one that is away from the host, faults, or runs on and on.
  std::optional<value_bits> operator()(const value_bits& a, const value_bits& b) {
    const std::vector<bool> written = ir::written_arrays(kernel_);
    for (std::size_t k = words_.size(); k < written.size(); ++k) {
      const std::shared_ptr<buffer_state> buffer = buffer_state::at(ir::address_of(recorded_.arrays[k]));
      if (!kernel_.arrays[k].is_private() && (written[k] || (buffer && !buffer->is_home()))) return std::nullopt;
    }
    for (std::size_t leaf = 0; leaf < words_.size(); ++leaf) words_[leaf] = {a[leaf], b[leaf], 0};
    if (!runs_to_its_end()) return std::nullopt;
    value_bits result(words_.size());
    for (std::size_t leaf = 0; leaf < result.size(); ++leaf) result[leaf] = ir::wrap(type_of(leaf), words_[leaf][2]);
    return result;
  }

  [[nodiscard]] ir::scalar type_of(std::size_t leaf) const { return recorded_.arrays[leaf].type; }

  [[nodiscard]] operator_form form() const {
    if (std::ranges::any_of(kernel_.code, ir::is_control, &ir::instruction::code) || formula(false) != formula(true))
      return operator_form::in_order;
    return std::ranges::all_of(kernel_.code, [&](const ir::instruction& in) { return suits_a_sum(in); })
               ? operator_form::sum
               : operator_form::commuting;
  }

 private:
  /// Whether it touches only the leaves' arrays, and what it stores in one is the sum of that leaf's two operands.
  [[nodiscard]] bool suits_a_sum(const ir::instruction& in) const {
    if (!ir::is_access(in.code)) return true;
    if (in.immediate >= words_.size()) return false;
    if (in.code == ir::op::load) return true;
    const auto is_operand = [&](ir::id at) {
      return kernel_[at].code == ir::op::load && kernel_[at].immediate == in.immediate;
    };
    const ir::instruction& value = kernel_[in.b];
    return value.code == ir::op::add && is_operand(value.a) && is_operand(value.b) &&
           kernel_[value.a].a != kernel_[value.b].a;
  }

  [[nodiscard]] bool runs_to_its_end() const {
    const ir::function expanded = ir::expand_maths(kernel_);
    std::int64_t steps_left = 1'000'000;
    const auto compute = [&](const ir::instruction& in, std::span<const std::uint64_t> results) {
      const auto of = [&](ir::id at) { return at == ir::none ? 0 : results[at]; };
      return ir::evaluate(in.code, in.type, expanded[in.a].type, of(in.a), of(in.b), of(in.c));
    };
    const auto touches = [](ir::id /*access*/, void* /*place*/) {};
    const auto goes_on = [&](ir::id /*done*/, std::span<const std::uint64_t> /*results*/) { return --steps_left > 0; };
    try {
      ir::interpret(expanded, {recorded_.values, recorded_.arrays}, {}, source_, {compute, touches, goes_on});
    } catch (const error&) {
      return false;
    }
    return steps_left > 0;
  }

  static bool commutes(ir::op code) {
    using enum ir::op;
    return code == add || code == multiply || code == bit_and || code == bit_or || code == bit_xor || code == min ||
           code == max || code == logical_and || code == logical_or || code == equal || code == not_equal ||
           code == fma;
  }

  /// A hash of all that the kernel does, in which the order of commuting operands does not count.
  [[nodiscard]] std::uint64_t formula(bool is_exchanged) const {
    std::vector<std::uint64_t> hashes(kernel_.size());
    std::uint64_t effects = 0;
    const auto of = [&](ir::id at) { return at == ir::none ? 0 : hashes[at]; };
    for (ir::id at = 0; at < kernel_.size(); ++at) {
      ir::instruction in = kernel_[at];
      if (in.code == ir::op::select) in = as_extreme(in);
      std::array operands{of(in.a), of(in.b), of(in.c)};
      if (in.code == ir::op::load && in.immediate < words_.size())
        operands = {(kernel_[in.a].immediate == 0) == is_exchanged};
      if (commutes(in.code) && operands[0] > operands[1]) std::swap(operands[0], operands[1]);
      support::mix(hashes[at], in.code, in.type, in.immediate, operands[0], operands[1], operands[2]);
      if (ir::is_write(in.code)) support::mix(effects, hashes[at]);
    }
    return effects;
  }

  /// `select(a < b, a, b)` and the like as a minimum or a maximum.
  [[nodiscard]] ir::instruction as_extreme(const ir::instruction& choice) const {
    const ir::instruction& test = kernel_[choice.a];
    if ((test.code != ir::op::less && test.code != ir::op::less_equal) ||
        std::minmax(test.a, test.b) != std::minmax(choice.b, choice.c))
      return choice;
    return {test.a == choice.b ? ir::op::min : ir::op::max, choice.type, choice.b, choice.c};
  }

  const ir::origin& source_;
  std::vector<std::array<std::uint64_t, 3>> words_;
  ir::trace recorded_;
  ir::function kernel_;
};

double real_of(ir::scalar type, std::uint64_t bits) {
  return std::bit_cast<double>(ir::evaluate(ir::op::cast, ir::scalar::f64, type, bits));
}

/// `rounding` is the part by which floating-point numbers may differ.
bool are_alike(ir::scalar type, std::uint64_t a, std::uint64_t b, double rounding) {
  if (a == b || !ir::is_float(type)) return a == b;
  const double x = real_of(type, a);
  const double y = real_of(type, b);
  return (std::isnan(x) && std::isnan(y)) || (std::isfinite(x) && std::abs(x - y) <= rounding * std::abs(x));
}

std::string text_of(ir::scalar type, std::uint64_t bits) {
  return ir::is_float(type) ? fmt::format("{:g}", real_of(type, bits)) : fmt::format("{}", ir::number_of(type, bits));
}

std::string text_of(const operator_kernel& combine, const value_bits& value) {
  std::vector<std::string> numbers(value.size());
  for (std::size_t leaf = 0; leaf < value.size(); ++leaf) numbers[leaf] = text_of(combine.type_of(leaf), value[leaf]);
  return value.size() == 1 ? numbers[0] : fmt::format("{{{}}}", fmt::join(numbers, ", "));
}

// An operator need not be right for values that the kernel never gives, so it is only tried on what it has made itself.
void refuse_broken_laws(operator_kernel& combine, const value_bits& identity, const ir::origin& source) {
  const auto require = [&](const value_bits& a, const value_bits& b, const value_bits& expected, const char* remedy) {
    const std::optional<value_bits> result = combine(a, b);
    for (std::size_t leaf = 0; result && leaf < identity.size(); ++leaf) {
      if (are_alike(combine.type_of(leaf), expected[leaf], (*result)[leaf], expected == identity ? 0 : 1e-3)) continue;
      throw usage_error(fmt::format(
          "{} has a reduction with the identity {}, whose operator makes {} of {} and {}.\n{}", source.prefix(),
          text_of(combine, identity), text_of(combine, *result), text_of(combine, a), text_of(combine, b), remedy));
    }
  };
  require(identity, identity, identity,
          "The identity is used many times, so it must leave every value unchanged, as 0 does in a sum. Combine a "
          "starting value with the result instead.");
  for (const std::uint64_t number : {2U, 3U}) {
    value_bits trial(identity.size());
    for (std::size_t leaf = 0; leaf < trial.size(); ++leaf)
      trial[leaf] = ir::evaluate(ir::op::cast, combine.type_of(leaf), ir::scalar::u64, number);
    const std::optional<value_bits> made = combine(identity, trial);
    if (!made) continue;
    constexpr const char* remedy =
        "Both operands may be partial results, so the operator must be associative and treat them alike. Transform "
        "each item's value in the kernel, and only combine in the operator.";
    require(identity, *made, *made, remedy);
    require(*made, identity, *made, remedy);
  }
}

}  // namespace

operator_form examine_operator(const item_function& combine, std::span<const detail::operand> identity,
                               const ir::origin& source) {
  // Hashes of this thread's recent operators that passed, with the answer in the lowest two bits.
  thread_local std::array<std::uint64_t, 64> passed{};
  thread_local std::size_t count = 0;
  std::uint64_t hash = combine.hash();
  for (const detail::operand& leaf : identity) support::mix(hash, leaf.type, leaf.payload);
  auto* remembered = std::ranges::find(passed, hash / 4, [](std::uint64_t known) { return known / 4; });
  if (remembered == passed.end()) {
    const ir::standard_float_mode mode;
    operator_kernel kernel(combine, identity.size(), source);
    value_bits bits(identity.size());
    std::ranges::transform(identity, bits.begin(), &detail::operand::payload);
    refuse_broken_laws(kernel, bits, source);
    remembered = &passed[count++ % passed.size()];
    *remembered = hash / 4 * 4 + static_cast<std::uint64_t>(kernel.form());
  }
  return static_cast<operator_form>(*remembered % 4);
}

}  // namespace yoke::runtime
