#include <random>

#include "command/mine.hpp"
#include "command/parsing.hpp"

namespace command {
namespace {

/// CLI11 itself would read 010 as octal, and let numbers out of range through.
CLI::Option* add_whole_number(CLI::App& to, const char* name, const char* description, std::uint64_t& target,
                              std::uint64_t least = 0) {
  const auto set = [=, &target](const std::string& digits) {
    const std::optional<std::uint64_t> number = mine::parse_unsigned(digits);
    if (!number || *number < least)
      throw CLI::ValidationError(name,
                                 digits + " is not a whole number from " + std::to_string(least) + " to 2^64 - 1");
    target = *number;
  };
  return to.add_option_function<std::string>(name, set, description)->type_name("N");
}

void add_seconds(CLI::App& to, const char* name, const char* description, std::chrono::milliseconds& target) {
  const auto set = [=, &target](double seconds) {
    if (std::isnan(seconds)) throw CLI::ValidationError(name, "it is not a number");
    target = std::chrono::milliseconds(std::lround(1000 * seconds));
  };
  to.add_option_function<double>(name, set, description)->check(CLI::Range(0.01, 3600.0));
}

void add_memory(CLI::App& to, std::size_t& bytes) {
  to.add_option_function<std::size_t>(
        "--memory", [&bytes](std::size_t mib) { bytes = mib << 20; },
        "MiB to hold nonces in; by default 192. Each thread needs 8 to be busy, and a GPU far more")
      ->check(CLI::Range(8, 1 << 20));
}

void add_paths(CLI::App& to, std::vector<std::filesystem::path>& paths) {
  to.add_option("PATH", paths, "Plots, or folders of them")->required();
}

void add_plot(CLI::App& parent) {
  const auto [plot, request] =
      add_command<plot_request>(parent, "plot", "Write a plot, or the rest of an unfinished one", run_plot);
  plot->footer("Example: yoke mine plot --account 10282355196851764065 --start 0 --nonces 4096 -o plots");
  add_whole_number(*plot, "--account", "The account's numeric id", request->nonces.account)->required();
  add_whole_number(*plot, "--start", "The first nonce; by default 0", request->nonces.start);
  add_whole_number(*plot, "--nonces", "How many, of 256 KiB each", request->nonces.count, 1)->required();
  plot->add_option("-o,--output", request->folder, "The folder for the plot")->required();
  add_memory(*plot, request->settings.memory);
}

void add_scan(CLI::App& parent) {
  const auto [scan, request] = add_command<scan_request>(parent, "scan", "Find the best nonce for one block", run_scan);
  scan->footer(
      "Example: yoke mine scan plots --height 500000 --base-target 70312 \\\n"
      "  --gensig 6ec823b5fd86c4aee9f7c3453cacaf4a43296f48ede77e70060ca8225c2855d0");
  add_paths(*scan, request->paths);
  scan->add_option("--gensig", request->signature, "The generation signature, as 64 hexadecimal digits")->required();
  add_whole_number(*scan, "--height", "Of the block that is being mined", request->height)->required();
  add_whole_number(*scan, "--base-target", "What hits are divided by", request->base_target)->required();
  scan->add_flag("--json", request->json, "Print JSON");
}

void add_verify(CLI::App& parent) {
  const auto [verify, request] =
      add_command<verify_request>(parent, "verify", "Recompute nonces, and compare plots with them", run_verify);
  verify->footer(
      "The exit status is 1 if a plot is damaged, unfinished or unreadable.\nExample: yoke mine verify plots --all");
  mine::verify_settings& settings = request->settings;
  settings.seed = std::random_device()();
  add_paths(*verify, request->paths);
  add_whole_number(*verify, "--samples", "The nonces to check in each plot; by default 64", settings.samples, 1);
  verify->add_flag_callback(
            "--all", [&settings] { settings.samples = UINT64_MAX; }, "Check every nonce")
      ->excludes("--samples");
  add_whole_number(*verify, "--seed", "Repeats a sample, which otherwise differs each time", settings.seed);
  add_memory(*verify, settings.memory);
  verify->add_flag("--json", request->json, "Print JSON");
}

/// CLI11's message would quote an unknown option's value, which may be the passphrase.
void refuse_unknown_options_by_name(CLI::App& run) {
  run.allow_extras()->parse_complete_callback([&run] {
    for (const std::string& word : run.remaining()) {
      if (word == "--") continue;
      const std::string name = word.substr(0, word.starts_with("--") ? word.find_first_of("= ") : 2);
      throw CLI::ValidationError(name, std::string("there is no such option. A passphrase goes in ") +
                                           passphrase_variable + " or in the file of --passphrase-file");
    }
  });
}

void add_run(CLI::App& parent) {
  const auto [run, request] =
      add_command<mining_request>(parent, "run", "Mine for a pool or a node, until interrupted", run_miner);
  run->footer(std::string("For solo mining, the passphrase may also be in ") + passphrase_variable +
              ".\nExample: yoke mine run plots --url http://localhost:8125");
  add_paths(*run, request->paths);
  run->add_option("--url", request->server.url, "Of the pool or the node")->required();
  run->add_option("--passphrase-file", request->passphrase_file, "For solo mining: a file that holds the passphrase")
      ->check([](const std::string& name) {
        if (name.empty()) return "the file's name is empty";
        std::error_code ignored;
        return std::filesystem::exists(name, ignored) ? ""
                                                      : "no file has that name, which is withheld in case it is secret";
      });
  refuse_unknown_options_by_name(*run);
  run->add_flag("--allow-plain-http", request->server.allow_plain_http,
                "Send the passphrase unencrypted, even to another machine");
  run->add_option("--ca-file", request->server.ca_file, "Trust the certificates in this PEM file, and no others")
      ->check(CLI::ExistingFile);
  add_whole_number(*run, "--target-deadline", "Submit no larger deadline", request->settings.target_deadline);
  add_whole_number(*run, "--rounds", "Stop after this many blocks", request->settings.rounds, 1);
  add_seconds(*run, "--poll-interval", "Seconds between questions to the server; by default 3",
              request->settings.poll_interval);
  add_seconds(*run, "--timeout", "Seconds to wait for a reply; by default 10", request->server.timeout);
}

}  // namespace

void add_mine(CLI::App& app) {
  CLI::App& parent = *app.add_subcommand("mine", "Plot and mine Signum's proof of capacity");
  parent.require_subcommand(1);
  parent.footer("Example: yoke mine plot --account 1 --nonces 64 -o plots");
  for (const auto add : {add_plot, add_scan, add_verify, add_run}) add(parent);
}

}  // namespace command
