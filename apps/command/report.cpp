// Each part of the report is a process of its own, so that a driver which crashes or hangs ends only that part.

#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <sstream>

#include "command/commands.hpp"
#include "files/output.hpp"

namespace command {
namespace {

struct report_part {
  const char* title;
  const char* arguments;
};

constexpr std::array report_parts{report_part{"Devices", "devices"}, report_part{"Self-test", "devices --self-test"},
                                  report_part{"Benchmark", "bench --size 0.05 --rounds 3"}};

/// Indented, so that Markdown shows whatever a driver said as it is. The user's home, and so their name, is left out.
std::string verbatim(const std::string& text) {
  const char* const folder = std::getenv("HOME");
  const std::string home = std::string(folder != nullptr ? folder : "") + '/';
  std::string block;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    for (std::size_t at = 0; home.size() > 2 && (at = line.find(home, at)) != std::string::npos; at += 2)
      line.replace(at, home.size(), "~/");
    block += fmt::format("    {}\n", line);
  }
  return block;
}

std::string system_text() {
  utsname system{};
  uname(&system);
  std::string text =
      fmt::format("yoke {}, built by {} {}\n{} {} on {}, glibc {}\n", YOKE_VERSION, YOKE_COMPILER,
                  YOKE_COMPILER_VERSION, system.sysname, system.release, system.machine, gnu_get_libc_version());
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    for (const char* prefix : {"YOKE_", "CUDA_VISIBLE_DEVICES=", "OCL_ICD_", "POCL_", "RUSTICL_"}) {
      if (std::string_view(*entry).starts_with(prefix)) text += fmt::format("{}\n", *entry);
    }
  }
  return text;
}

/// Empty if it succeeded.
std::string describe_ending(int status, int seconds) {
  constexpr int timed_out = 124;
  constexpr int by_signal = 128;
  const int code = WIFSIGNALED(status) ? by_signal + WTERMSIG(status) : WEXITSTATUS(status);
  if (code == 0) return {};
  if (code == timed_out) return fmt::format("It was stopped after {} s.", seconds);
  if (code > by_signal)
    return fmt::format("It was ended by signal {} ({}).", code - by_signal, strsignal(code - by_signal));
  return fmt::format("It ended with status {}.", code);
}

/// Shows the part's output as it comes, and adds it to the report. False if the part failed.
bool run_part(const report_part& part, int seconds, std::string& report) {
  fmt::print("{}\n\n", part.title);
  std::fflush(stdout);
  const std::string line =
      fmt::format("exec timeout --foreground -k 5 {} /proc/{}/exe {} 2>&1", seconds, getpid(), part.arguments);
  // NOLINTNEXTLINE(bugprone-command-processor): the line holds no text of the user's.
  FILE* const child = popen(line.c_str(), "r");
  if (child == nullptr) throw std::runtime_error(fmt::format("cannot start a process: {}.", std::strerror(errno)));
  std::string output;
  for (int next = 0; (next = std::fgetc(child)) != EOF; std::putchar(next)) output += static_cast<char>(next);
  const std::string failure = describe_ending(pclose(child), seconds);
  fmt::print("{}\n", failure);
  report += fmt::format("\n## {}\n\n`yoke {}`\n\n{}", part.title, part.arguments, verbatim(output));
  if (!failure.empty()) report += fmt::format("\n**{}**\n", failure);
  return failure.empty();
}

}  // namespace

int write_report(const report_settings& settings) {
  files::require_writable(settings.file);
  std::string report = "# Yoke on this machine\n\n" + verbatim(system_text());
  bool has_failed = false;
  for (const report_part& part : report_parts) has_failed |= !run_part(part, settings.seconds, report);
  files::write(settings.file, report);
  fmt::print("{}. The report is in {}.\n", has_failed ? "Something failed" : "Nothing failed", settings.file.string());
  return has_failed ? 1 : 0;
}

}  // namespace command
