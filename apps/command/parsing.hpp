#pragma once

// The command line.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <iostream>
#include <yoke/profile.hpp>

#include "command/table_input.hpp"

namespace command {

/// Adds a command that runs `action` with its settings, and can be profiled.
template <class Settings, class Action>
std::pair<CLI::App*, Settings*> add_command(CLI::App& app, const char* name, const char* description, Action action) {
  const auto settings = std::make_shared<Settings>();
  CLI::App* added = app.add_subcommand(name, description);
  const CLI::Option* profile =
      added->add_flag("--profile")->description("Print where the time went, on standard error");
  const std::string title = app.get_parent() == nullptr ? name : app.get_name() + ' ' + name;
  added->callback([=] {
    if (*profile) yoke::start_profile();
    {
      const yoke::scoped_timer timer("yoke " + title);
      action(*settings);
    }
    if (std::fflush(stdout) != 0) throw std::runtime_error("The output could not be written.");
    if (*profile) std::cerr << '\n' << yoke::profile_table();
  });
  return {added, settings.get()};
}

/// The data's file, and the flags that say how to read it.
void add_table_options(CLI::App& to, table_input& input);

void add_knn(CLI::App& app);

}  // namespace command
