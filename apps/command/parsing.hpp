#pragma once

// The command line.

#include <CLI/CLI.hpp>
#include <iostream>
#include <yoke/profile.hpp>

#include "command/flush_output.hpp"
#include "command/table_input.hpp"
#include "command/under_mpi.hpp"

namespace command {

/// Adds a command that runs `action` with its settings, and can be profiled. The action may return an exit status.
template <class Settings, class Action>
std::pair<CLI::App*, Settings*> add_command(CLI::App& app, const char* name, const char* description, Action action) {
  const auto settings = std::make_shared<Settings>();
  CLI::App* added = app.add_subcommand(name, description);
  const CLI::Option* profile =
      added->add_flag("--profile")->description("Print where the time went, on standard error");
  const std::string title = app.get_parent() == nullptr ? name : app.get_name() + ' ' + name;
  const auto run = [=] {
    if (*profile) yoke::start_profile();
    int status = 0;
    {
      const yoke::scoped_timer timer("yoke " + title);
      if constexpr (std::is_void_v<decltype(action(*settings))>) {
        action(*settings);
      } else {
        status = action(*settings);
      }
    }
    flush_output();
    if (*profile) std::cerr << '\n' << yoke::profile_table();
    if (status != 0) throw CLI::RuntimeError(status);
  };
  added->callback([=] { run_as_rank(title, run); });
  return {added, settings.get()};
}

/// An option that takes one of some words.
template <class Target, class Choice>
CLI::Option* add_choice(CLI::App& to, const char* name, const char* description, Target& target,
                        const std::map<std::string, Choice>& choices) {
  const auto set = [&target, choices](const std::string& word) { target = choices.at(word); };
  return to.add_option_function<std::string>(name, set, description)->check(CLI::IsMember(choices));
}

/// The flags that say how to read delimited text.
void add_hint_options(CLI::App& to, tabular::hints& hints);
/// Those, and the data's file.
void add_file_options(CLI::App& to, table_input& input);
/// Those, the flags that choose its columns, and a table to test on.
void add_table_options(CLI::App& to, table_input& input);

void add_knn(CLI::App& app);
void add_mine(CLI::App& app);
void add_mlp(CLI::App& app);

}  // namespace command
