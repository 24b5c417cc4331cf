#include "opencl_c/opencl_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <yoke/error.hpp>

#include "ir/outline.hpp"
#include "opencl_c/atomics.hpp"
#include "opencl_c/expressions.hpp"
#include "opencl_c/vector_team.hpp"
#include "passes/passes.hpp"
#include "tiles/tiling.hpp"

namespace yoke::ir {
namespace {

using opencl::type_name;

/// OpenCL guarantees only 1024 bytes of arguments, and vectors leave gaps.
constexpr std::size_t most_arguments = 96;

class printer {
 public:
  printer(function kernel, bool for_cpu, std::int64_t team_workers)
      : kernel_(for_cpu ? std::move(kernel) : narrow_integers(kernel)),
        shape_(kernel_),
        written_(written_arrays(kernel_)),
        for_cpu_(for_cpu) {
    out_.team_workers = team_workers;
    static_cast<kernel_inputs&>(out_) = inputs_of(kernel_);
  }

  /// Makes the team's workers the lanes of one work-item, and returns the part of the work that vectors do.
  double take_workers_as_lanes() {
    std::vector<bool> are_volatile(kernel_.arrays.size());
    for (const std::uint32_t array : out_.arrays) are_volatile[array] = is_volatile(array);
    vectors_.emplace(kernel_, shape_, out_.team_workers, std::move(are_volatile));
    lanes_ = std::exchange(out_.team_workers, 1);
    return vectors_->part_in_vectors();
  }

  opencl_source run() {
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
    if (for_cpu_ && !kernel_.has_teams()) print_kernel(unguarded_kernel, false);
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

  void print_signature(std::string_view name) {
    std::vector<std::string> words;
    for (unsigned d = 0; d < dimensions; ++d)
      words.insert(words.end(), {fmt::format("first{}", d), fmt::format("extent{}", d)});
    for (const std::uint32_t array : out_.arrays) words.push_back(fmt::format("offset{}", array));
    for (const std::uint32_t slot : out_.slots) words.push_back(fmt::format("value{}", slot));
    out_.packed = out_.aliases.size() + words.size() > most_arguments;

    constexpr std::size_t each = opencl_source::words_in_vector;
    std::vector<std::string> parameters;
    parameters.reserve(out_.aliases.size() + words.size());
    for (const std::uint32_t alias : out_.aliases) {
      // With `restrict`, a compiler may move accesses across a barrier.
      const char* alone = written_[alias] && out_.team_workers > 1 && !is_tiled_ ? "" : "restrict ";
      parameters.push_back(fmt::format("__global {}char* {}memory{}", written_[alias] ? "" : "const ", alone, alias));
    }
    if (out_.packed) {
      parameters.emplace_back("__global const long* restrict words");
    } else {
      for (std::size_t k = 0; k * each < words.size(); ++k)
        parameters.push_back(fmt::format("long{} words{}", each, k));
    }
    if (kernel_.has_teams()) line("__attribute__((reqd_work_group_size({}, 1, 1)))", out_.team_workers);
    line("__kernel void {}({}) {{", name, fmt::join(parameters, ", "));
    for (std::size_t k = 0; k < words.size(); ++k) {
      if (out_.packed) {
        line("const long {} = words[{}];", words[k], k);
      } else {
        line("const long {} = words{}.s{:x};", words[k], k / each, k % each);
      }
    }
  }

  /// Where one memory is written under several types, C's aliasing rules would let the compiler reorder the accesses.
  [[nodiscard]] bool is_volatile(std::size_t array) const {
    const array_info& info = kernel_.arrays[array];
    return written_[array] && std::ranges::any_of(out_.arrays, [&](std::uint32_t other) {
             return kernel_.arrays[other].alias == info.alias && kernel_.arrays[other].type != info.type;
           });
  }

  [[nodiscard]] const char* qualifier_of(std::size_t array) const {
    return is_volatile(array) ? "volatile " : written_[array] ? "" : "const ";
  }

  [[nodiscard]] std::string pointer_type(std::uint32_t array) const {
    return fmt::format("__global {}{}*", qualifier_of(array), type_name(kernel_.arrays[array].type));
  }

  void print_kernel(std::string_view name, bool guarded) {
    print_signature(name);
    for (unsigned d = dimensions - kernel_.rank; guarded && !kernel_.has_teams() && d < dimensions; ++d) {
      line("if ((long)get_global_id({}) >= extent{}) return;", column_dimension - d, d);
    }
    for (const std::uint32_t array : out_.arrays) {
      line("{0} array{1} = ({0})(memory{2} + offset{1});", pointer_type(array), array, kernel_.arrays[array].alias);
    }
    for (std::size_t k = 0; k < kernel_.arrays.size(); ++k) {
      const array_info& array = kernel_.arrays[k];
      const char* space = out_.team_workers > 1 || vectors_ ? "__local " : "";
      // A GPU's compiler joins loads of neighbouring elements only where it knows them to be aligned.
      const char* aligned = for_cpu_ ? "" : " __attribute__((aligned(16)))";
      if (array.of_team) line("{}{} array{}[{}]{};", space, type_name(array.type), k, array.private_count, aligned);
    }
    if (vectors_) {
      const auto add_line = [&](const std::string& text) {
        if (text == "}") return close();
        line("{}", text);
      };
      const auto as_scalar = [&](id at) { print(at); };
      vectors_->print({add_line, as_scalar});
    } else {
      for (id at = 0; at < kernel_.size(); ++at) print(at);
    }
    close();
  }

  [[nodiscard]] std::string element(id access) const {
    if (vectors_ && kernel_.array_of(access).is_per_lane())
      return fmt::format("array{}[v{} * {} + lane]", kernel_[access].immediate, kernel_[access].a, lanes_);
    const std::int64_t spacing = kernel_.array_of(access).spacing();
    return fmt::format("array{}[v{}{}]", kernel_[access].immediate, kernel_[access].a,
                       spacing == 1 ? "" : fmt::format(" * {}", spacing));
  }

  static std::string word_for(const instruction& argument) {
    if (!is_tile_value(argument)) return fmt::format("value{}", argument.immediate);
    switch (const auto [what, of] = tile_value::in_slot(argument.immediate); what) {
      case tile_value::kind::first: return fmt::format("first{}", of);
      case tile_value::kind::extent: return fmt::format("extent{}", of);
      case tile_value::kind::group: return fmt::format("get_group_id({})", column_dimension - of);
      case tile_value::kind::groups: return fmt::format("get_num_groups({})", column_dimension - of);
      default: return fmt::format("(size_t)array{}", of);
    }
  }

  /// A run of a tiled function is one access to a vector: at its first load, or its last store.
  void print_in_run(id at) {
    const instruction& in = kernel_[at];
    const id place = place_in_run(kernel_, at);
    const std::string type = fmt::format("{}{}", type_name(in.type), run_length(in.type));
    const std::string run = fmt::format("*(__{} {}{}*)&{}", kernel_.array_of(at).of_team ? "local" : "global",
                                        qualifier_of(in.immediate), type, element(at));
    if (in.code == op::load) {
      if (place == 0) line("const {} run{} = {};", type, at, run);
      line("const {} v{} = run{}.s{};", type_name(in.type), at, at - place, place);
    } else if (place + 1 == run_length(in.type)) {
      std::vector<id> values;
      for (id each = at - place; each <= at; ++each) values.push_back(kernel_[each].b);
      line("{} = ({})(v{});", run, type, fmt::join(values, ", v"));
    }
  }

  [[nodiscard]] std::string result(id at) const {
    const instruction& in = kernel_[at];
    switch (in.code) {
      case op::constant:
        if (!is_float(in.type) || in.immediate != std::uint64_t{1} << (bits_of(in.type) - 1))
          return opencl::expression(in);
        // LLVM 15 takes `x > 0 ? -0.0 : x` for a minimum, so it must not know that constant. No extent is negative.
        return opencl::from_word(in.type, fmt::format("({:#x}UL | (ulong)extent0 >> 63)", in.immediate));
      case op::argument: return opencl::from_word(in.type, word_for(in));
      case op::index:
        return fmt::format("first{} + (long)get_{}_id({})", in.immediate, kernel_.has_teams() ? "group" : "global",
                           column_dimension - in.immediate);
      case op::worker: return vectors_ ? "lane" : "get_local_id(0)";
      case op::expecting:
      case op::get: return fmt::format("v{}", in.a);
      case op::load: return in.b == none ? element(at) : fmt::format("v{} ? {} : 0", in.b, element(at));
      case op::atomic_compare_exchange:
        return fmt::format("{}(&{}, v{}, v{})", opencl::atomic_name(kernel_, at), element(at), in.b, kernel_[in.b].b);
      default:
        if (is_atomic(in.code)) return fmt::format("{}(&{}, v{})", opencl::atomic_name(kernel_, at), element(at), in.b);
        return opencl::expression(in);
    }
  }

  [[nodiscard]] bool may_accumulate_floats(id loop) const {
    return std::any_of(&kernel_[loop], &kernel_[shape_.end(loop)], [&](const instruction& in) {
      return is_float(in.type) && (in.code == op::set || (in.code == op::load && written_[in.immediate]));
    });
  }

  void print(id at) {
    const instruction& in = kernel_[at];
    if (is_tiled_ && is_access(in.code) && in.c != none) return print_in_run(at);
    switch (in.code) {
      case op::variable: return line("{} v{} = v{};", type_name(in.type), at, in.a);
      case op::set: return line("v{} = v{};", in.a, in.b);
      case op::store: return line("{} = v{};", element(at), in.b);
      case op::barrier:
        // A tile's workers tell each other nothing through their arrays.
        if (!vectors_) line("barrier(CLK_LOCAL_MEM_FENCE{});", is_tiled_ ? "" : " | CLK_GLOBAL_MEM_FENCE");
        return;
      case op::clear:
        return line("{} array{}[{}] = {{0}};", type_name(in.type), in.immediate,
                    kernel_.arrays[in.immediate].private_count * lanes_);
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
  const bool is_tiled_ = is_tiled(kernel_);
  std::optional<opencl::vector_team> vectors_;
  std::int64_t lanes_ = 1;
  opencl_source out_;
  std::size_t depth_ = 0;
};

/// Whether every barrier runs exactly once. A CPU's driver turns the code between two into a loop over the group, and
/// PoCL 3.1 gets that wrong where they are in branches or loops.
bool has_only_plain_barriers(const function& kernel) {
  const outline shape(kernel);
  bool may_have_ended = false;
  for (id at = 0; at < kernel.size(); ++at) {
    may_have_ended = may_have_ended || kernel[at].code == op::finish;
    if (kernel[at].code == op::barrier && (may_have_ended || shape.parent(at) != none)) return false;
  }
  return true;
}

opencl_source print_tiled(function legal, bool for_cpu) {
  const std::int64_t workers = legal.team_size();
  printer text(std::move(legal), for_cpu, workers);
  if (for_cpu && workers > 1 && text.take_workers_as_lanes() < 0.3)
    throw device_error("too little of the tile's work can be done in vectors");
  return text.run();
}

}  // namespace

opencl_source to_opencl(const function& kernel, bool for_cpu, std::int64_t most_workers) {
  function legal = prepare_for_accelerator(kernel);
  if (!kernel.has_teams()) return printer(std::move(legal), for_cpu, 0).run();
  if (is_tiled(kernel)) return print_tiled(std::move(legal), for_cpu);
  const point workers = workers_for(kernel, most_workers);
  function in_group = spread_members(legal, workers);
  const bool suits_group = !for_cpu || has_only_plain_barriers(in_group);
  if (for_cpu && most_workers > 1 && kernel.members[column_dimension] % opencl::vector_team::vector_lanes == 0) {
    // A short kernel has registers for a whole row of members, and then reads its memory in order.
    const std::int64_t lanes = std::gcd(kernel.members[column_dimension], legal.size() < 200 ? 64 : 16);
    printer in_vectors(spread_members(legal, {1, 1, lanes}), for_cpu, lanes);
    // The driver may make vectors of a group too, and cannot of one item's loops.
    if (in_vectors.take_workers_as_lanes() > (suits_group ? 0.8 : 0.3)) return in_vectors.run();
  }
  if (!suits_group) return printer(spread_members(legal, {1, 1, 1}), for_cpu, 1).run();
  return printer(std::move(in_group), for_cpu, workers[0] * workers[1] * workers[2]).run();
}

}  // namespace yoke::ir
