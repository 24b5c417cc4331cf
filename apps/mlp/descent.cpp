#include "mlp/descent.hpp"

#include <cmath>

namespace mlp {
namespace {

using yoke::f32;
using yoke::i64;

constexpr float first_beta = 0.9F;
constexpr float second_beta = 0.999F;

}  // namespace

descent::descent(network& learner, const model& shape, optimiser kind, float momentum)
    : kind_(kind), momentum_(momentum) {
  for (const layer& own : shape.layers) {
    velocities_.emplace_back(own.size());
    squares_.emplace_back(kind == optimiser::adam ? own.size() : 0);
  }
  // A layer passes its deltas down before its weights change.
  for (std::size_t k = shape.layers.size(); k-- > 0;) {
    const layer& own = shape.layers[k];
    matrix& inputs = learner.activations[k];
    yoke::buffer<float>& weights = learner.weights[k];
    if (k > 0) {
      products_.emplace_back(
          "backward", product::shape{learner.batch, own.outputs, own.inputs, true}, std::ref(learner.deltas[k]),
          [&](const i64& output, const i64& input) { return weights[input * own.outputs + output]; },
          [&](const i64& row, const i64& input, const f32& total, const f32& /*rate*/) {
            learner.deltas[k - 1](row, input) = without_dust(total * learner.slope_at(inputs(row, input)));
          });
    }
    products_.emplace_back(
        "gradient", product::shape{own.inputs + 1, learner.batch, own.outputs},
        [&](const i64& input, const i64& row) { return inputs(row, input); }, std::ref(learner.deltas[k]),
        [&](const i64& input, const i64& output, const f32& gradient, const f32& rate) {
          const i64 at = input * own.outputs + output;
          update(weights[at], k, at, without_dust(gradient), rate);
        });
  }
}

void descent::update(f32& weight, std::size_t layer_number, const i64& at, const f32& gradient, const f32& rate) {
  f32& velocity = velocities_[layer_number][at];
  if (kind_ == optimiser::sgd) {
    velocity = without_dust(momentum_ * velocity + gradient);
    weight -= rate * velocity;
    return;
  }
  f32& square = squares_[layer_number][at];
  velocity = without_dust(first_beta * velocity + (1 - first_beta) * gradient);
  square = max(second_beta * square + (1 - second_beta) * gradient * gradient, 1e-30F);
  weight -= rate * velocity / (sqrt(square) + 1e-8F);
}

void descent::step(double rate) {
  if (kind_ == optimiser::adam) {
    first_decay_ *= first_beta;
    second_decay_ *= second_beta;
    rate *= std::sqrt(1 - second_decay_) / (1 - first_decay_);
  }
  for (const product& next : products_) next(static_cast<float>(rate));
}

}  // namespace mlp
