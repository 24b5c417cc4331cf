#include "mlp/network.hpp"

#include <algorithm>
#include <cmath>

namespace mlp {

using yoke::f32;
using yoke::for_;
using yoke::i64;

namespace {

/// The example in a row of the batch, of `count` in all. The last one fills the batch. A kernel whose indices are all
/// limited needs no guard, and so no wait.
i64 example_in(const yoke::span<const int>& rows, const i64& row, const i64& count) {
  return clamp(i64(rows[min(row, rows.size() - 1)]), i64(0), count - 1);
}

}  // namespace

pass::pass(const examples& from, const tabular::indices& chosen)
    : source(from),
      rows(std::vector<int>(chosen.begin(), chosen.end())),
      losses(chosen.size()),
      guesses(chosen.size()) {}

float pass::mean_loss() const {
  return yoke::parallel_reduce(size(), yoke::mean, [&](auto k) { return losses[k]; }, {.name = "mean loss"});
}

network::network(const model& from, std::int64_t rows_in_batch)
    : batch(rows_in_batch),
      hidden_(from.hidden),
      inputs_(from.layers[0].inputs),
      input_numbers_(2 * inputs_),
      input_sources_(2 * inputs_) {
  for (const layer& own : from.layers) {
    weights.emplace_back(own.size()).write(0, own.weights);
    deltas.emplace_back(batch, own.outputs);
    matrix& inputs = activations.emplace_back(batch, own.inputs + 1);
    const auto elements = inputs.elements.write_span();
    for (std::int64_t row = 0; row < batch; ++row)
      elements[static_cast<std::size_t>(row * inputs.pitch + own.inputs)] = 1;
  }
  activations.emplace_back(batch, from.layers.back().outputs);

  gather_ = trace_gathering(from);
  for (std::size_t k = 0; k < from.layers.size(); ++k) {
    const layer& own = from.layers[k];
    layers_.emplace_back(
        "forward", product::shape{batch, own.inputs + 1, own.outputs}, std::ref(activations[k]),
        [&](const i64& input, const i64& output) { return weights[k][input * own.outputs + output]; },
        [&](const i64& row, const i64& output, const f32& total, const f32& /*parameter*/) {
          activations[k + 1](row, output) = k + 1 < from.layers.size() ? activate(total) : total;
        });
  }
  judge_ = trace_judging(from);
}

f32 network::activate(const f32& total) const {
  if (hidden_ == activation::relu) return max(total, 0.0F);
  return hidden_ == activation::tanh ? tanh(total) : 1.0F / (1.0F + exp(-max(total, -36.0F)));
}

f32 network::slope_at(const f32& value) const {
  if (hidden_ == activation::relu) return value > 0.0F;
  return hidden_ == activation::tanh ? 1.0F - value * value : value * (1.0F - value);
}

network::gathering network::trace_gathering(const model& from) {
  const std::vector<tabular::column>& features = from.columns.features;
  const auto count = static_cast<std::size_t>(inputs_);
  std::vector<float> scales(2 * count);
  std::vector<int> sources(2 * count);
  for (std::size_t column = 0, input = 0; column < features.size(); ++column) {
    const tabular::column& own = features[column];
    for (std::size_t word = 0; word < (own.is_nominal ? own.words.size() : 1); ++word, ++input) {
      scales[input] = static_cast<float>(from.of_inputs.offsets[input] - own.origin);
      scales[count + input] = static_cast<float>(from.of_inputs.factors[input]);
      sources[input] = static_cast<int>(column);
      sources[count + input] = own.is_nominal ? static_cast<int>(word) : -1;
    }
  }
  input_numbers_.write(0, scales);
  input_sources_.write(0, sources);
  const bool has_words = std::ranges::any_of(features, &tabular::column::is_nominal);
  return gathering([&](i64 row, i64 input, numbers rows, floats values) {
    const std::int64_t columns = std::ssize(features);
    const i64 column = has_words ? clamp(i64(input_sources_[input]), i64(0), i64(columns - 1)) : input;
    f32 value = values[example_in(rows, row, values.size() / columns) * columns + column];
    if (has_words)
      value = select(input_sources_[inputs_ + input] < 0, value, f32(value == input_sources_[inputs_ + input]));
    // A row to predict may lie far outside the training rows. A missing number is their mean.
    const f32 scaled = clamp((value - input_numbers_[input]) * input_numbers_[inputs_ + input], -1e15F, 1e15F);
    activations[0](row, input) = select(isnan(value), 0.0F, scaled);
  });
}

// Rows that only fill the batch get deltas of zero, so they add nothing to a gradient.
network::judging network::trace_judging(const model& from) {
  matrix& outputs = activations.back();
  const std::int64_t classes = from.layers.back().outputs;
  return judging([&](i64 row, numbers rows, floats labels, yoke::span<float> losses, yoke::span<float> guesses) {
    const yoke::boolean is_real = row < rows.size();
    const f32 share = select(is_real, 1.0F / rows.size(), 0.0F);
    const f32 label = labels[example_in(rows, row, labels.size())];
    f32 loss;
    f32 guess;
    if (from.is_regression()) {
      guess = outputs(row, 0);
      const f32 error = guess - (label - static_cast<float>(from.of_label.offsets[0] - from.columns.label.origin)) *
                                    static_cast<float>(from.of_label.factors[0]);
      loss = 0.5F * error * error;
      deltas.back()(row, 0) = without_dust(error * share);
    } else {
      f32 highest = -HUGE_VALF;
      for_(0, classes, [&](auto k) {
        guess = select(outputs(row, k) > highest, k, guess);
        highest = max(highest, outputs(row, k));
      });
      const auto odds = [&](const i64& k) { return exp(max(outputs(row, k) - highest, -60.0F)); };
      f32 total;
      for_(0, classes, [&](auto k) {
        total += odds(k);
        loss += select(label == k, highest - outputs(row, k), 0.0F);
      });
      loss += log(total);
      for_(0, classes, [&](auto k) { deltas.back()(row, k) = without_dust((odds(k) / total - (label == k)) * share); });
    }
    yoke::if_(is_real, [&] {
      losses[row] = loss;
      guesses[row] = guess;
    });
  });
}

void network::forward(pass& over, std::int64_t first) {
  const auto part_of = [&](auto& all) {
    return all.all().subview(static_cast<std::size_t>(first),
                             static_cast<std::size_t>(std::min(batch, over.size() - first)));
  };
  yoke::parallel_for(yoke::range2{batch, inputs_}, (*gather_)(part_of(over.rows), over.source.values),
                     {.name = "gather"});
  for (const product& next : layers_) next();
  yoke::parallel_for(batch,
                     (*judge_)(part_of(over.rows), over.source.labels, part_of(over.losses), part_of(over.guesses)),
                     {.name = "loss"});
}

void network::forward_all(pass& over) {
  yoke::batch([&] {
    for (std::int64_t first = 0; first < over.size(); first += batch) forward(over, first);
  });
}

}  // namespace mlp
