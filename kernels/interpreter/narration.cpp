// What yoke::inspect_item tells of an item.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <yoke/error.hpp>

#include "interpreter/interpreter.hpp"
#include "interpreter/onlooker.hpp"
#include "ir/outline.hpp"

namespace yoke::ir {
namespace {

using results = std::span<const std::uint64_t>;

constexpr std::size_t most_lines = 10'000;

class narrator {
 public:
  narrator(const function& kernel, const bindings& bound) : kernel_(kernel), shape_(kernel), bound_(bound) {}
  narrator(const narrator&) = delete;
  narrator& operator=(const narrator&) = delete;
  ~narrator() {
    std::for_each(journal_.rbegin(), journal_.rend(),
                  [](const overwritten& old) { std::memcpy(old.place, &old.bits, old.bytes); });
  }

  /// As a kernel of its own, which has the maths library.
  [[nodiscard]] std::uint64_t compute(const instruction& in, results values) const {
    function alone;
    alone.arrays.push_back({in.type == scalar::boolean ? scalar::u8 : in.type, sizeof(std::uint64_t)});
    std::array<std::uint64_t, 3> arguments{};
    instruction copy = in;
    for (id* operand : {&copy.a, &copy.b, &copy.c}) {
      if (*operand == none) continue;
      arguments[alone.size()] = values[*operand];
      alone.code.push_back({.code = op::argument, .type = kernel_[*operand].type, .immediate = alone.size()});
      *operand = alone.size() - 1;
    }
    const id result = alone.size();
    const scalar stored = alone.arrays[0].type;
    alone.code.insert(
        alone.code.end(),
        {copy, {op::cast, stored, result}, {op::constant, scalar::i64}, {op::store, stored, result + 2, result + 1}});
    std::uint64_t bits = 0;
    const detail::memory cell{&bits, 1, sizeof bits, stored};
    interpret(alone, {arguments, {&cell, 1}}, box{}, {}, races::ignore);
    return wrap(in.type, bits);
  }

  void keep(id at, void* place) {
    if (!is_write(kernel_[at].code) || kernel_.array_of(at).is_private()) return;
    overwritten& old = journal_.emplace_back(overwritten{place, size_of(kernel_[at].type)});
    std::memcpy(&old.bits, place, old.bytes);
  }

  bool tell(id at, results values) {
    const std::string line = line_for(at, values);
    if (line.empty()) return true;
    text += line + '\n';
    if (++lines_ < most_lines) return true;
    text += fmt::format("The item goes on after these {} lines.\n", most_lines);
    return false;
  }

  std::string text;

 private:
  struct overwritten {
    void* place;
    std::size_t bytes;
    std::uint64_t bits = 0;
  };

  [[nodiscard]] std::string shown(id at, results values) const {
    const scalar type = kernel_[at].type;
    if (type == scalar::boolean) return values[at] != 0 ? "true" : "false";
    if (type == scalar::f32) return fmt::to_string(std::bit_cast<float>(static_cast<std::uint32_t>(values[at])));
    return type == scalar::f64 ? fmt::to_string(std::bit_cast<double>(values[at]))
                               : fmt::to_string(number_of(type, values[at]));
  }

  [[nodiscard]] std::string access_line(id at, results values) const {
    const instruction& in = kernel_[at];
    if (in.where.line == 0 || (in.code == op::load && in.b != none && values[in.b] == 0)) return "";
    const std::string element =
        fmt::format("element {} of {}", shown(in.a, values), describe_array(kernel_, bound_, in.immediate));
    const std::string where = fmt::format("{}:{}:", in.where.file, in.where.line);
    if (in.code == op::load) return fmt::format("{} reads {} from {}", where, shown(at, values), element);
    if (in.code == op::store) return fmt::format("{} writes {} to {}", where, shown(in.b, values), element);
    return fmt::format("{} {} of {} finds {} in {}", where, name_of(in.code), shown(in.b, values), shown(at, values),
                       element);
  }

  [[nodiscard]] std::string test_line(id at, results values) const {
    const instruction& loop = kernel_[shape_.parent(at)];
    const bool goes_on = values[kernel_[at].a] != 0;
    if (!loop.is_member_loop()) return goes_on ? "  begins a pass of the loop" : "  ends the loop";
    if (!goes_on || loop.member_dimension() != column_dimension) return "";
    const point member = member_of(kernel_, shape_, at, [&](id counter) { return values[counter]; }).value_or(point{});
    return fmt::format("member {}:", describe_member(kernel_, member));
  }

  /// Whether it only counts a team's members.
  [[nodiscard]] bool is_of_member_loop(id at) const {
    const id loop = shape_.parent(at);
    return loop != none && kernel_[loop].is_member_loop() && (at < shape_.test(loop) || at > shape_.middle(loop));
  }

  [[nodiscard]] std::string line_for(id at, results values) const {
    const instruction& in = kernel_[at];
    if (is_access(in.code)) return access_line(at, values);
    if (in.code == op::if_begin) return values[in.a] != 0 ? "  takes the branch" : "  passes the branch by";
    if (in.code == op::loop_test) return test_line(at, values);
    if (is_jump(in.code))
      return in.code == op::finish ? "  returns" : in.code == op::break_loop ? "  breaks" : "  continues";
    if (!is_pure(in.code) || in.a == none || in.code == op::column || in.code == op::expecting || is_of_member_loop(at))
      return "";
    std::vector<std::string> operands;
    for (const id operand : in.operands()) {
      if (operand != none) operands.push_back(shown(operand, values));
    }
    if (in.code == op::cast && operands[0] == shown(at, values)) return "";
    return fmt::format("  {}({}) = {}", name_of(in.code), fmt::join(operands, ", "), shown(at, values));
  }

  const function& kernel_;
  const outline shape_;
  const bindings& bound_;
  std::vector<overwritten> journal_;
  std::size_t lines_ = 0;
};

}  // namespace

std::string narrate(const function& kernel, const bindings& bound, const point& item, const origin& source) {
  narrator teller(kernel, bound);
  const auto compute = [&](const instruction& in, results values) { return teller.compute(in, values); };
  const auto touches = [&](id at, void* place) { teller.keep(at, place); };
  const auto goes_on_after = [&](id at, results values) { return teller.tell(at, values); };
  try {
    interpret(kernel, bound, item, source, onlooker{compute, touches, goes_on_after});
  } catch (const error& fault) {
    const std::string_view message = fault.what();
    teller.text += fmt::format("{}\n", message.substr(0, message.find('\n')));
  }
  return std::move(teller.text);
}

}  // namespace yoke::ir
