#include <CLI/CLI.hpp>
#include <map>

#include "one_core_each.hpp"
#include "programs/programs.hpp"

namespace {

int run(int argc, char** argv) {
  const std::map<std::string, void (*)(int)> programs{
      {"fluid", bench::time_fluid},       {"gradients", bench::time_gradients},
      {"light", bench::time_light_paths}, {"molecules", bench::time_molecules},
      {"search", bench::time_search},     {"shortest", bench::time_shortest_paths}};
  std::vector<std::string> chosen;
  int rounds = 11;
  CLI::App app("Times whole programs on the devices of YOKE_DEVICES, or else the host, beside C++ on oneTBB.");
  app.add_option("programs", chosen, "All, if none is named")->check(CLI::IsMember(programs));
  app.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  setenv("YOKE_DEVICES", "host", 0);
  fmt::print("| ms | Yoke | C++ | Ratio |\n|---|---|---|---|\n");
  for (const auto& [name, time] : programs) {
    if (chosen.empty() || std::ranges::count(chosen, name) > 0) time(rounds);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
