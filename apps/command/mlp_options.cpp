#include "command/mlp.hpp"
#include "command/parsing.hpp"

namespace command {
namespace {

void add_training(CLI::App& mlp_command) {
  const auto [train, request] =
      add_command<training_request>(mlp_command, "train", "Train a network on a table", run_training);
  train->footer("Example: yoke mlp train wine.csv --label cultivar --hidden 64,32 --test more.csv -o wine.safetensors");
  mlp::training_settings& settings = request->settings;
  add_table_options(*train, request->input);
  train->add_option("-o,--output", request->output, "The file for the model")->required();
  train->add_option("--plot", request->plot, "Draw the loss by epoch in this SVG file");
  train->add_flag("--json", request->json, "Print JSON");
  const auto set_hidden = [&settings](const std::vector<int>& widths) {
    settings.hidden = widths == std::vector{0} ? std::vector<int>() : widths;
  };
  using mlp::activation;
  for (CLI::Option* option : {
           train
               ->add_option_function<std::vector<int>>(
                   "--hidden", set_hidden, "The hidden layers' widths, such as 128,64, or 0 for none. By default 128")
               ->delimiter(',')
               ->allow_extra_args(false),
           add_choice(*train, "--activation", "Of the hidden layers; by default relu", settings.function,
                      std::map<std::string, activation>{
                          {"relu", activation::relu}, {"tanh", activation::tanh}, {"sigmoid", activation::sigmoid}}),
           add_choice(
               *train, "--optimizer,--optimiser", "By default adam", settings.by,
               std::map<std::string, mlp::optimiser>{{"adam", mlp::optimiser::adam}, {"sgd", mlp::optimiser::sgd}}),
           train->add_option("--learning-rate,--lr", settings.rate, "By default 0.002 for adam and 0.02 for sgd"),
           train->add_flag("!--no-decay", settings.decays,
                           "Keep that rate, which otherwise falls to 0 by the last epoch"),
           train->add_option("--momentum", settings.momentum, "For sgd; by default 0.9"),
           train->add_option("--batch,--batch-size", settings.batch, "Rows in each step; by default up to 128"),
           train->add_option("--epochs", settings.epochs, "By default 10, and up to 100 for a small table"),
           train->add_option("--patience", settings.patience,
                             "Stop after this many epochs with no lower validation loss, and keep the best"),
           train->add_option("--validation", settings.validation,
                             "The part of the rows to hold out for that; by default 0.1"),
           train->add_option("--seed", settings.seed, "For the first weights and the order of the rows; by default 1")
               ->check(CLI::NonNegativeNumber),
       }) {
    option->group("Learning");
  }
}

}  // namespace

void add_mlp(CLI::App& app) {
  CLI::App& mlp_command = *app.add_subcommand("mlp", "Train a neural network on a table, and predict with it");
  mlp_command.require_subcommand(1);
  mlp_command.footer("Example: yoke mlp train wine.csv -o wine.safetensors");
  add_training(mlp_command);
  const auto [predict, request] =
      add_command<prediction_request>(mlp_command, "predict", "Print a prediction for each row", run_prediction);
  predict->footer("Example: yoke mlp predict wine.safetensors new.csv");
  predict->add_option("MODEL", request->model, "A file from `yoke mlp train`")->required();
  add_file_options(*predict, request->input);
  predict->add_option("-o,--output", request->output, "Write the predictions to this file");
  predict->add_flag("--json", request->json, "Print JSON");
}

}  // namespace command
