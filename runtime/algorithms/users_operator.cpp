#include "algorithms/users_operator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <yoke/error.hpp>

#include "data/buffer_state.hpp"
#include "hashing.hpp"
#include "interpreter/interpreter.hpp"
#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"

namespace yoke::runtime {
namespace {

/// The operator as a kernel of one item, which stores what it makes of the first two elements in the third.
class operator_kernel {
 public:
  operator_kernel(const item_function& combine, ir::scalar type, const ir::origin& source) : source_(source) {
    recorded_ = ir::record_trace([&] {
      detail::record_parameter(ir::scalar::i64);
      const detail::array_handle array = detail::record_array({words_.data(), 3, sizeof(std::uint64_t), type});
      const auto element = [&](int k) { return detail::record_element(array, detail::operand_of(k), {}); };
      const std::array operands{detail::record_variable(type, element(0)), detail::record_variable(type, element(1))};
      const detail::operand value = combine(operands);
      detail::operand result = element(2);
      detail::record_assignment(result, value);
    });
    ir::launch_layout layout;
    ir::find_layout(layout, 1, {}, recorded_.arrays);
    kernel_ = ir::to_function(recorded_, {}, layout, source);
    for (const detail::memory& array : recorded_.arrays)
      recorded_.values.push_back(static_cast<std::uint64_t>(array.count));
  }

  /// Nothing if it changes an array of the user's, reads one that is away from the host, or leaves its bounds.
  std::optional<std::uint64_t> operator()(std::uint64_t a, std::uint64_t b) {
    const std::vector<bool> written = ir::written_arrays(kernel_);
    for (std::size_t k = 1; k < written.size(); ++k) {
      const std::shared_ptr<buffer_state> buffer = buffer_state::at(ir::address_of(recorded_.arrays[k]));
      if (!kernel_.arrays[k].is_private() && (written[k] || (buffer && !buffer->is_home()))) return std::nullopt;
    }
    words_ = {a, b, 0};
    try {
      ir::interpret(kernel_, {recorded_.values, recorded_.arrays}, {}, source_, ir::races::ignore);
    } catch (const bounds_error&) {
      return std::nullopt;
    }
    return ir::wrap(recorded_.arrays[0].type, words_[2]);
  }

  [[nodiscard]] bool is_symmetric() const {
    return std::ranges::none_of(kernel_.code, [](const ir::instruction& in) { return ir::is_control(in.code); }) &&
           formula(false) == formula(true);
  }

 private:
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
      if (in.code == ir::op::load && in.immediate == 0) operands = {(kernel_[in.a].immediate == 0) == is_exchanged};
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
  std::array<std::uint64_t, 3> words_{};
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

// An operator need not be right for values that the kernel never gives, so it is only tried on what it has made itself.
void refuse_broken_laws(operator_kernel& combine, ir::scalar type, std::uint64_t identity, const ir::origin& source) {
  const auto require = [&](std::uint64_t a, std::uint64_t b, std::uint64_t expected, const char* remedy) {
    const std::optional<std::uint64_t> result = combine(a, b);
    if (!result || are_alike(type, expected, *result, expected == identity ? 0 : 1e-3)) return;
    throw usage_error(fmt::format("{} has a reduction with the identity {}, whose operator makes {} of {} and {}.\n{}",
                                  source.prefix(), text_of(type, identity), text_of(type, *result), text_of(type, a),
                                  text_of(type, b), remedy));
  };
  require(identity, identity, identity,
          "The identity is used many times, so it must leave every value unchanged, as 0 does in a sum. Combine a "
          "starting value with the result instead.");
  for (const std::uint64_t number : {2U, 3U}) {
    const std::optional<std::uint64_t> made =
        combine(identity, ir::evaluate(ir::op::cast, type, ir::scalar::u64, number));
    if (!made) continue;
    constexpr const char* remedy =
        "Both operands may be partial results, so the operator must be associative and treat them alike. Transform "
        "each item's value in the kernel, and only combine in the operator.";
    require(identity, *made, *made, remedy);
    require(*made, identity, *made, remedy);
  }
}

}  // namespace

bool examine_operator(const item_function& combine, ir::scalar type, std::uint64_t identity, const ir::origin& source) {
  // Hashes of this thread's recent operators that passed, with the answer in the lowest bit.
  thread_local std::array<std::uint64_t, 16> passed{};
  std::uint64_t hash = combine.hash();
  support::mix(hash, type, identity);
  std::uint64_t& remembered = passed[hash / 2 % passed.size()];
  if (remembered / 2 != hash / 2) {
    const ir::standard_float_mode mode;
    operator_kernel kernel(combine, type, source);
    refuse_broken_laws(kernel, type, identity, source);
    remembered = hash / 2 * 2 + (kernel.is_symmetric() ? 1 : 0);
  }
  return remembered % 2 == 1;
}

}  // namespace yoke::runtime
