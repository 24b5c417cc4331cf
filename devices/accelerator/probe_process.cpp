// The answer is a line for each finding, written as soon as it is known. A failure comes last, after a mark.

#include "accelerator/probe_process.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>
#include <system_error>

#include "accelerator/driver.hpp"
#include "accelerator/exactness.hpp"
#include "accelerator/integer_probe.hpp"
#include "build_id.hpp"
#include "child_process.hpp"
#include "environment.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {
namespace {

constexpr char failure_mark = '!';
constexpr char unavailable_mark = '?';  ///< It follows the other.
constexpr int probe_patience_seconds = 60;
constinit bool is_answering = false;

/// Never destroyed, since a helper uses it.
std::vector<std::string>& drivers_environment() {
  static auto* const only = new std::vector<std::string>;
  return *only;
}

bool probe_is_overdue(double seconds) {
  constexpr int at_exit = 5;
  return seconds > (support::process_is_closing() ? at_exit : probe_patience_seconds);
}

void tell_parent(std::string_view text) {
  constexpr std::size_t fits_in_a_pipe = 3000;
  const std::string line = std::string(text.substr(0, fits_in_a_pipe)) + '\n';
  if (write(support::answer_descriptor, line.data(), line.size()) < 0) _exit(1);
}

}  // namespace

void note_drivers_environment() {
  // The probes' own kernels must be built, and are not worth keeping.
  drivers_environment() = {"YOKE_CACHE_MB=0"};
  const support::environment_view all;
  for (char* const* entry = all.entries(); entry != nullptr && *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("YOKE_CACHE_MB=")) drivers_environment().emplace_back(*entry);
  }
}

probe_answer ask_probe_process(const device& target, probe_question what) {
  const std::filesystem::path library = support::library_path();
  support::child_outcome outcome;
  try {
    outcome = support::run_child({library.parent_path() / "yoke/yoke-probe", library, target.id(), target.info().name,
                                  what == probe_question::files ? "files" : "results"},
                                 drivers_environment(), [](double seconds) { return probe_is_overdue(seconds); });
  } catch (const std::system_error& failure) {
    return {.failure = fmt::format("Yoke cannot run {}", failure.what())};
  }
  probe_answer answer{.failure = "the probe's process ended early", .signal = outcome.signal};
  if (outcome.signal == SIGKILL) {
    answer.failure = fmt::format("the probe's process was killed, or took more than {} s", probe_patience_seconds);
  }
  std::istringstream lines(outcome.answer);
  for (std::string line; lines.peek() != failure_mark && std::getline(lines, line);) answer.findings.push_back(line);
  if (lines.get() == failure_mark) answer.failure = outcome.answer.substr(static_cast<std::size_t>(lines.tellg()));
  answer.is_unavailable = answer.failure.starts_with(unavailable_mark);
  if (answer.is_unavailable) answer.failure.erase(0, 1);
  if (answer.failure.ends_with('\n')) answer.failure.pop_back();
  return answer;
}

bool is_probe_process() { return is_answering; }

void answer_probe(std::span<char* const> arguments, support::function_ref<device*(std::string_view)> find) {
  is_answering = true;
  // A crash is an answer, and leaves no core file. Nor does a hang outlast whoever asked.
  const rlimit nothing{0, 0};
  setrlimit(RLIMIT_CORE, &nothing);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const bool is_about_files = arguments[2] == std::string_view("files");
  if (is_about_files) setrlimit(RLIMIT_FSIZE, &nothing);
  device* const target = find(arguments[0]);
  if (target == nullptr || target->info().name != arguments[1])
    return tell_parent(failure_mark + std::string("another process does not see the device"));
  tell_parent("found");
  try {
    if (is_about_files) {
      if (runs_new_kernel(*target)) tell_parent("ran");
    } else {
      tell_parent(find_inexact(*target).to_string());
      tell_parent(find_wrong_integers(*target));
    }
  } catch (const std::exception& failure) {
    if (means_unavailable(failure)) return tell_parent(std::string{failure_mark, unavailable_mark} + failure.what());
    tell_parent(fmt::format("{}it could not build or run a kernel: {}", failure_mark, failure.what()));
  }
}

}  // namespace yoke::devices
