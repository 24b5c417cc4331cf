#include "command/mine.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <csignal>
#include <ctime>

#include "command/json_output.hpp"
#include "command/progress_line.hpp"
#include "files/decoding.hpp"
#include "files/input.hpp"

namespace command {
namespace {

using nlohmann::ordered_json;
using std::to_string;

/// Unlike fmt::print it never throws, as a log on a full disk must not end the work.
void log_line(std::FILE* to, const std::string& line) {
  std::fputs((line + '\n').c_str(), to);
  std::fflush(to);
}

void warn(const std::string& message) { log_line(stderr, "yoke: warning: " + message); }

mine::plot_list require_plots(std::span<const std::filesystem::path> paths) {
  mine::plot_list found = mine::find_plots(paths, warn);
  if (found.plots.empty()) throw std::runtime_error("there is no finished plot in those files or folders.");
  return found;
}

/// Numbers of 64 bits are strings, which every reader of JSON keeps whole.
ordered_json describe(const mine::candidate& best, const mine::challenge& block) {
  return {{"account", to_string(best.account)},
          {"nonce", to_string(best.nonce)},
          {"hit", to_string(best.hit)},
          {"deadline", to_string(block.deadline_of(best.hit))},
          {"plot", best.plot.string()}};
}

ordered_json describe(const mine::plot& subject, const mine::verdict& result) {
  ordered_json listed = ordered_json::array();
  for (const auto& [nonce, first, scoops] : result.first_damaged)
    listed.push_back({{"nonce", to_string(nonce)}, {"first_scoop", first}, {"scoops", scoops}});
  return {{"plot", subject.path.string()},
          {"checked", result.checked},
          {"damaged", result.damaged},
          {"first_damaged", listed}};
}

void print(const mine::plot& subject, const mine::verdict& result) {
  constexpr std::size_t most_shown = 5;
  fmt::print("{}: {} of {} nonces checked, {}\n", subject.path.string(), result.checked, subject.nonces.count,
             result.damaged == 0 ? "all sound" : fmt::format("{} damaged", result.damaged));
  for (const auto& [nonce, first, scoops] :
       std::span(result.first_damaged).first(std::min(most_shown, result.first_damaged.size())))
    fmt::print("  nonce {} differs in scoop {}{}\n", nonce, first,
               scoops > 1 ? fmt::format(" and {} more", scoops - 1) : "");
}

std::string without_line_end(const std::string& text) { return text.substr(0, text.find_last_not_of("\r\n") + 1); }

std::string passphrase_for(const mining_request& request) {
  if (request.passphrase_file.empty()) {
    const char* given = std::getenv(passphrase_variable);
    return without_line_end(given == nullptr ? "" : given);
  }
  constexpr std::size_t largest_file = 1 << 16;
  const std::string name = request.passphrase_file.string();
  const std::string bytes = files::read(request.passphrase_file, largest_file);
  std::string text;
  try {
    text = without_line_end(std::string(files::decode(name, bytes, "UTF-8").content()));
  } catch (const std::runtime_error&) {
    // Its remedy is --encoding, which this command lacks.
    throw std::runtime_error(name + " is not UTF-8, and has no byte order mark.\nSave it as UTF-8.");
  }
  if (text.empty() || text.find_first_of("\r\n") != std::string::npos)
    throw std::runtime_error(name + " must hold the passphrase alone, as one line.");
  // A node takes any passphrase, as that of some other account.
  if (text.find_first_not_of(" \t") != 0 || text.find_last_not_of(" \t") != text.size() - 1) {
    throw std::runtime_error(
        fmt::format("the passphrase in {} starts or ends with a blank.\nRemove that or, if it belongs there, use {}.",
                    name, passphrase_variable));
  }
  return text;
}

}  // namespace

void run_plot(const plot_request& request) {
  // A limit on the size of files then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  const auto began = std::chrono::steady_clock::now();
  mine::plot_outcome outcome;
  {
    progress_line line("Plotting");
    outcome = mine::write_plot(request.nonces, request.folder, {request.settings.memory, std::ref(line), warn});
  }
  const std::uint64_t written = request.nonces.count - outcome.nonces_found;
  if (written == 0) return fmt::print("{} is finished already, and is left as it is.\n", outcome.path.string());
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  fmt::print("{}: {}wrote {} nonces in {:.1f} s.\n", outcome.path.string(),
             outcome.nonces_found > 0 ? fmt::format("resumed after {}, and ", outcome.nonces_found) : "", written,
             taken.count());
}

void run_scan(const scan_request& request) {
  const mine::challenge block = mine::make_challenge(request.signature, request.height, request.base_target);
  const mine::plot_list found = require_plots(request.paths);
  const mine::scan_outcome outcome = mine::scan(found.plots, block, {.warn = warn});
  if (outcome.best() == nullptr) throw std::runtime_error("none of the plots could be read.");
  if (request.json) {
    ordered_json out{{"format_version", 1}, {"scoop", outcome.scoop_number}};
    out.update(describe(*outcome.best(), block));
    out.update(ordered_json{{"nonces_scanned", outcome.nonces}, {"files_skipped", found.skipped + outcome.unreadable}});
    for (const auto& [account, best] : outcome.by_account) out["accounts"].push_back(describe(best, block));
    return print_json(out);
  }
  fmt::print("Scoop {} of {} nonces.\n", outcome.scoop_number, outcome.nonces);
  for (const auto& [account, best] : outcome.by_account) {
    const std::uint64_t deadline = block.deadline_of(best.hit);
    fmt::print("Account {}: nonce {} has hit {} and deadline {}, a wait of {} s at the average commitment.\n", account,
               best.nonce, best.hit, deadline, mine::network_seconds(deadline));
  }
}

int run_verify(const verify_request& request) {
  const mine::plot_list found = require_plots(request.paths);
  std::size_t skipped = found.skipped;
  bool is_sound = true;
  ordered_json verdicts = ordered_json::array();
  for (const mine::plot& subject : found.plots) {
    mine::verdict result;
    try {
      progress_line line("Verifying " + subject.nonces.file_name());
      mine::verify_settings settings = request.settings;
      settings.progress = std::ref(line);
      result = mine::verify(subject, settings);
    } catch (const yoke::error&) {
      throw;
    } catch (const std::runtime_error& failure) {
      warn(mine::skipping(subject.path, failure));
      ++skipped;
      continue;
    }
    is_sound = is_sound && result.damaged == 0;
    if (request.json)
      verdicts.push_back(describe(subject, result));
    else
      print(subject, result);
  }
  if (request.json)
    print_json({{"format_version", 1},
                {"plots", verdicts},
                {"files_skipped", skipped},
                {"seed", to_string(request.settings.seed)}});
  if (!request.json && !is_sound && request.settings.samples != UINT64_MAX)
    fmt::print("--seed {} repeats this sample.\n", request.settings.seed);
  return is_sound && skipped == found.misnamed ? 0 : 1;
}

void run_miner(const mining_request& request) {
  mine::server_settings address = request.server;
  address.passphrase = passphrase_for(request);
  const mine::server node(std::move(address));
  // Each round warns of what it skips.
  if (mine::find_plots(request.paths, [](const std::string& /*message*/) {}).plots.empty())
    require_plots(request.paths);
  mine::miner_settings settings = request.settings;
  settings.warn = warn;
  settings.tell = [](const std::string& message) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    log_line(stdout, fmt::format("{:%T} {}", local, message));
  };
  mine::mine_plots(request.paths, node, settings);
}

}  // namespace command
