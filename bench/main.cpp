// Runs the benchmarks, then prints each contender's median time beside Yoke's as Markdown. That takes repetitions.

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "suite.hpp"

namespace {

class summary final : public benchmark::ConsoleReporter {
 public:
  summary() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    ConsoleReporter::ReportRuns(runs);
    for (const Run& run : runs) {
      // On a shared machine a single lucky run would decide a minimum.
      if (run.aggregate_name != "median") continue;
      // PROBLEM/CONTENDER[/BUILD]: a contender's best build counts.
      const std::string& name = run.run_name.function_name;
      const std::size_t slash = name.find('/');
      const std::string contender = name.substr(slash + 1, name.find('/', slash + 1) - slash - 1);
      const double milliseconds = 1e3 * run.GetAdjustedRealTime() / benchmark::GetTimeUnitMultiplier(run.time_unit);
      double& best = best_[name.substr(0, slash)].try_emplace(contender, milliseconds).first->second;
      best = std::min(best, milliseconds);
      for (const auto& [peer, ratio] : run.counters) best_[name.substr(0, slash)][peer] = milliseconds / ratio;
    }
  }

  /// Each peer's time, and in brackets `own` time over it.
  void print_table(const std::string& own, const std::vector<std::string>& peers) const {
    std::string rows;
    std::map<std::string, std::vector<double>> ratios;
    for (const auto& [problem, times] : best_) {
      if (!times.contains(own)) continue;
      rows += fmt::format("| {} | {:.1f} |", problem, times.at(own));
      for (const std::string& peer : peers) {
        if (times.contains(peer)) ratios[peer].push_back(times.at(own) / times.at(peer));
        rows += times.contains(peer) ? fmt::format(" {:.1f} ({:.2f}) |", times.at(peer), ratios[peer].back()) : " |";
      }
      rows += '\n';
    }
    if (rows.empty()) return;
    const std::vector<std::string> rules(peers.size() + 2, "---");
    fmt::print("\n| ms | {} | {} |\n|{}|\n{}| geometric mean | |", own, fmt::join(peers, " | "), fmt::join(rules, "|"),
               rows);
    for (const std::string& peer : peers) {
      double mean = 1;
      for (const double ratio : ratios[peer]) mean *= std::pow(ratio, 1.0 / static_cast<double>(ratios[peer].size()));
      fmt::print("{}", ratios[peer].empty() ? " |" : fmt::format(" ({:.2f}) |", mean));
    }
    fmt::print("\n");
  }

  void print_overheads() const {
    if (!best_.contains("overhead")) return;
    fmt::print("\n| overhead | ms |\n|---|---|\n");
    for (const auto& [name, milliseconds] : best_.at("overhead")) fmt::print("| {} | {:.3g} |\n", name, milliseconds);
  }

 private:
  std::map<std::string, std::map<std::string, double>> best_;
};

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  // The hand-written OpenCL copies its data, as it would to a GPU.
  setenv("YOKE_FORCE_COPIES", "1", 1);
  bench::register_suite();
  summary results;
  benchmark::RunSpecifiedBenchmarks(&results);
  results.print_table("yoke", {"tbb", "tbb_fast_math", "ispc_no_fma", "ispc"});
  results.print_table("yoke_opencl", {"opencl_no_fma", "opencl"});
  results.print_overheads();
}
