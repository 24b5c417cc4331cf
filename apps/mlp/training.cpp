#include "mlp/training.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "tabular/splits.hpp"

namespace mlp {
namespace {

using yoke::i64;

void check(const training_settings& settings) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw std::invalid_argument(rule);
  };
  require(settings.rate.value_or(1) > 0 && settings.rate.value_or(1) < 1e30,
          "--learning-rate must be above 0, and finite.");
  require(settings.momentum >= 0 && settings.momentum < 1, "--momentum must be from 0 to below 1.");
  require(settings.batch.value_or(1) > 0, "--batch must be 1 or more.");
  require(settings.epochs.value_or(1) > 0, "--epochs must be 1 or more.");
  require(settings.patience.value_or(1) > 0, "--patience must be 1 or more.");
  require(settings.validation.value_or(0.1) > 0 && settings.validation.value_or(0.1) < 1,
          "--validation must be between 0 and 1.");
}

tabular::indices rows_to_hold_out(const tabular::dataset& data, const training_settings& settings) {
  if (!settings.validation && !settings.patience) return {};
  const auto count = static_cast<std::size_t>(settings.validation.value_or(0.1) * static_cast<double>(data.rows()));
  return stratified_sample(data, tabular::all_indices(data.rows()), std::max<std::size_t>(count, 1), settings.seed);
}

std::int64_t batch_for(const training_settings& settings, const model& shape, std::int64_t rows) {
  const std::int64_t batch =
      std::min(rows, settings.batch ? *settings.batch : std::clamp<std::int64_t>(rows / 16, 8, 128));
  std::int64_t units = shape.layers[0].inputs;
  for (const layer& own : shape.layers) units += 2 * own.outputs;
  if (batch * units > 4 * most_weights)
    throw std::invalid_argument(
        fmt::format("A batch of {} rows needs over 4 GiB, which is the limit.\nLower --batch.", batch));
  return batch;
}

class trainer {
 public:
  trainer(model shape, const examples& all, const tabular::indices& rows, const tabular::indices& held_out,
          const training_settings& settings)
      : settings_(settings),
        result_{std::move(shape), {}},
        network_(result_.trained, batch_for(settings, result_.trained, std::ssize(rows))),
        descent_(network_, result_.trained, settings.by, static_cast<float>(settings.momentum)),
        learning_(all, rows),
        keys_(rows.size()),
        batches_((learning_.size() + network_.batch - 1) / network_.batch),
        epochs_(settings.epochs.value_or(static_cast<int>(std::clamp<std::int64_t>(3000 / batches_, 10, 100)))) {
    if (!held_out.empty()) validation_.emplace(all, held_out);
    for (const layer& own : result_.trained.layers) kept_.emplace_back(own.size());
  }

  training run() && {
    initialise();
    double lowest = HUGE_VAL;
    for (int number = 1; number <= epochs_ && number - result_.kept_epoch <= settings_.patience.value_or(1); ++number) {
      const auto began = std::chrono::steady_clock::now();
      result_.interrupted = !learn(number);
      if (result_.interrupted) break;
      epoch& done = result_.history.emplace_back(epoch{number, epochs_, learning_.mean_loss(), {}, 0});
      if (validation_) {
        network_.forward_all(*validation_);
        done.validation_loss = validation_->mean_loss();
      }
      require_finite(done);
      if (!settings_.patience || *done.validation_loss < lowest) {
        keep(number);
        lowest = done.validation_loss.value_or(0);
      }
      done.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
      if (settings_.on_epoch) settings_.on_epoch(done);
    }
    for (std::size_t k = 0; k < kept_.size(); ++k) result_.trained.layers[k].weights = kept_[k].to_vector();
    return std::move(result_);
  }

 private:
  /// Glorot's uniform weights, or He's before a ReLU, and biases of zero.
  void initialise() {
    const yoke::kernel draw{[](i64 k, yoke::u64 seed, i64 first_stream, yoke::f32 bound, yoke::span<float> weights) {
      weights[k] = bound * (2.0F * yoke::random_stream(seed, first_stream + k).uniform<float>() - 1.0F);
    }};
    const std::vector<layer>& layers = result_.trained.layers;
    for (std::size_t k = 0; k < layers.size(); ++k) {
      const bool feeds_relu = settings_.function == activation::relu && k + 1 < layers.size();
      const float bound = std::sqrt(6 / static_cast<float>(layers[k].inputs + (feeds_relu ? 0 : layers[k].outputs)));
      yoke::parallel_for(
          layers[k].inputs * layers[k].outputs,
          draw(settings_.seed, -static_cast<std::int64_t>(k + 1) * most_weights, bound, network_.weights[k]),
          {.name = "initialise"});
    }
  }

  /// False if it was interrupted.
  bool learn(int number) {
    const std::int64_t first_stream = number * learning_.size();
    yoke::parallel_for(keys_.size(),
                       [&](auto k) { keys_[k] = yoke::random_stream(settings_.seed, first_stream + k).bits(); },
                       {.name = "shuffle"});
    yoke::sort_by_key(keys_, learning_.rows);
    const double rate = settings_.rate.value_or(settings_.by == optimiser::adam ? 0.002 : 0.02);
    std::int64_t k = 0;
    yoke::batch([&] {
      for (; k < batches_ && !(settings_.is_interrupted && settings_.is_interrupted()); ++k) {
        const double passed =
            static_cast<double>((number - 1) * batches_ + k) / static_cast<double>(epochs_ * batches_);
        network_.forward(learning_, k * network_.batch);
        descent_.step(settings_.decays ? rate * (1 - passed) : rate);
      }
    });
    return k == batches_;
  }

  void require_finite(const epoch& done) const {
    bool is_finite = std::isfinite(done.loss + done.validation_loss.value_or(0));
    for (const yoke::buffer<float>& weights : network_.weights) {
      const auto is_small = [&](auto k) { return abs(weights[k]) < 1e18F; };
      is_finite = is_finite && yoke::parallel_reduce(weights.size(), yoke::min, is_small, {.name = "check weights"});
    }
    if (is_finite) return;
    throw std::runtime_error(
        fmt::format("The training diverged in epoch {}: its loss or its weights overflowed, or turned to NaN.\nLower "
                    "--learning-rate.",
                    done.number));
  }

  void keep(int number) {
    yoke::batch([&] {
      for (std::size_t own = 0; own < kept_.size(); ++own)
        yoke::copy(network_.weights[own], kept_[own], {.name = "keep"});
    });
    result_.kept_epoch = number;
  }

  const training_settings& settings_;
  training result_;
  network network_;
  descent descent_;
  pass learning_;
  std::optional<pass> validation_;
  yoke::buffer<std::uint32_t> keys_;
  std::vector<yoke::buffer<float>> kept_;
  std::int64_t batches_;
  int epochs_;
};

}  // namespace

training train(tabular::dataset data, const training_settings& settings) {
  check(settings);
  const tabular::indices held_out = rows_to_hold_out(data, settings);
  const tabular::indices rows = all_but(data, held_out);
  model shape = outline_model(data, rows, settings.hidden, settings.function);
  const examples all(std::exchange(data, {}));
  return trainer(std::move(shape), all, rows, held_out, settings).run();
}

}  // namespace mlp
