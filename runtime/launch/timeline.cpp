#include "launch/timeline.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <yoke/error.hpp>

#include "fork_gate.hpp"
#include "launch/device_choice.hpp"

namespace yoke::runtime {
namespace {

using nlohmann::json;

class timeline {
 public:
  void open(std::string_view path) {
    const std::lock_guard lock(mutex_);
    if (path != path_) {
      const int rank = own_rank_position().rank;
      file_ = std::ofstream(rank == 0 ? std::string(path) : fmt::format("{}.{}", path, rank), std::ios::binary);
      path_ = path;
      tracks_.clear();
      file_ << R"({"displayTimeUnit":"ms","otherData":{"format_version":1},"traceEvents":[)";
      append({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", "Yoke"}}}}, "\n");
    }
    is_open = file_.good();
    if (is_open) return;
    path_.clear();
    throw usage_error(fmt::format("cannot write {}.\nSet YOKE_TRACE to a writable file, or unset it.", path));
  }

  void add(json slice, const std::string& track) {
    const std::lock_guard lock(mutex_);
    const auto [known, is_new] = tracks_.try_emplace(track, tracks_.size() + 1);
    if (is_new) append({{"ph", "M"}, {"name", "thread_name"}, {"tid", known->second}, {"args", {{"name", track}}}});
    slice["tid"] = known->second;
    append(std::move(slice));
  }

  std::atomic<bool> is_open = false;

 private:
  void append(json event, std::string_view separator = ",\n") {
    constexpr std::string_view ending = "\n]}\n";
    event["pid"] = getpid();
    file_ << separator << event.dump(-1, ' ', false, json::error_handler_t::replace) << ending;
    file_.seekp(-std::ssize(ending), std::ios::cur);
  }

  support::mutex mutex_;
  std::string path_;
  std::ofstream file_;
  std::map<std::string, std::size_t> tracks_;
};

/// Never destroyed: kernels may run while the program exits.
timeline& the_timeline() {
  static auto* const only = new timeline;
  return *only;
}

double microseconds(support::clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

}  // namespace

void open_timeline(std::string_view file) { the_timeline().open(file); }

bool timeline_is_open() { return the_timeline().is_open; }

void add_to_timeline(std::string_view name, const std::string& track, support::clock::time_point began,
                     support::clock::time_point ended, trace_details details) {
  json slice{{"ph", "X"},
             {"name", name},
             {"ts", microseconds(began.time_since_epoch())},
             {"dur", microseconds(ended - began)}};
  for (const auto& [key, value] : details) slice["args"][key] = value;
  the_timeline().add(std::move(slice), track.empty() ? fmt::format("thread {}", syscall(SYS_gettid)) : track);
}

std::string title_of(const launch_request& call) {
  const std::string_view file = call.source.where.file;
  return call.source.name.empty() ? fmt::format("{}:{}", file.substr(file.rfind('/') + 1), call.source.where.line)
                                  : std::string(call.source.name);
}

}  // namespace yoke::runtime
