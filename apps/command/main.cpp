#include <iostream>
#include <limits>
#include <yoke/cache.hpp>

#include "command/commands.hpp"
#include "command/parsing.hpp"

namespace {

using command::add_command;

void add_devices(CLI::App& app) {
  const auto [devices, json] =
      add_command<bool>(app, "devices", "List the host and the OpenCL devices",
                        [](bool as_json) { as_json ? command::print_device_json() : command::print_device_tree(); });
  devices->add_flag("--json", *json, "Print JSON");
}

void add_demo(CLI::App& app) {
  const auto [demo, settings] = add_command<command::demo_settings>(
      app, "demo", "Classify Fashion-MNIST by nearest neighbour, beside a plain oneTBB loop", command::run_demo);
  demo->add_option("--data", settings->folder, "A folder with MNIST's four IDX files")->capture_default_str();
  demo->add_option("--queries", settings->queries, "Classify at most this many test images")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()))
      ->capture_default_str();
}

void add_bench(CLI::App& app) {
  const auto [bench, settings] = add_command<command::bench_settings>(
      app, "bench", "Time seven kernels on each device alone and under each schedule", command::run_bench);
  suite::plan& plan = settings->plan;
  bench->add_option("--kernels", plan.kernels, "A list with commas; by default all")
      ->delimiter(',')
      ->check(CLI::IsMember(suite::kernel_names()));
  bench->add_option("--devices", plan.devices, "Ids with commas; by default all exact devices")->delimiter(',');
  bench->add_option("--size", plan.size, "Multiplies each kernel's work")
      ->check(CLI::Range(1e-6, 16.0))
      ->capture_default_str();
  bench->add_option("--rounds", plan.rounds, "Launches to take the median of")
      ->check(CLI::Range(1, 100000))
      ->capture_default_str();
  bench->add_option("--json", settings->json_file, "Also write the figures to this file");
  bench->add_option("--svg", settings->svg_file, "Also draw them in this file");
}

void add_cache(CLI::App& app) {
  const auto [cache, clears] =
      add_command<bool>(app, "cache", "Show the compiled code and the rates that are kept on disk", [](bool clear) {
        if (clear) yoke::clear_cache();
        command::print_cache();
      });
  cache->add_flag("--clear", *clears, "Delete them first");
  cache->add_subcommand("clear", "The same as --clear")->fallthrough()->callback([flag = clears] { *flag = true; });
}

int run(int argc, char** argv) {
  CLI::App app("Yoke runs one C++ loop on every processor in the machine.", "yoke");
  app.set_version_flag("--version", "yoke " YOKE_VERSION);
  app.footer(
      "YOKE_DEVICES chooses devices: auto, all, host, opencl, opencl:N, or a list with commas.\n"
      "YOKE_SCHEDULE shares the work between them: adaptive, even, predicted or farm.\n"
      "YOKE_EXPLAIN=1 prints what each launch did, and YOKE_TRACE=FILE writes a timeline.");
  app.require_subcommand(0, 1);
  for (const auto add : {add_devices, add_demo, add_bench, add_cache, command::add_knn}) add(app);

  CLI11_PARSE(app, argc, argv);
  if (app.get_subcommands().empty()) std::cout << app.help();
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& failure) {
    std::cerr << "yoke: " << failure.what() << '\n';
    return 1;
  }
}
