#include "host/version_chooser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <yoke/error.hpp>

#include "clock.hpp"
#include "disk_cache.hpp"
#include "host/threads.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {

version_chooser::version_chooser(std::string key, ir::function kernel, const ir::function& legal,
                                 const simd::lane_plan& usual, const simd_code& first)
    : key_(std::move(key)),
      kernel_(std::move(kernel)),
      first_(first),
      sorter_(kernel_, usual),
      seconds_to_compile_(simd::seconds_to_compile(legal)),
      seconds_for_a_row_(1e-9 * (1 + usual.cost * usual.tail_lanes / 8) / host_thread_count()) {}

// A range whose width changes with every launch must not fill the memory, nor push out the kinds that have code.
std::shared_ptr<version_chooser::kind_record> version_chooser::record_of(const chunk_kind& kind) {
  constexpr std::size_t most_records = 32;
  for (const std::shared_ptr<kind_record>& known : records_) {
    if (known->kind == kind) return known;
  }
  if (records_.size() == most_records)
    records_.erase(std::ranges::min_element(records_, {}, [](const auto& record) { return record->seconds; }));
  records_.push_back(std::make_shared<kind_record>());
  records_.back()->kind = kind;
  return records_.back();
}

// Code for a very narrow range saves most of its time, and other versions only a part. An ordinary chunk's likeliest
// version is the first code, unless the disk cache knows better.
double version_chooser::seconds_to_earn(const chunk_kind& kind) const {
  if (kind == chunk_kind{}) return seconds_to_compile_ / 2;
  const bool is_very_narrow = kind.columns.size() != 0 && kind.columns.size() <= 4 * simd::widest_shuffled_stride;
  return seconds_to_compile_ * (is_very_narrow ? 1.5 : 6);
}

const version_code* version_chooser::code_for(kind_record& record, std::size_t number) {
  std::optional<std::unique_ptr<version_code>>& code = record.code[number];
  if (code) return code->get();
  std::unique_ptr<version_code>& made = code.emplace();
  if (record.versions[number].is_first(record.kind)) return nullptr;
  const support::exit_watch watch;
  try {
    made = std::make_unique<version_code>(key_, kernel_, record.kind, record.versions[number], simd::this_cpu());
  } catch (const device_error&) {  // NOLINT(bugprone-empty-catch): the first code stands in for it.
  }
  return made.get();
}

void version_chooser::run(const chunk& work, simd_code::fallback guarded) {
  const std::int64_t items = work.to - work.from;
  // A shorter run would notice the clock, and its time says little.
  const bool is_long = items / 8 >= first_.smallest_task();
  constexpr std::int64_t fewest_items = 256;
  if ((!is_long && items < fewest_items) || support::process_is_exiting()) return first_.run(work, guarded);
  const chunk_kind kind = sorter_.kind_of(work);
  if (!is_long && kind == chunk_kind{}) return first_.run(work, guarded);

  const support::clock::time_point began = support::clock::now();
  std::unique_lock lock(mutex_);
  const std::shared_ptr<kind_record> record = record_of(kind);
  if (!record->choices) {
    const std::int64_t short_rows = kind.columns.size() == 0 ? 0 : items / kind.columns.size();
    if (record->seconds + seconds_for_a_row_ * static_cast<double>(short_rows) < seconds_to_earn(kind)) {
      lock.unlock();
      first_.run(work, guarded);
      lock.lock();
      record->seconds += support::seconds_between(began, support::clock::now());
      return;
    }
    record->seconds = HUGE_VAL;
    record->versions = versions_for(kernel_, kind, simd::this_cpu().vector_bits);
    record->code.resize(record->versions.size());
    record->choices.emplace(
        fmt::format("{} threads\n{}\n{}", host_thread_count(), to_string(kind), support::digest(key_)),
        record->versions.size(), seconds_to_compile_);
  }
  tuner& choices = *record->choices;
  const std::size_t number = is_long ? choices.next(items) : choices.best(items);
  const version_code* code = code_for(*record, number);
  lock.unlock();
  if (code != nullptr) {
    code->run(work, first_, guarded);
  } else {
    first_.run(work, guarded);
  }
  if (is_long) choices.note(number, items, support::seconds_between(began, support::clock::now()));
}

}  // namespace yoke::devices
