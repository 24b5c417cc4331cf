#include <yoke/language.hpp>

#include "fuzz/random_kernel.hpp"

namespace yoke::fuzz {
namespace {

using detail::operand;
using kind = statement::kind;

class tracer {
 public:
  tracer(const random_kernel& kernel, std::span<const detail::memory> arrays)
      : kernel_(kernel), arrays_(arrays), private_(arrays.size()), variables_(kernel.variables) {
    for (unsigned d = ir::dimensions - kernel.rank; d < ir::dimensions; ++d)
      indices_[d] = detail::record_parameter(scalar::i64);
  }

  void run(const std::vector<statement>& body) {
    for (const statement& s : body) run(s);
  }

 private:
  operand element(std::size_t array, const expression& index) {
    const operand at = value(index);
    return detail::record_element(
        kernel_.arrays[array].is_private ? private_[array] : detail::record_array(arrays_[array]), at, {});
  }

  operand value(const expression& e) {
    if (e.code == op::constant) return {e.number, 0, e.type};
    if (e.code == op::index) return indices_[e.number];
    if (e.code == op::get) return variables_[e.number];
    if (e.code == op::load) return element(e.number, e.operands[0]);
    // Compilers evaluate arguments in either order.
    std::array<operand, 3> in;
    const std::size_t count = e.operands.size();
    while_tracing([&] { ++calls_; });
    const bool backwards = calls_ % 2 == 0;
    for (std::size_t k = 0; k < count; ++k)
      in[backwards ? count - 1 - k : k] = value(e.operands[backwards ? count - 1 - k : k]);
    if (count == 1) return detail::record(e.code, e.type, in[0]);
    return count == 2 ? detail::record(e.code, e.type, in[0], in[1])
                      : detail::record(e.code, e.type, in[0], in[1], in[2]);
  }

  boolean truth(const expression& e) { return boolean(detail::record(op::cast, scalar::boolean, value(e))); }

  template <class T>
  void count(const statement& s) {
    const auto bound = [&](std::size_t k) {
      return var<T>(detail::record(op::cast, detail::scalar_of<T>(), value(s.values[k])));
    };
    const auto body = [&](const var<T>& k) {
      variables_[s.number] = k.handle();
      run(s.bodies[0]);
    };
    s.values[2].number == 1 ? for_(bound(0), bound(1), body) : for_(bound(0), bound(1), bound(2), body);
  }

  void choose(const statement& s) {
    branch chain = if_(truth(s.values[0]), [&] { run(s.bodies[0]); });
    for (std::size_t k = 1; k < s.values.size(); ++k)
      chain.else_if_([&] { return truth(s.values[k]); }, [&] { run(s.bodies[k]); });
    if (s.bodies.size() > s.values.size()) chain.else_([&] { run(s.bodies.back()); });
  }

  void run(const statement& s) {
    switch (s.is) {
      case kind::declare: variables_[s.number] = value(s.values[0]); break;
      case kind::assign: detail::record_assignment(variables_[s.number], value(s.values[0])); break;
      case kind::store: {
        operand place = element(s.number, s.values[0]);
        detail::record_assignment(place, value(s.values[1]));
        break;
      }
      case kind::declare_array:
        private_[s.number] =
            detail::record_private_array(kernel_.arrays[s.number].type, kernel_.arrays[s.number].count, {});
        break;
      case kind::branch: choose(s); break;
      case kind::while_loop: while_([&] { return truth(s.values[0]); }, [&] { run(s.bodies[0]); }); break;
      case kind::for_loop: s.values[0].type == scalar::i32 ? count<std::int32_t>(s) : count<std::int64_t>(s); break;
      case kind::leave: break_(); break;
      case kind::skip: continue_(); break;
      case kind::finish: return_(); break;
    }
  }

  const random_kernel& kernel_;
  std::span<const detail::memory> arrays_;
  std::vector<detail::array_handle> private_;
  std::vector<operand> variables_;
  std::array<operand, ir::dimensions> indices_;
  unsigned calls_ = 0;
};

}  // namespace

void trace(const random_kernel& kernel, std::span<const detail::memory> arrays) {
  tracer(kernel, arrays).run(kernel.body);
}

}  // namespace yoke::fuzz
