#include "command/knn.hpp"
#include "command/parsing.hpp"

namespace command {
namespace {

using selection = knn::selection_settings;

/// Adds options that change the preset, whichever that turns out to be.
struct option_adder {
  template <class Value, class Change>
  CLI::Option* add(const char* name, const char* description, Change change) const {
    const auto note = [&changes = request.changes, change](const Value& value) {
      changes.emplace_back([=](selection& all) { change(all, value); });
    };
    return app.add_option_function<Value>(name, note, description);
  }

  template <class Value, class Field>
  void add_search(const char* name, const char* description, Field knn::search_settings::* field) const {
    add<Value>(name, description, [=](selection& all, Value value) { all.search.*field = value; })->group("Search");
  }

  template <class Choice, class Change>
  void add_choice(const char* name, const char* description, const std::map<std::string, Choice>& choices,
                  Change change) const {
    add<std::string>(name, description, [=](selection& all, const std::string& word) { change(all, choices.at(word)); })
        ->check(CLI::IsMember(choices))
        ->group("Search");
  }

  CLI::Option* add_flag(const char* name, const char* description, void (*change)(selection&)) const {
    return app.add_flag_callback(
        name, [&changes = request.changes, change] { changes.emplace_back(change); }, description);
  }

  CLI::App& app;
  knn_request& request;
};

void add_study_options(const option_adder& to) {
  add_table_options(to.app, to.request.input);
  to.add<int>("-k", "How many neighbours decide", [](selection& all, int k) { all.study.k = k; });
  to.add<int>("--count-to-pass", "A row is right when this many of them share its class",
              [](selection& all, int count) { all.study.count_to_pass = count; })
      ->check(CLI::Range(1, 1'000'000));
  to.add<int>("--folds", "Measure the accuracy in this many stratified folds", [](selection& all, int folds) {
      all.study.on.folds = folds;
    })->excludes("--test");
  to.add<double>("--holdout", "Measure it on this part of the rows, such as 0.2", [](selection& all, double part) {
      all.study.on.holdout = part;
    })->excludes("--test", "--folds");
  to.add<std::uint64_t>("--seed", "For the folds and the search; by default 1", [](selection& all, std::uint64_t seed) {
      all.study.seed = seed;
    })->check(CLI::NonNegativeNumber);
  to.add_flag("--no-scale", "Do not scale the features to [0, 1]", [](selection& all) { all.study.scale = false; });
  to.app.add_flag("--json", to.request.json, "Print JSON");
}

void add_search_options(const option_adder& to) {
  using genetic = knn::search_settings;
  to.app.add_option("-o,--output", to.request.output, "The file for what is kept")->required();
  to.app.add_option("--plot", to.request.plot, "Draw accuracy and size by generation in this SVG file");
  to.app
      .add_option_function<std::string>(
          "--preset", [&classic = to.request.classic](const std::string& name) { classic = name == "classic"; },
          "The settings that the other flags change")
      ->check(CLI::IsMember({"default", "classic"}))
      ->group("Search");
  to.add_search<int>("--population", "Masks in each generation", &genetic::population);
  to.add_search<int>("--generations", "At most this many", &genetic::generations);
  to.add_search<int>("--patience", "Stop after this many with no change; 0 is never", &genetic::patience);
  to.add_search<double>("--alpha", "The weight of accuracy against size, from 0 to 1", &genetic::alpha);
  to.add_choice<knn::parent_choice>(
      "--selection", "How parents are drawn",
      {{"roulette", knn::parent_choice::roulette}, {"tournament", knn::parent_choice::tournament}},
      [](selection& all, knn::parent_choice choice) { all.search.selection = choice; });
  to.add_search<double>("--crossover", "The chance that a child has two parents", &genetic::crossover);
  to.add_search<double>("--mutation", "The chance that each gene flips", &genetic::mutation);
  to.add_search<double>("--elitism", "The part that lives on unchanged", &genetic::elitism);
  to.add_search<double>("--density", "The part of the genes that is set in the first masks", &genetic::density);
}

option_adder add_selection(CLI::App& knn_command, const char* name, const char* description, knn::target of) {
  const auto [app, request] = add_command<knn_request>(
      knn_command, name, description, [of](const knn_request& given) { run_knn_selection(of, given); });
  app->footer(std::string("Example: yoke knn ") + name + " wine.csv --label cultivar -o smaller.csv");
  const option_adder to{*app, *request};
  add_study_options(to);
  add_search_options(to);
  return to;
}

}  // namespace

void add_knn(CLI::App& app) {
  CLI::App& knn_command =
      *app.add_subcommand("knn", "Find a smaller table that predicts as well by nearest neighbours");
  knn_command.require_subcommand(1);
  knn_command.footer("Example: yoke knn instances wine.csv -o smaller.csv");

  const auto [evaluate, request] =
      add_command<knn_request>(knn_command, "evaluate", "Measure the accuracy of exact k-NN", run_knn_evaluation);
  evaluate->footer("Example: yoke knn evaluate wine.csv --label cultivar -k 5 --leave-one-out");
  const option_adder evaluation{*evaluate, *request};
  add_study_options(evaluation);
  evaluation
      .add_flag("--leave-one-out", "Predict each row from all the others",
                [](selection& all) { all.study.on.leave_one_out = true; })
      ->excludes("--test", "--folds", "--holdout");

  add_selection(knn_command, "instances", "Choose rows", knn::target::instances)
      .add_choice<knn::method>(
          "--method", "By default ga",
          {{"ga", knn::method::ga}, {"drop3", knn::method::drop3}, {"drop3+ga", knn::method::drop3_then_ga}},
          [](selection& all, knn::method by) { all.by = by; });
  add_selection(knn_command, "features", "Choose columns", knn::target::features)
      .add<int>("--sample", "Score masks on at most this many rows",
                [](selection& all, int rows) { all.sample = static_cast<std::size_t>(rows); })
      ->check(CLI::Range(2, std::numeric_limits<int>::max()))
      ->group("Search");
}

}  // namespace command
