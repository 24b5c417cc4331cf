#include "command/knn.hpp"

#include <fmt/format.h>

#include "command/json_output.hpp"
#include "command/output_names.hpp"
#include "command/progress_line.hpp"
#include "command/table_output.hpp"
#include "command/under_mpi.hpp"
#include "files/output.hpp"
#include "plot/curves.hpp"

namespace command {
namespace {

using json = nlohmann::ordered_json;

knn::selection_settings settings_for(knn::target of, const knn_request& request) {
  const auto preset = request.classic ? knn::classic_settings : knn::default_settings;
  knn::selection_settings settings = preset(of, request.input.columns.regression);
  // A preset's count to pass is a majority, also of another k.
  const bool needs_majority = std::exchange(settings.study.count_to_pass, 0) != 0;
  for (const auto& change : request.changes) change(settings);
  if (needs_majority && settings.study.count_to_pass == 0) settings.study.count_to_pass = settings.study.k / 2 + 1;
  return settings;
}

std::string describe(const knn::validation& on) {
  if (on.test != nullptr) return "on " + on.test->name;
  if (on.leave_one_out) return "leaving one out";
  return on.folds ? fmt::format("in {} folds", *on.folds) : fmt::format("on the {:g}% held out", 100 * *on.holdout);
}

std::string describe(const knn::score& result) {
  if (result.correct)
    return fmt::format("{:.2f}% ({} of {} right)", 100 * result.accuracy, *result.correct, result.rows);
  return fmt::format("{:.4f} (root mean squared error {:.5g} over {} rows)", result.accuracy,
                     *result.root_mean_squared_error, result.rows);
}

void print_heading(const tables& input, int k) {
  const tabular::column& label = input.data.columns.label;
  fmt::print("{} rows, {} feature{}, {} in {}, k = {}\n", input.data.rows(), input.data.columns.features.size(),
             input.data.columns.features.size() == 1 ? "" : "s",
             label.is_nominal ? fmt::format("{} classes", label.words.size()) : "a quantity",
             input.file.shape().describe(label.position), k);
}

void add_score(json& to, const std::string& prefix, const knn::score& result) {
  to[prefix + "accuracy"] = result.accuracy;
  if (result.correct) to[prefix + "correct"] = *result.correct;
  if (result.root_mean_squared_error) to[prefix + "rmse"] = *result.root_mean_squared_error;
}

json to_json(const tabular::dataset& data, const knn::study_settings& settings, const knn::validation& on,
             const knn::score& result) {
  json out = begin_report(data);
  out.update({{"features", data.columns.features.size()},
              {"k", settings.k},
              {"seed", settings.seed},
              {"validation", on.test != nullptr ? "test"
                             : on.leave_one_out ? "leave-one-out"
                             : on.folds         ? "folds"
                                                : "holdout"},
              {"rows_tested", result.rows}});
  if (data.columns.label.is_nominal) out["classes"] = data.columns.label.words.size();
  if (settings.count_to_pass != 0) out["count_to_pass"] = settings.count_to_pass;
  if (on.folds) out["folds"] = *on.folds;
  add_score(out, "", result);
  return out;
}

json to_json(const knn::search_settings& search) {
  return {{"population", search.population},
          {"generations", search.generations},
          {"patience", search.patience},
          {"alpha", search.alpha},
          {"selection", search.selection == knn::parent_choice::roulette ? "roulette" : "tournament"},
          {"crossover", search.crossover},
          {"mutation", search.mutation ? json(*search.mutation) : json()},
          {"elitism", search.elitism},
          {"density", search.density}};
}

/// Where the kept rows or features are in the file.
knn::indices positions_in_file(knn::target of, const tabular::dataset& data, knn::indices kept) {
  for (std::size_t& k : kept)
    k = of == knn::target::instances ? data.source_rows[k] : data.columns.features[k].position;
  return kept;
}

void write_kept(const table_output& output, knn::target of, const tables& input, knn::indices positions) {
  if (of == knn::target::instances) return output.write(positions, knn::all_indices(input.file.shape().width));
  const std::size_t label = input.data.columns.label.position;
  positions.insert(std::ranges::lower_bound(positions, label), label);
  output.write(knn::all_indices(input.file.rows()), positions);
}

void warn_of_lost_classes(const tabular::dataset& data, const knn::indices& kept_rows) {
  const std::vector<std::string>& classes = data.columns.label.words;
  if (classes.empty()) return;
  std::vector<bool> is_kept(classes.size());
  for (const std::size_t row : kept_rows) is_kept[static_cast<std::size_t>(data.labels[row])] = true;
  const auto lost = std::ranges::find(is_kept, false);
  if (lost == is_kept.end()) return;
  fmt::print(stderr,
             "yoke: warning: the kept rows lack {} of the {} classes, such as {}. A higher --alpha keeps more.\n",
             std::ranges::count(is_kept, false), classes.size(),
             tabular::shown(classes[static_cast<std::size_t>(lost - is_kept.begin())]));
}

std::string draw(const std::vector<knn::champion>& history, const std::string& name, const char* noun) {
  std::array<plot::curve, 2> curves{
      {{"Accuracy of the fittest, on the rows that the search sees", {}}, {fmt::format("Size, in {}", noun), {}}}};
  for (const knn::champion& best : history) {
    curves[0].values.push_back(best.accuracy);
    curves[1].values.push_back(best.size);
  }
  return plot::draw_curves(name, "Generation", curves);
}

}  // namespace

void run_knn_evaluation(const knn_request& request) {
  knn::study_settings settings = settings_for(knn::target::instances, request).study;
  const tables input(request.input);
  settings.on.test = input.test ? &*input.test : nullptr;
  const knn::evaluation found = [&] {
    progress_line line("Evaluating");
    settings.done = std::ref(line);
    return knn::evaluate(input.data, settings);
  }();
  if (request.json) return print_json(to_json(input.data, settings, found.on, found.result), 2);
  print_heading(input, settings.k);
  fmt::print("Accuracy {}: {}\n", describe(found.on), describe(found.result));
}

void run_knn_selection(knn::target of, const knn_request& request) {
  knn::selection_settings settings = settings_for(of, request);
  const table_input& paths = request.input;
  paths.require_writable(request.output);
  if (!request.plot.empty()) {
    if (settings.by == knn::method::drop3)
      throw std::invalid_argument("--plot draws generations, and drop3 has none.\nUse --method drop3+ga.");
    format_of_output(request.plot, {".svg"});
    paths.require_writable(request.plot, request.output);
  }
  const tables input(request.input);
  const table_output output(request.output, input.file);
  settings.study.on.test = input.test ? &*input.test : nullptr;
  const knn::selection found = [&] {
    progress_line line("Selecting");
    settings.study.done = std::ref(line);
    return knn::select(input.data, settings);
  }();

  const bool of_rows = of == knn::target::instances;
  const char* noun = of_rows ? "rows" : "features";
  const std::size_t whole = of_rows ? input.data.rows() : input.data.columns.features.size();
  const double fraction = static_cast<double>(found.kept.size()) / static_cast<double>(whole);
  knn::indices positions = positions_in_file(of, input.data, found.kept);
  write_kept(output, of, input, positions);
  if (!request.plot.empty()) write_once(request.plot, draw(found.history, paths.data.filename().string(), noun));
  if (of_rows) warn_of_lost_classes(input.data, found.kept);
  if (request.json) {
    json out = to_json(input.data, settings.study, found.on, found.reduced);
    add_score(out, "baseline_", found.baseline);
    for (std::size_t& position : positions) ++position;
    out.update({{"kept", found.kept.size()},
                {"kept_fraction", fraction},
                {"validated_kept_fraction", found.validated_fraction}});
    if (settings.by != knn::method::drop3) out["search"] = to_json(settings.search);
    out[of_rows ? "kept_rows" : "kept_columns"] = positions;
    return print_json(out, 2);
  }
  print_heading(input, settings.study.k);
  fmt::print("Kept {} of {} {} ({:.1f}%) in {}\n", found.kept.size(), whole, noun, 100 * fraction,
             request.output.string());
  for (std::size_t k = 0; k < positions.size() && !of_rows && positions.size() <= 30; ++k)
    fmt::print("  {}\n", input.file.shape().describe(positions[k]));
  fmt::print(
      "Accuracy {}, on rows that the search never saw:\n  with {:5.1f}% of the {}: {}\n  with    all of the {}: {}\n",
      describe(found.on), 100 * found.validated_fraction, noun, describe(found.reduced), noun,
      describe(found.baseline));
}

}  // namespace command
