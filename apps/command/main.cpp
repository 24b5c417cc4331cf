#include <CLI/CLI.hpp>
#include <cstdio>
#include <iostream>
#include <limits>

#include "command/commands.hpp"

namespace {

int run(int argc, char** argv) {
  CLI::App app("Yoke runs one C++ loop on every processor in the machine.", "yoke");
  app.set_version_flag("--version", "yoke " YOKE_VERSION);
  app.footer(
      "YOKE_DEVICES chooses devices: auto, all, host, opencl, opencl:N, or a list with commas.\n"
      "YOKE_SCHEDULE shares the work between them: even or predicted.");
  app.require_subcommand(0, 1);

  bool json = false;
  CLI::App* devices = app.add_subcommand("devices", "List the host and the OpenCL devices");
  devices->add_flag("--json", json, "Print JSON");
  devices->callback([&] { json ? command::print_device_json() : command::print_device_tree(); });

  command::demo_settings settings;
  CLI::App* demo =
      app.add_subcommand("demo", "Classify Fashion-MNIST by nearest neighbour, beside a plain oneTBB loop");
  demo->add_option("--data", settings.folder, "A folder with MNIST's four IDX files")->capture_default_str();
  demo->add_option("--queries", settings.queries, "Classify at most this many test images")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()))
      ->capture_default_str();
  demo->callback([&] { command::run_demo(settings); });

  CLI11_PARSE(app, argc, argv);
  if (app.get_subcommands().empty()) std::cout << app.help();
  if (std::fflush(stdout) != 0) throw std::runtime_error("The output could not be written.");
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
