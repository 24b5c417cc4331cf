#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <yoke/profile.hpp>

#include "environment.hpp"
#include "fork_gate.hpp"
#include "launch/observer.hpp"
#include "launch/timeline.hpp"

namespace yoke {
namespace {

using support::clock;

struct totals {
  support::mutex mutex;
  std::map<std::pair<std::string, bool>, profile_entry> entries;
};

/// Never destroyed: globals may have timers.
totals& the_totals() {
  static auto* const only = new totals;
  return *only;
}

constinit std::atomic<bool> launches_count = false;

void add_call(const std::string& name, bool is_launch, double seconds) {
  const std::lock_guard lock(the_totals().mutex);
  profile_entry& entry =
      the_totals().entries.try_emplace({name, is_launch}, profile_entry{name, is_launch, 0, 0, seconds}).first->second;
  ++entry.calls;
  entry.seconds += seconds;
  entry.shortest = std::min(entry.shortest, seconds);
  entry.longest = std::max(entry.longest, seconds);
}

std::string_view trace_file() { return support::variable("YOKE_TRACE"); }

}  // namespace

scoped_timer::scoped_timer(std::string name) : name_(std::move(name)) {
  if (!trace_file().empty()) runtime::open_timeline(trace_file());
  began_ = clock::now().time_since_epoch().count();
}

scoped_timer::~scoped_timer() {  // NOLINT(bugprone-exception-escape): the JSON is always well formed.
  const clock::time_point began{clock::duration(began_)};
  const clock::time_point ended = clock::now();
  add_call(name_, false, support::seconds_between(began, ended));
  if (!trace_file().empty()) runtime::add_to_timeline(name_, "", began, ended, {});
}

runtime::launch_observer::launch_observer(const launch_request& call, const std::optional<time_span>& ran)
    : call_(call) {
  if (!call.wanted.trace_file.empty()) open_timeline(call.wanted.trace_file);
  if (launches_count || !call.wanted.trace_file.empty()) began_ = ran ? ran->began : clock::now();
  if (ran) ended_ = ran->ended;
}

runtime::launch_observer::~launch_observer() {  // NOLINT(bugprone-exception-escape): as for a timer.
  if (!began_) return;
  const clock::time_point ended = ended_.value_or(clock::now());
  if (launches_count) add_call(title_of(call_), true, support::seconds_between(*began_, ended));
  if (!call_.wanted.trace_file.empty())
    add_to_timeline(title_of(call_), "", *began_, ended, {{"items", call_.range.items()}});
}

void start_profile() {
  const std::lock_guard lock(the_totals().mutex);
  the_totals().entries.clear();
  launches_count = true;
}

std::vector<profile_entry> profile() {
  const std::lock_guard lock(the_totals().mutex);
  std::vector<profile_entry> entries;
  entries.reserve(the_totals().entries.size());
  for (const auto& named : the_totals().entries) entries.push_back(named.second);
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
  return entries;
}

std::string profile_table() {
  std::string text = fmt::format("{:>12} {:>9} {:>10} {:>10} {:>10}  {}\n", "total ms", "calls", "mean", "shortest",
                                 "longest", "name");
  for (const profile_entry& entry : profile()) {
    text += fmt::format("{:12.3f} {:9} {:10.3f} {:10.3f} {:10.3f}  {}{}\n", 1e3 * entry.seconds, entry.calls,
                        1e3 * entry.seconds / static_cast<double>(entry.calls), 1e3 * entry.shortest,
                        1e3 * entry.longest, entry.is_launch ? "kernel " : "", entry.name);
  }
  return text;
}

}  // namespace yoke
