#include "accelerator/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <map>

#include "accelerator/accelerator.hpp"
#include "accelerator/exactness.hpp"
#include "accelerator/integer_probe.hpp"
#include "accelerator/probe_process.hpp"
#include "disk_cache.hpp"

namespace yoke::devices {
namespace {

std::string probe_key(const device& target) {
  return fmt::format("probe\n{}\n{}", target.cache_key(), target.info().double_precision);
}

probe_result remembered(const device& target, probe_result found) {
  support::write_cache(support::entry_kind::probe, probe_key(target),
                       fmt::format("{}\n{}\n{}", found.inexact.to_string(), found.failure, found.why_unsound));
  return found;
}

probe_result nothing_known(const std::string& why, bool is_unsound) {
  return {ir::float_operations().set(), why, is_unsound ? "it could not be probed: " + why : ""};
}

probe_result unavailable(const std::string& why) { return {ir::float_operations().set(), why, why, true}; }

std::string why_wrong(const std::string& integers) {
  return integers.empty() ? "" : "its driver gave wrong results in a probe of " + integers;
}

// Only what the driver itself did is remembered: the next process may have more memory, more room or more time.
probe_result probe_apart(accelerator& target) {
  if (const std::string why = target.why_cramped(); !why.empty()) return nothing_known(why, true);
  const probe_answer answer = ask_probe_process(target, probe_question::results);
  if (answer.is_unavailable) return unavailable(answer.failure);
  const std::map<int, const char*> crashes{{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGILL, "SIGILL"},
                                           {SIGFPE, "SIGFPE"},   {SIGABRT, "SIGABRT"}, {SIGTRAP, "SIGTRAP"}};
  const bool crashed = crashes.contains(answer.signal) && !answer.findings.empty();
  if (answer.findings.size() < 3 && !crashed) return nothing_known(answer.failure, true);

  probe_result found{ir::float_operations().set(), "its driver crashed"};
  if (answer.findings.size() > 1) found = {ir::float_operations(answer.findings[1])};
  if (answer.findings.size() < 3) {
    found.why_unsound = fmt::format("its driver crashed in a probe of {} ({})",
                                    found.failure.empty() ? "integers" : "floating point", crashes.at(answer.signal));
  } else {
    found.why_unsound = why_wrong(answer.findings[2]);
  }
  return remembered(target, found);
}

}  // namespace

std::string probe_result::why_inexact(const ir::float_operations& used) const {
  if ((used & inexact).none()) return {};
  if (!failure.empty()) return "its floating point could not be probed: " + failure;
  return "its bits differ from the host's in " + ir::describe(used & inexact);
}

std::optional<probe_result> recall_probe(const accelerator& target) {
  const std::optional<std::string> text = support::read_cache(support::entry_kind::probe, probe_key(target));
  if (!text) return std::nullopt;
  const std::size_t first = text->find('\n');
  const std::size_t second = text->find('\n', first + 1);
  return probe_result{ir::float_operations(text->substr(0, first)), text->substr(first + 1, second - first - 1),
                      text->substr(second + 1)};
}

probe_result run_probe(accelerator& target) {
  if (target.can_be_probed_apart()) {
    // Of several like devices, only the first is probed.
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    const std::optional<probe_result> known = recall_probe(target);
    return known ? *known : probe_apart(target);
  }
  try {
    probe_result found{find_inexact(target)};
    if (target.is_built_in()) found.why_unsound = why_wrong(find_wrong_integers(target));
    return remembered(target, found);
  } catch (const device_error& failure) {
    return means_unavailable(failure) ? unavailable(failure.what())
                                      : nothing_known(failure.what(), target.is_built_in());
  }
}

}  // namespace yoke::devices
