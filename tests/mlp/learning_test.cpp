#include "mlp/prediction.hpp"
#include "mlp/training.hpp"
#include "support/support.hpp"
#include "tabular/made_up_table.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(products);

TEST_P(products, are_one_chain_of_fma_whatever_their_shape) {
  std::mt19937 random(1);
  const auto drawn = [&](std::int64_t count) {
    return tabulate<float>(count, [&](auto) { return std::generate_canonical<float, 24>(random); });
  };
  for (const mlp::product::shape size : {mlp::product::shape{1, 3, 5}, {31, 7, 150}}) {
    const std::vector<float> a = drawn(size.rows * size.depth);
    const std::vector<float> b = drawn(size.depth * size.cols);
    std::vector<float> c(static_cast<std::size_t>(size.rows * size.cols));
    const auto add = [&](auto row, auto col, auto value, auto factor) {
      view2{c, size.rows, size.cols}(row, col) += factor * value;
    };
    mlp::product("", size, view2{a, size.rows, size.depth}, view2{b, size.depth, size.cols}, add)(2);
    const auto expected = [&](std::int64_t at) {
      float total = 0;
      for (std::int64_t k = 0; k < size.depth; ++k)
        total = std::fma(a[static_cast<std::size_t>(at / size.cols * size.depth + k)],
                         b[static_cast<std::size_t>(k * size.cols + at % size.cols)], total);
      return 2 * total;
    };
    EXPECT_EQ(c, tabulate<float>(std::ssize(c), expected));
  }
}

/// The mean loss in plain doubles, with one weight shifted. The last feature has three words.
double plain_loss(const mlp::model& model, const tabular::dataset& data, std::size_t shifted_layer, std::size_t shifted,
                  double shift) {
  double total = 0;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    const float* raw = &data.values[3 * row];
    std::vector<double> values{raw[0], raw[1], 0, 0, 0};
    values[2 + static_cast<std::size_t>(raw[2])] = 1;
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = (values[k] - model.of_inputs.offsets[k]) * model.of_inputs.factors[k];
    for (std::size_t number = 0; number < model.layers.size(); ++number) {
      values.push_back(1);
      std::vector<double> sums(static_cast<std::size_t>(model.layers[number].outputs));
      for (std::size_t at = 0; const float weight : model.layers[number].weights) {
        sums[at % sums.size()] +=
            values[at / sums.size()] * (weight + (number == shifted_layer && at == shifted ? shift : 0));
        ++at;
      }
      values = sums;
      if (number + 1 == model.layers.size()) break;
      for (double& value : values)
        value = std::array{std::max(value, 0.0), std::tanh(value),
                           1 / (1 + std::exp(-value))}[static_cast<std::size_t>(model.hidden)];
    }
    if (model.is_regression()) {
      total += std::pow(values[0] - (data.labels[row] - model.of_label.offsets[0]) * model.of_label.factors[0], 2) / 2;
    } else {
      total += std::log(std::exp(values[0]) + std::exp(values[1]) + std::exp(values[2])) -
               values[static_cast<std::size_t>(data.labels[row])];
    }
  }
  return total / static_cast<double>(data.rows());
}

struct small_problem {
  small_problem(mlp::activation function, bool is_regression) {
    data.columns.features[2] = {"", 2, true, 0, {"x", "y", "z"}};
    data.columns.label.is_nominal = !is_regression;
    model = mlp::outline_model(data, tabular::all_indices(27), std::array{6, 4}, function);
    std::mt19937 random(3);
    for (mlp::layer& own : model.layers)
      own.weights =
          tabulate<float>(own.size(), [&](auto) { return std::generate_canonical<float, 24>(random) - 0.45F; });
  }

  [[nodiscard]] double gradient(std::size_t layer, std::size_t at) const {
    return (plain_loss(model, data, layer, at, 1e-6) - plain_loss(model, data, layer, at, -1e-6)) / 2e-6;
  }

  tabular::dataset data = made_up_table(27, 3, 3);
  mlp::model model;
};

TEST(gradients, agree_with_finite_differences_in_a_batch_that_is_not_full) {
  using enum mlp::activation;
  for (const auto& [function, is_regression] :
       {std::pair(relu, false), {tanh, false}, {sigmoid, false}, {tanh, true}}) {
    const small_problem problem(function, is_regression);
    const mlp::examples all(problem.data);
    mlp::pass over(all, tabular::all_indices(27));
    mlp::network network(problem.model, 32);
    network.forward(over, 0);
    EXPECT_NEAR(over.mean_loss(), plain_loss(problem.model, problem.data, 0, 0, 0), 1e-5);
    mlp::descent(network, problem.model, mlp::optimiser::sgd, 0).step(1);
    for (std::size_t layer = 0; layer < 3; ++layer) {
      const std::vector<float> after = network.weights[layer].to_vector();
      for (std::size_t at = 0; at < after.size(); ++at)
        EXPECT_NEAR(problem.model.layers[layer].weights[at] - after[at], problem.gradient(layer, at), 1e-6)
            << layer << ' ' << at;
    }
  }
}

TEST(optimisers, follow_their_formulas_over_several_steps) {
  for (const mlp::optimiser kind : {mlp::optimiser::sgd, mlp::optimiser::adam}) {
    small_problem problem(mlp::activation::tanh, false);
    const mlp::examples all(problem.data);
    mlp::pass over(all, tabular::all_indices(27));
    mlp::network network(problem.model, 32);
    mlp::descent descent(network, problem.model, kind, 0.5);
    double velocity = 0;
    double square = 0;
    for (int step = 1; step <= 3; ++step) {
      const double gradient = problem.gradient(0, 1);
      velocity = kind == mlp::optimiser::sgd ? 0.5 * velocity + gradient : 0.9 * velocity + 0.1 * gradient;
      square = 0.999 * square + 0.001 * gradient * gradient;
      const double move = kind == mlp::optimiser::sgd
                              ? velocity
                              : velocity / (1 - std::pow(0.9, step)) / std::sqrt(square / (1 - std::pow(0.999, step)));
      const double expected = problem.model.layers[0].weights[1] - 0.1 * move;
      network.forward(over, 0);
      descent.step(0.1);
      for (std::size_t layer = 0; layer < 3; ++layer)
        problem.model.layers[layer].weights = network.weights[layer].to_vector();
      EXPECT_NEAR(problem.model.layers[0].weights[1], expected, 1e-3 * std::abs(0.1 * move));
    }
  }
}

TEST(learning, one_seed_gives_the_same_weights_on_any_devices) {
  const auto weights = [](const char* devices, std::uint64_t seed) {
    const scoped_variable chosen("YOKE_DEVICES", devices);
    return mlp::train(made_up_table(100, 20, 50),
                      {.hidden = {40}, .function = mlp::activation::tanh, .batch = 30, .epochs = 2, .seed = seed})
        .trained.layers;
  };
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  for (const char* devices : {"opencl:0", "all"}) EXPECT_TRUE(weights(devices, 1) == weights("host", 1)) << devices;
  EXPECT_FALSE(weights("host", 2) == weights("host", 1));
}

TEST(learning, works_with_a_batch_of_one_and_with_no_hidden_layer) {
  const tabular::dataset test = made_up_table(300, 2, 100, 2);
  for (const auto& [hidden, least] : {std::pair(std::vector{16, 16}, 0.85), {{}, 0.6}}) {
    const mlp::model model =
        mlp::train(made_up_table(400, 2, 100), {.hidden = hidden, .by = mlp::optimiser::sgd, .rate = 0.003, .batch = 1})
            .trained;
    EXPECT_GT(mlp::assess(model, test, mlp::predict(model, test)).accuracy, least);
  }
}

TEST(learning, stops_early_or_when_asked_and_keeps_the_right_epoch) {
  const tabular::dataset data = made_up_table(100, 20, 50);
  mlp::training_settings settings{.rate = 0.02, .decays = false, .epochs = 100, .patience = 3};
  const mlp::training early = mlp::train(data, settings);
  EXPECT_EQ(early.history.size(), early.kept_epoch + 3);
  EXPECT_EQ(std::ranges::min(early.history, {}, &mlp::epoch::validation_loss).number, early.kept_epoch);

  int asked = 0;
  settings.patience.reset();
  settings.validation = 0.1;
  settings.is_interrupted = [&] { return ++asked > 12 * early.kept_epoch + 5; };
  const mlp::training stopped = mlp::train(data, settings);
  EXPECT_TRUE(stopped.interrupted);
  EXPECT_EQ(stopped.kept_epoch, early.kept_epoch);
  EXPECT_TRUE(stopped.trained.layers == early.trained.layers);
}

}  // namespace
}  // namespace yoke::testing
