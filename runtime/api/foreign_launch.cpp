// Launches of kernels in OpenCL C.

#include "api/foreign_launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

#include "api/launching.hpp"
#include "fork_gate.hpp"
#include "host/threads.hpp"
#include "ir/foreign.hpp"

namespace yoke::detail {

class foreign_program {
 public:
  explicit foreign_program(ir::foreign_kernel from) : text(std::move(from)) {}

  std::shared_ptr<runtime::kernel_state> variant_for(const foreign_call& call, unsigned rank, const ir::point& group,
                                                     std::int64_t long_extent, const ir::launch_layout& layout,
                                                     const ir::origin& source) {
    const std::lock_guard lock(mutex_);
    for (const auto& known : variants_) {
      const ir::foreign_kernel& kernel = *known->kernel.foreign;
      if (kernel.rank == rank && kernel.group == group && kernel.long_extent == long_extent &&
          known->layout.arrays == layout.arrays &&
          std::ranges::equal(kernel.parameters, call.arguments, {}, {}, &foreign_argument::parameter) &&
          std::ranges::equal(kernel.element_sizes, call.arguments, {}, {}, element_size_of))
        return known;
    }
    auto kernel = std::make_shared<ir::foreign_kernel>(text);
    kernel->rank = rank;
    kernel->group = group;
    kernel->long_extent = long_extent;
    kernel->alignment = ir::widest_vector_in(text.source + text.build_options);
    kernel->described_as = ir::origin{text.name, source.where}.prefix();
    std::vector<std::uint32_t> aliases;
    for (std::size_t k = 0; k < call.arguments.size(); ++k) {
      kernel->parameters.push_back(call.arguments[k].parameter);
      kernel->element_sizes.push_back(element_size_of(call.arguments[k]));
      aliases.push_back(layout.arrays[k].alias);
    }
    return variants_.emplace_back(std::make_shared<runtime::kernel_state>(
        layout, ir::stand_in_for(kernel, aliases), std::hash<std::string>()(ir::serialize(*kernel))));
  }

  const ir::foreign_kernel text;

 private:
  static std::int64_t element_size_of(const foreign_argument& argument) {
    return argument.parameter.is_array() ? static_cast<std::int64_t>(argument.word) : 0;
  }

  support::mutex mutex_;
  std::vector<std::shared_ptr<runtime::kernel_state>> variants_;
};

namespace {

/// One launch's geometry and arguments, checked.
class foreign_launch {
 public:
  foreign_launch(const index_space& items, foreign_call call, const options& given, site where)
      : call_(std::move(call)),
        source_{given.name.empty() ? call_.program->text.name : given.name, where},
        rank_(items.rank),
        items_(runtime::checked_range(items, source_)) {
    if (items_.items() == 0) return;
    if (items_.first != ir::point{}) refuse("has a range that does not start at 0.\nPass the offset as an argument.");
    choose_group();
    const std::int64_t rows_per_slab = group_[rank_ - 1];
    slabs_ = extent(rank_ - 1) / rows_per_slab;
    values_.resize(ir::foreign_values::position_of(call_.arguments.size()));
    for (unsigned d = 0; d < ir::dimensions; ++d) values_[d] = static_cast<std::uint64_t>(extent(d));
    for (const foreign_argument& argument : call_.arguments) add(argument, rows_per_slab);
  }
  foreign_launch(const foreign_launch&) = delete;
  foreign_launch& operator=(const foreign_launch&) = delete;

  [[nodiscard]] index_space slabs() const { return {1, {}, {1, 1, slabs_}}; }

  std::shared_ptr<runtime::kernel_state> operator()(runtime::workspace& space, runtime::launch& call) const {
    call.source.name = call.source.name.empty() ? call_.program->text.name : call.source.name;
    call.users_items = items_.items();
    call.bound = {values_, arrays_, call_.on_host ? &host_share_ : nullptr};
    if (std::ranges::any_of(arrays_, [](const memory& array) { return array.life.has_ended(); }))
      ir::refuse_freed(call.source.prefix());
    ir::find_layout(space.layout, 1, call.range, arrays_);
    return call_.program->variant_for(call_, rank_, group_, long_extent(), space.layout, call.source);
  }

 private:
  [[noreturn]] void refuse(std::string_view text) const {
    throw usage_error(fmt::format("{} {}", source_.prefix(), text));
  }
  /// In OpenCL's order.
  [[nodiscard]] std::int64_t extent(unsigned d) const { return items_.extent(ir::column_dimension - d); }

  [[nodiscard]] std::int64_t long_extent() const {
    const ir::wide work_items = ir::wide{slabs_} * group_[rank_ - 1];
    return work_items < ir::wide{1} << 31 ? 0 : extent(rank_ - 1);
  }

  void choose_group() {
    constexpr std::int64_t widest_group = 256;
    if (call_.group.empty()) {
      // As drivers do: the most that divide the range.
      for (unsigned d = 0; d < std::min(rank_, 2U); ++d) {
        group_[d] = widest_group / (d == 0 ? 1 : group_[0]);
        while (extent(d) % group_[d] != 0) --group_[d];
      }
    } else if (call_.group.size() != rank_) {
      refuse(fmt::format("has a range of {} dimensions, and work-groups of {}.\nGive in_groups one extent for each.",
                         rank_, call_.group.size()));
    }
    for (unsigned d = 0; d < call_.group.size(); ++d) {
      group_[d] = call_.group[rank_ - 1 - d];
      if (group_[d] > 0 && extent(d) % group_[d] == 0) continue;
      refuse(
          fmt::format("has work-groups of {} along a range of {}.\nMake the range a multiple of that, and let the "
                      "kernel skip the items that this adds.",
                      group_[d], extent(d)));
    }
  }

  void add(const foreign_argument& argument, std::int64_t rows_per_slab) {
    const auto own = static_cast<std::ptrdiff_t>(ir::foreign_values::position_of(arrays_.size()));
    arrays_.push_back(argument.bytes);
    if (argument.parameter.is_array()) {
      std::ranges::copy(ir::foreign_values::words_for(split_of(argument, rows_per_slab)), values_.begin() + own);
    } else if (argument.parameter.kind == foreign_parameter::role::local && argument.word == 0) {
      refuse(fmt::format("has no local memory in argument {}.\nAsk for at least one element.", arrays_.size()));
    } else {
      values_.begin()[own] = argument.parameter.is_struct_value() ? values_.size() : argument.word;
      values_.insert(values_.end(), argument.struct_words.begin(), argument.struct_words.end());
    }
  }

  /// For the argument that was added last.
  void check_split(const foreign_argument& argument) const {
    const auto& [per, elements, halo, stride] = argument.split;
    const std::size_t number = arrays_.size();
    if (per != arg::split::unit::whole && (elements < 1 || halo < 0))
      refuse(
          fmt::format("splits argument {} into parts of {} with a halo of {}.\nParts have at least one element, and "
                      "halos are not negative.",
                      number, elements, halo));
    if (stride && *stride < 1)
      refuse(fmt::format("gives argument {} a stride of {}.\nGive the elements from one row to the next.", number,
                         *stride));
    if (argument.pitch == argument.cols) return;
    if (stride ? *stride != argument.pitch : elements % argument.pitch != 0) {
      refuse(
          fmt::format("splits argument {0} across the rows of its view2, whose pitch is {1}.\nSplit it into rows with "
                      "yoke::arg::per_row({1}), or into columns with yoke::arg::strided({1}).",
                      number, argument.pitch));
    }
  }

  [[nodiscard]] ir::foreign_values::split split_of(const foreign_argument& argument, std::int64_t rows_per_slab) const {
    using unit = arg::split::unit;
    check_split(argument);
    const auto& [per, elements, halo, stride] = argument.split;
    const ir::wide size = argument.word;
    const ir::wide count = argument.bytes.count / size;
    const auto in_bytes = [&](ir::wide length) { return static_cast<std::int64_t>(std::min(length, count) * size); };
    const std::int64_t pitch = stride.value_or(argument.pitch);
    const std::int64_t width = argument.pitch == argument.cols ? pitch : argument.cols;
    if (per == unit::whole) return {.pitch = in_bytes(pitch), .width = in_bytes(width)};

    const std::int64_t items = items_.items() / slabs_;
    const std::int64_t groups = items / (group_[0] * group_[1] * group_[2]);
    const ir::wide per_slab = ir::wide{elements} * (per == unit::item  ? items
                                                    : per == unit::row ? rows_per_slab
                                                                       : groups);
    const ir::wide divided = stride ? std::min<ir::wide>(width, count) : count;
    if (divided <= std::min(per_slab, count) * (slabs_ - 1)) {
      throw bounds_error(fmt::format(
          "{} has {} elements in {}argument {}, and its split gives the last work-groups none of them.\nCheck the "
          "split, or shorten the range.",
          source_.prefix(), divided, stride ? "each row of " : "", arrays_.size()));
    }
    return {in_bytes(per_slab), in_bytes(halo), in_bytes(pitch), in_bytes(width), stride.has_value()};
  }

  void run_on_host(std::int64_t from, std::int64_t to) const {
    const std::int64_t per_slab = items_.items() / slabs_;
    devices::run_on_host_threads((to - from) * per_slab, 1, [&](std::int64_t first, std::int64_t last) {
      ir::for_each_box(items_, from * per_slab + first, from * per_slab + last,
                       [&](const ir::box& part) { call_.on_host({rank_, part.first, part.last}); });
    });
  }

  foreign_call call_;
  ir::origin source_;
  unsigned rank_;
  ir::box items_;
  ir::point group_{1, 1, 1};
  std::int64_t slabs_ = 0;
  std::vector<std::uint64_t> values_;
  std::vector<memory> arrays_;
  std::function<void(std::int64_t, std::int64_t)> host_share_ = [this](auto from, auto to) { run_on_host(from, to); };
};

}  // namespace

std::shared_ptr<foreign_program> make_foreign_program(std::string source, std::string name, std::string build_options,
                                                      site where) {
  // Editors begin files with it, and compilers skip it only there.
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (source.starts_with(byte_order_mark)) source.erase(0, byte_order_mark.size());
  if (source.empty()) refuse(where, "the opencl_kernel's source is empty.\nCheck that its file was read.");
  if (source.find('\0') != std::string::npos)
    refuse(where, "the opencl_kernel's source has a zero byte.\nSave it as UTF-8, not as UTF-16.");
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); }))
    refuse(where, "the opencl_kernel's name is not an identifier.\nGive the source first, then the kernel's name.");
  return std::make_shared<foreign_program>(
      ir::foreign_kernel{std::move(source), std::move(name), std::move(build_options), {}});
}

report launch_foreign(const index_space& items, const foreign_call& call, const options& settings, site where) {
  const foreign_launch prepared(items, call, settings, where);
  return runtime::run_now(prepared.slabs(), settings, where, prepared);
}

event start_foreign(const index_space& items, const foreign_call& call, const options& settings, site where) {
  const auto prepared = std::make_shared<foreign_launch>(items, call, settings, where);
  return runtime::run_later(prepared->slabs(), settings, where, prepared, *prepared);
}

}  // namespace yoke::detail

namespace yoke::runtime {

report run_host_step(std::vector<detail::foreign_argument> arrays, std::int64_t users_items,
                     support::function_ref<void()> work, const options& settings, detail::site where) {
  // Never destroyed: algorithms may run while the program exits.
  static const auto& program =
      *new std::shared_ptr(std::make_shared<detail::foreign_program>(ir::foreign_kernel{"", "step", "", {}}));
  const detail::foreign_launch prepared(range(0, 1).space(),
                                        {program, std::move(arrays), {}, [&](const detail::index_space&) { work(); }},
                                        settings, where);
  return run_now(prepared.slabs(), settings, where, [&](workspace& space, launch& own) {
    std::shared_ptr<kernel_state> code = prepared(space, own);
    own.source.has_own_items = true;
    own.users_items = users_items;
    return code;
  });
}

}  // namespace yoke::runtime
