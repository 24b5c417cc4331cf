#include "opencl_c/opencl_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ir/faults.hpp"
#include "ir/outline.hpp"
#include "opencl_c/atomics.hpp"
#include "opencl_c/expressions.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

using opencl::type_name;

/// OpenCL guarantees only 1024 bytes of arguments.
constexpr std::size_t most_arguments = 96;

class printer {
 public:
  printer(const function& kernel, bool for_cpu)
      : kernel_(legalize(expand_maths(kernel))),
        shape_(kernel_),
        written_(written_arrays(kernel_)),
        for_cpu_(for_cpu) {}

  opencl_source run() {
    find_inputs();
    line("#pragma OPENCL FP_CONTRACT OFF");
    if (std::any_of(kernel_.code.begin(), kernel_.code.end(),
                    [](const instruction& in) { return in.type == scalar::f64; })) {
      line("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    }
    for (std::size_t k = 0; k < kernel_.tables.size(); ++k) {
      line("__constant uint table{}[] = {{{:#x}}};", k, fmt::join(kernel_.tables[k], ", "));
    }
    out_.text += opencl::atomic_functions(kernel_);
    print_kernel(guarded_kernel, true);
    if (for_cpu_) print_kernel(unguarded_kernel, false);
    return std::move(out_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    out_.text.append(2 * depth_, ' ');
    out_.text += fmt::format(format, std::forward<Arguments>(arguments)...);
    if (out_.text.back() == '{') ++depth_;
    out_.text += '\n';
  }

  void close(std::string_view text = "}") {
    --depth_;
    line("{}", text);
  }

  void find_inputs() {
    std::set<std::uint32_t> aliases;
    std::set<std::uint32_t> arrays;
    std::set<std::uint32_t> slots;
    for (id at = 0; at < kernel_.size(); ++at) {
      const auto immediate = static_cast<std::uint32_t>(kernel_[at].immediate);
      if (kernel_[at].code == op::argument) slots.insert(immediate);
      if (!is_access(kernel_[at].code) || kernel_.array_of(at).is_private()) continue;
      arrays.insert(immediate);
      aliases.insert(kernel_.array_of(at).alias);
    }
    out_.aliases.assign(aliases.begin(), aliases.end());
    out_.arrays.assign(arrays.begin(), arrays.end());
    out_.slots.assign(slots.begin(), slots.end());
  }

  void print_signature(std::string_view name) {
    std::vector<std::string> words;
    for (unsigned d = 0; d < dimensions; ++d)
      words.insert(words.end(), {fmt::format("first{}", d), fmt::format("extent{}", d)});
    for (const std::uint32_t array : out_.arrays) words.push_back(fmt::format("offset{}", array));
    for (const std::uint32_t slot : out_.slots) words.push_back(fmt::format("value{}", slot));
    out_.packed = out_.aliases.size() + words.size() > most_arguments;

    std::vector<std::string> parameters;
    parameters.reserve(out_.aliases.size() + words.size());
    for (const std::uint32_t alias : out_.aliases) {
      parameters.push_back(fmt::format("__global {}char* restrict memory{}", written_[alias] ? "" : "const ", alias));
    }
    if (out_.packed) {
      parameters.emplace_back("__global const long* restrict words");
    } else {
      for (const std::string& word : words) parameters.push_back("long " + word);
    }
    line("__kernel void {}({}) {{", name, fmt::join(parameters, ", "));
    for (std::size_t k = 0; out_.packed && k < words.size(); ++k) line("const long {} = words[{}];", words[k], k);
  }

  /// The type of a pointer to an array's elements. Where one memory is written under several types, C's aliasing rules
  /// would let the compiler reorder the accesses, unless they are volatile.
  [[nodiscard]] std::string pointer_type(std::uint32_t array) const {
    const array_info& info = kernel_.arrays[array];
    const bool punned = std::any_of(out_.arrays.begin(), out_.arrays.end(), [&](std::uint32_t other) {
      return kernel_.arrays[other].alias == info.alias && kernel_.arrays[other].type != info.type;
    });
    const char* qualifier = punned ? "volatile " : "";
    return fmt::format("__global {}{}*", written_[array] ? qualifier : "const ", type_name(info.type));
  }

  void print_kernel(std::string_view name, bool guarded) {
    print_signature(name);
    for (unsigned d = dimensions - kernel_.rank; guarded && kernel_.team == 0 && d < dimensions; ++d) {
      line("if ((long)get_global_id({}) >= extent{}) return;", column_dimension - d, d);
    }
    for (const std::uint32_t array : out_.arrays) {
      line("{0} array{1} = ({0})(memory{2} + offset{1});", pointer_type(array), array, kernel_.arrays[array].alias);
    }
    if (kernel_.team != 0) open_team(guarded);
    for (id at = 0; at < kernel_.size(); ++at) print(at);
    if (kernel_.team != 0) close();
    close();
  }

  void open_team(bool guarded) {
    for (std::size_t k = 0; k < kernel_.arrays.size(); ++k) {
      if (kernel_.arrays[k].of_team)
        line("__local {} array{}[{}];", type_name(kernel_.arrays[k].type), k, kernel_.team);
    }
    if (guarded) {
      line("for (int turn = 0; turn < {}; turn += get_local_size(0)) {{", kernel_.team);
    } else {
      line("{{");
    }
    line("const long member = {}get_local_id(0);", guarded ? "turn + " : "");
  }

  [[nodiscard]] std::string element(id access) const {
    const std::int64_t spacing = kernel_.array_of(access).spacing();
    return fmt::format("array{}[v{}{}]", kernel_[access].immediate, kernel_[access].a,
                       spacing == 1 ? "" : fmt::format(" * {}", spacing));
  }

  [[nodiscard]] std::string result(id at) const {
    const instruction& in = kernel_[at];
    switch (in.code) {
      case op::argument: return opencl::from_word(in.type, fmt::format("value{}", in.immediate));
      case op::index:
        if (kernel_.team != 0 && in.immediate == column_dimension) return "member";
        return fmt::format("first{} + (long)get_global_id({})", in.immediate, column_dimension - in.immediate);
      case op::get: return fmt::format("v{}", in.a);
      case op::load: return in.b == none ? element(at) : fmt::format("v{} ? {} : 0", in.b, element(at));
      case op::atomic_add:
      case op::atomic_min:
      case op::atomic_max: return fmt::format("{}(&{}, v{})", opencl::atomic_name(in), element(at), in.b);
      default: return opencl::expression(in);
    }
  }

  [[nodiscard]] bool may_accumulate_floats(id loop) const {
    return std::any_of(&kernel_[loop], &kernel_[shape_.end(loop)], [&](const instruction& in) {
      return is_float(in.type) && (in.code == op::set || (in.code == op::load && written_[in.immediate]));
    });
  }

  [[nodiscard]] bool is_last_store_of_team(id at) const {
    const auto is_one = [&](const instruction& in) {
      return in.code == op::store && kernel_.arrays[in.immediate].of_team;
    };
    return is_one(kernel_[at]) && std::none_of(kernel_.code.begin() + at + 1, kernel_.code.end(), is_one);
  }

  void print(id at) {
    const instruction& in = kernel_[at];
    switch (in.code) {
      case op::variable: return line("{} v{} = v{};", type_name(in.type), at, in.a);
      case op::set: return line("v{} = v{};", in.a, in.b);
      case op::store:
        line("{} = v{};", element(at), in.b);
        if (is_last_store_of_team(at)) line("barrier(CLK_LOCAL_MEM_FENCE);");
        return;
      case op::clear:
        return line("{} array{}[{}] = {{0}};", type_name(in.type), in.immediate,
                    kernel_.arrays[in.immediate].private_count);
      case op::if_begin: return line("if (v{}) {{", in.a);
      case op::else_begin:
        if (kernel_[at + 1].code != op::if_end) close("} else {");
        return;
      case op::loop_begin:
        // Intel's CPU compiler would reorder the sum. Compilers that do not know the pragma must ignore it.
        if (may_accumulate_floats(at)) line("#pragma clang loop vectorize(disable) interleave(disable)");
        line("for (;;) {{");
        // The braces keep the goto that continues from jumping past declarations.
        if (shape_.continues(at)) line("{{");
        return;
      case op::loop_test: return line("if (!v{}) break;", in.a);
      case op::loop_next:
        if (shape_.continues(shape_.parent(at))) close(fmt::format("}} next{}:;", shape_.parent(at)));
        return;
      case op::if_end:
      case op::loop_end: return close();
      case op::break_loop: return line("break;");
      case op::continue_loop: return line("goto next{};", shape_.loop_of(at));
      case op::finish: return line("return;");
      default: return line("const {} v{} = {};", type_name(in.type), at, result(at));
    }
  }

  const function kernel_;
  const outline shape_;
  const std::vector<bool> written_;
  const bool for_cpu_;
  opencl_source out_;
  std::size_t depth_ = 0;
};

}  // namespace

opencl_source to_opencl(const function& kernel, bool for_cpu) {
  if (kernel.guards && kernel.guards->abrupt) return printer(*kernel.guards->abrupt, for_cpu).run();
  return printer(kernel, for_cpu).run();
}

}  // namespace yoke::ir
