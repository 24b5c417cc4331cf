#include "command/mlp.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <csignal>

#include "command/json_output.hpp"
#include "command/output_names.hpp"
#include "files/input.hpp"
#include "files/output.hpp"
#include "mlp/model_file.hpp"
#include "mlp/prediction.hpp"
#include "plot/curves.hpp"
#include "tabular/field_output.hpp"

namespace command {
namespace {

using nlohmann::ordered_json;

std::atomic<int> caught_signal = 0;

/// The first signal asks for a stop, and a second ends the program.
void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int number) { caught_signal = number; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

void print_epoch(const mlp::epoch& done) {
  fmt::print(stderr, "Epoch {} of {}: loss {:.5f}{} ({:.2f} s)\n", done.number, done.out_of, done.loss,
             done.validation_loss ? fmt::format(", on the validation rows {:.5f}", *done.validation_loss) : "",
             done.seconds);
}

/// A class on a line of its own.
std::string as_line(std::string_view word) {
  return word.find_first_of("\r\n\"") == std::string_view::npos ? std::string(word) : fmt::format("{:?}", word);
}

std::string describe(const mlp::assessment& result, const tabular::dataset& data) {
  if (result.root_mean_squared_error)
    return fmt::format("Accuracy on {}: {:.4f} (root mean squared error {:.5g} over {} rows)\n", data.name,
                       result.accuracy, *result.root_mean_squared_error, result.rows);
  std::string text = fmt::format("Accuracy on {}: {:.2f}% of {} rows\n", data.name, 100 * result.accuracy, result.rows);
  constexpr std::size_t most_shown = 40;
  if (result.confusion.empty() || result.confusion.size() > most_shown) return text;
  const std::vector<std::string>& classes = data.columns.label.words;
  // Numbers in their order, and words in the alphabet's.
  tabular::indices order = tabular::all_indices(classes.size());
  std::ranges::sort(order, {},
                    [&](std::size_t k) { return std::pair(std::strtod(classes[k].c_str(), nullptr), classes[k]); });
  std::size_t name_width = 0;
  for (const std::string& name : classes) name_width = std::max(name_width, as_line(name).size());
  const std::size_t width =
      std::max(std::to_string(result.rows).size(), std::min<std::size_t>(name_width, classes.size() < 6 ? 16 : 7));
  text += fmt::format("True classes down, predicted across:\n{:{}}", "", name_width);
  for (const std::size_t guess : order) text += fmt::format(" {:>{}.{}}", as_line(classes[guess]), width, width);
  for (const std::size_t truth : order) {
    text += fmt::format("\n{:{}}", as_line(classes[truth]), name_width);
    for (const std::size_t guess : order) text += fmt::format(" {:{}}", result.confusion[truth][guess], width);
  }
  return text + '\n';
}

void add_assessment(ordered_json& to, const std::string& prefix, const mlp::assessment& result,
                    const tabular::dataset& data) {
  to[prefix + "accuracy"] = result.accuracy;
  to["rows_tested"] = result.rows;
  if (result.root_mean_squared_error) to[prefix + "rmse"] = *result.root_mean_squared_error;
  if (result.confusion.empty()) return;
  to["classes"] = data.columns.label.words;
  to["confusion"] = result.confusion;
}

std::vector<plot::curve> curves_of(const std::vector<mlp::epoch>& history) {
  std::vector<plot::curve> curves{{"Loss", {}}};
  if (history[0].validation_loss) curves.push_back({"Loss on the validation rows", {}});
  for (const mlp::epoch& done : history) {
    curves[0].values.push_back(done.loss);
    if (done.validation_loss) curves[1].values.push_back(*done.validation_loss);
  }
  return curves;
}

void report(const training_request& request, const mlp::training& result, ordered_json out,
            const std::optional<tabular::dataset>& test) {
  const mlp::model& trained = result.trained;
  std::vector<std::int64_t> widths{trained.layers[0].inputs};
  for (const mlp::layer& own : trained.layers) widths.push_back(own.outputs);
  const mlp::assessment tested = test ? assess(trained, *test, predict(trained, *test)) : mlp::assessment();
  if (!request.json) {
    fmt::print("Wrote the {} network of epoch {} to {}\n{}", fmt::join(widths, "-"), result.kept_epoch,
               request.output.string(), test ? describe(tested, *test) : "");
    return;
  }
  const std::vector<plot::curve> curves = curves_of(result.history);
  out.update({{"layers", widths},
              {"epochs", result.history.size()},
              {"kept_epoch", result.kept_epoch},
              {"interrupted", result.interrupted},
              {"losses", curves[0].values}});
  if (curves.size() > 1) out["validation_losses"] = curves[1].values;
  if (test) add_assessment(out, "test_", tested, *test);
  print_json(out);
}

}  // namespace

int run_training(const training_request& request) {
  const table_input& paths = request.input;
  format_of_output(request.output, {".safetensors"});
  format_of_output(request.plot, {".svg"});
  paths.require_writable(request.output);
  if (!request.plot.empty()) paths.require_writable(request.plot, request.output);
  auto [data, test] = [&] {
    tables input(paths, true);
    return std::pair(std::move(input.data), std::move(input.test));
  }();
  mlp::require_storable(data);
  ordered_json out = begin_report(data);

  mlp::training_settings settings = request.settings;
  settings.on_epoch = print_epoch;
  settings.is_interrupted = [] { return caught_signal != 0; };
  catch_interruptions();
  const mlp::training result = mlp::train(std::move(data), settings);
  if (result.interrupted)
    fmt::print(stderr, "yoke: interrupted in epoch {}{}.\n", result.history.size() + 1,
               result.kept_epoch == 0 ? ", so nothing is written" : "");
  if (result.kept_epoch > 0) {
    files::write(request.output, mlp::to_safetensors(result.trained));
    if (!request.plot.empty())
      files::write(request.plot,
                   plot::draw_curves(paths.data.filename().string(), "Epoch", curves_of(result.history), 1));
    report(request, result, std::move(out), test);
  }
  return result.interrupted ? 128 + caught_signal : 0;
}

void run_prediction(const prediction_request& request) {
  const std::string format = format_of_output(request.output, {".txt", ".csv", ".tsv"});
  const auto spell = format == ".csv" || format == ".tsv" ? tabular::as_guarded_field : as_line;
  if (!request.output.empty()) request.input.require_writable(request.output, request.model);
  const mlp::model trained = mlp::from_safetensors(request.model.string(), files::read(request.model));
  tabular::hints hints = trained.columns.informing(request.input.hints);
  hints.keeps_empty_rows = true;
  const tabular::dataset data = tabular::read_unlabelled(
      open_table(request.input.data, request.input.labels, request.input.sheet, hints, true), trained.columns);
  print_notices(data);
  const std::vector<double> predictions = mlp::predict(trained, data);
  const mlp::assessment tested = mlp::assess(trained, data, predictions);

  ordered_json answers = std::vector<std::nullptr_t>(data.rows() + data.rows_left_out);
  for (std::size_t row = 0; row < data.rows(); ++row) {
    answers[data.source_rows[row]] =
        trained.is_regression() ? ordered_json(predictions[row])
                                : ordered_json(trained.columns.label.words[static_cast<std::size_t>(predictions[row])]);
  }
  std::string lines;
  for (const ordered_json& answer : answers)
    lines += (answer.is_null() ? "?" : answer.is_string() ? spell(answer.get<std::string>()) : answer.dump()) + '\n';
  if (!request.output.empty()) files::write(request.output, lines);
  if (request.json) {
    ordered_json out{{"format_version", 1},
                     {"rows_used", data.rows()},
                     {"rows_left_out", data.rows_left_out},
                     {"predictions", std::move(answers)}};
    if (tested.rows > 0) add_assessment(out, "", tested, data);
    return print_json(out);
  }
  if (request.output.empty()) fmt::print("{}", lines);
  if (tested.rows > 0) fmt::print(request.output.empty() ? stderr : stdout, "{}", describe(tested, data));
}

}  // namespace command
