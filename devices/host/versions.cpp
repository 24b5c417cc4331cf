#include "host/versions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/host_device.hpp"

namespace yoke::devices {
namespace {

/// In longer rows, the ends cost little.
constexpr std::int64_t widest_narrow_row = 255;

/// The columns that a range has after its first folding.
support::interval columns_after(folding first, const chunk_kind& kind) {
  const std::int64_t each = first == folding::flatten ? kind.columns.size() : 1;
  return {kind.rows.first * each, kind.rows.last * each};
}

std::optional<ir::function> folded(ir::function kernel, const chunk_kind& kind, const std::vector<folding>& foldings) {
  for (ir::instruction& in : kernel.code) {
    const auto known = std::ranges::find(kind.factors, in.immediate, [](const auto& factor) { return factor.first; });
    if (in.code == ir::op::argument && known != kind.factors.end())
      in = {.code = ir::op::constant, .type = in.type, .immediate = ir::wrap(in.type, known->second)};
  }
  constexpr std::int64_t longest_jammed_kernel = 600;
  support::interval columns = kind.columns;
  for (const folding how : foldings) {
    if (how == folding::flatten) {
      kernel = ir::flatten_columns(kernel, columns);
    } else {
      if (columns.size() > simd::widest_shuffled_stride || columns.size() * kernel.size() > longest_jammed_kernel)
        return std::nullopt;
      std::optional<ir::function> jammed = ir::jam_columns(kernel, columns);
      if (!jammed) return std::nullopt;
      kernel = std::move(*jammed);
    }
    columns = columns_after(how, kind);
  }
  return kernel;
}

/// Code that keeps a narrow range's rows knows their columns, and has no wider vectors than they fill.
simd::lane_plan plan_version(const ir::function& legal, const chunk_kind& kind, const version& wanted,
                             unsigned vector_bits) {
  const bool keeps_columns = wanted.foldings.empty() && kind.columns.size() != 0;
  while (keeps_columns && vector_bits > 128 && vector_bits / 32 > kind.columns.size()) vector_bits /= 2;
  simd::lane_plan plan = simd::plan_lanes(legal, vector_bits, wanted.choices);
  plan.field_offsets = kind.field_offsets;
  if (keeps_columns && !plan.jammed) {
    plan.columns = kind.columns;
    plan.strip_columns = 0;
  }
  return plan;
}

/// The estimated instructions for one of the user's items, with the empty lanes and the start of each row.
double cost_of(const ir::function& kernel, const chunk_kind& kind, const std::vector<folding>& foldings,
               unsigned vector_bits) {
  const simd::lane_plan plan = plan_version(ir::prepare_for_host(kernel), kind, {foldings}, vector_bits);
  std::int64_t columns = kind.columns.size();
  std::int64_t jammed_items = 1;
  for (std::size_t k = 0; k < foldings.size(); ++k) {
    if (foldings[k] == folding::jam) jammed_items *= columns;
    columns = k == 0 ? columns_after(foldings[k], kind).size() : 0;
  }
  double cost = plan.cost;
  if (columns != 0) {
    const double start_of_row = foldings.empty() ? 3 : 16;
    const std::int64_t lanes = (columns + plan.items_at_once - 1) / plan.items_at_once * plan.items_at_once;
    cost = (cost * static_cast<double>(lanes) + start_of_row) / static_cast<double>(columns);
  }
  return cost / static_cast<double>(jammed_items);
}

std::vector<version> narrow_versions(const ir::function& kernel, const chunk_kind& kind, unsigned vector_bits,
                                     double at_worst) {
  using enum folding;
  std::vector<std::vector<folding>> ways{{}, {flatten}, {jam}};
  if (kind.rows.size() != 0) ways.insert(ways.end(), {{flatten, flatten}, {flatten, jam}, {jam, flatten}, {jam, jam}});
  std::multimap<double, version> by_cost;
  for (std::vector<folding>& foldings : ways) {
    if (const std::optional<ir::function> rewritten = folded(kernel, kind, foldings)) {
      const double cost = cost_of(*rewritten, kind, foldings, vector_bits);
      by_cost.emplace(cost, version{std::move(foldings)});
    }
  }
  std::vector<version> versions;
  for (const auto& [cost, each] : by_cost) {
    if (cost <= at_worst * by_cost.begin()->first) versions.push_back(each);
  }
  return versions;
}

std::int64_t largest_cache_bytes() {
  std::uint64_t bytes = 0;
  for (const compute_unit& unit : host().info().units) {
    for (const cache& each : unit.caches) bytes = std::max(bytes, each.bytes);
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace

chunk_sorter::chunk_sorter(const ir::function& kernel, const simd::lane_plan& usual)
    : rank_(kernel.has_teams() ? 1 : kernel.rank), compact_(kernel.compact) {
  std::set<std::uint64_t> slots;
  for (const ir::instruction& in : kernel.code) {
    if (in.code != ir::op::multiply || !ir::is_integer(in.type)) continue;
    for (ir::id factor : {in.a, in.b}) {
      while (kernel[factor].code == ir::op::cast) factor = kernel[factor].a;
      if (kernel[factor].code == ir::op::argument) slots.insert(kernel[factor].immediate);
    }
  }
  factor_slots_.assign(slots.begin(), slots.end());
  const bool can_stream = usual.aligned && usual.aligned->is_only_written;
  for (const std::uint32_t k : ir::inputs_of(kernel).arrays) {
    const ir::array_info& array = kernel.arrays[k];
    if (can_stream) streamed_bytes_per_item_ += ir::size_of(array.type);
    // LLVM joins the accesses of scalar code to neighbouring fields, if it knows that they are neighbours.
    if (usual.lanes == 1 && array.alias != k && array.spacing() > 1 &&
        array.stride == kernel.arrays[array.alias].stride)
      fields_.emplace_back(k, array.alias);
  }
}

void chunk_sorter::note_few_columns(chunk_kind& kind, const chunk& work) const {
  const ir::box& range = work.range;
  // Folded indices count from 0, and must fit as the range's own do.
  const auto can_fold = [&](unsigned into, std::int64_t items_each) {
    return items_each <= widest_narrow_row && range.first[into] >= 0 &&
           range.last[into] <= (compact_ ? ir::compact_limit : INT64_MAX) / items_each;
  };
  const std::int64_t columns = range.extent(ir::column_dimension);
  if (rank_ == 1 || !can_fold(ir::row_dimension, columns)) return;
  kind.columns = {range.first[ir::column_dimension], range.last[ir::column_dimension]};
  if (rank_ == ir::dimensions && can_fold(0, range.extent(ir::row_dimension) * columns))
    kind.rows = {range.first[ir::row_dimension], range.last[ir::row_dimension]};
  const std::int64_t rows = std::max<std::int64_t>(kind.rows.size(), 1);
  for (const std::uint64_t slot : factor_slots_) {
    const auto value = static_cast<std::int64_t>(work.bound.values[slot]);
    if (value == columns || value == rows * columns || (value == rows && rows > 1))
      kind.factors.emplace_back(slot, value);
  }
}

chunk_kind chunk_sorter::kind_of(const chunk& work) const {
  chunk_kind kind;
  note_few_columns(kind, work);
  for (const auto& [field, first] : fields_) {
    const std::int64_t offset = ir::address_of(work.bound.arrays[field]) - ir::address_of(work.bound.arrays[first]);
    if (std::abs(offset) >= work.bound.arrays[field].stride) continue;
    kind.field_offsets.resize(field + 1);
    kind.field_offsets[field] = offset;
  }
  // Only so large a chunk is worth asking the system for its caches.
  constexpr std::int64_t least_streamed_bytes = std::int64_t{32} << 20;
  const ir::wide bytes = ir::wide{work.to - work.from} * streamed_bytes_per_item_;
  kind.overflows_caches =
      kind.columns.size() == 0 && bytes >= least_streamed_bytes && bytes >= ir::wide{2} * largest_cache_bytes();
  return kind;
}

bool version::is_first(const chunk_kind& kind) const {
  return choices == simd::plan_choices{} && kind.columns.size() == 0 && kind.field_offsets.empty();
}

std::vector<version> versions_for(const ir::function& kernel, const chunk_kind& kind, unsigned vector_bits,
                                  double at_worst) {
  if (kind.overflows_caches) return {{.choices = {.streams = true}}, {}};
  std::vector<version> versions =
      kind.columns.size() != 0 ? narrow_versions(kernel, kind, vector_bits, at_worst) : std::vector<version>(1);
  const std::vector<folding> likeliest = versions.front().foldings;
  const ir::function legal = ir::prepare_for_host(folded(kernel, kind, likeliest).value_or(kernel));
  for (const simd::plan_choices& choices :
       simd::rival_choices(legal, plan_version(legal, kind, {likeliest}, vector_bits)))
    versions.push_back({likeliest, choices});
  return versions;
}

std::string to_string(const chunk_kind& kind) {
  std::string text = fmt::format("columns {} {} rows {} {} large {}", kind.columns.first, kind.columns.last,
                                 kind.rows.first, kind.rows.last, kind.overflows_caches);
  for (const auto& [slot, value] : kind.factors) text += fmt::format(" {}={}", slot, value);
  for (const std::optional<std::int64_t> offset : kind.field_offsets)
    text += offset ? fmt::format(" {}", *offset) : " -";
  return text;
}

version_code::version_code(const std::string& key, const ir::function& kernel, const chunk_kind& kind,
                           const version& wanted, const simd::cpu_target& cpu)
    : foldings_(wanted.foldings) {
  const std::optional<ir::function> rewritten = folded(kernel, kind, foldings_);
  if (!rewritten) throw std::logic_error("a version was not made for its kernel");
  const ir::function legal = ir::prepare_for_host(*rewritten);
  const simd::lane_plan plan = plan_version(legal, kind, wanted, cpu.vector_bits);
  const auto& [registers, rows, is_scalar, ignores_runs, streams, ignores_strips] = wanted.choices;
  std::string name = fmt::format("{}\n{} {} {} {} {} {}", to_string(kind), registers, rows, is_scalar, ignores_runs,
                                 streams, ignores_strips);
  for (const folding how : foldings_) name += how == folding::jam ? " jam" : " flatten";
  code_.emplace(key.empty() ? key : name + '\n' + key, legal, plan, cpu, listing_sink());
}

// Folding keeps the order of items, so a folded position is the user's position divided by the items that are jammed.
void version_code::run(const chunk& work, const simd_code& first, simd_code::fallback guarded) const {
  ir::box range = work.range;
  std::int64_t jammed = 1;
  for (const folding how : foldings_) {
    const std::int64_t columns = range.extent(ir::column_dimension);
    if (how == folding::jam) jammed *= columns;
    const std::int64_t each = how == folding::flatten ? columns : 1;
    range = {{0, range.first[0], range.first[1] * each}, {1, range.last[0], range.last[1] * each}};
  }
  const auto unfolded = [&](const ir::bindings& bound, const ir::box& items) {
    const std::int64_t columns = items.extent(ir::column_dimension);
    for (std::int64_t row = 0; row < items.items(); row += columns) {
      const std::int64_t from = range.position_of(items.item_at(row)) * jammed;
      ir::for_each_box(work.range, from, from + columns * jammed, [&](const ir::box& part) { guarded(bound, part); });
    }
  };
  const std::int64_t unit = jammed * code_->indivisible_items();
  const std::int64_t from = std::min(work.to, (work.from + unit - 1) / unit * unit);
  const std::int64_t to = std::max(from, work.to / unit * unit);
  if (work.from < from) first.run({work.bound, work.range, work.from, from}, guarded);
  if (from < to) code_->run({work.bound, range, from / jammed, to / jammed}, unfolded);
  if (to < work.to) first.run({work.bound, work.range, to, work.to}, guarded);
}

}  // namespace yoke::devices
