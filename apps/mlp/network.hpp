#pragma once

// A network on the devices, and its forward pass.

#include "mlp/model.hpp"
#include "mlp/product.hpp"

namespace mlp {

/// A table's rows on the devices.
struct examples {
  explicit examples(const tabular::dataset& data) : values(data.values), labels(data.labels) {}

  yoke::buffer<float> values;
  yoke::buffer<float> labels;
};

/// Some of those rows in some order, and what the network last made of each.
struct pass {
  pass(const examples& from, const tabular::indices& chosen);

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(rows.size()); }
  [[nodiscard]] float mean_loss() const;

  const examples& source;
  yoke::buffer<int> rows;
  /// The cross-entropy, or half the squared error of the scaled label.
  yoke::buffer<float> losses;
  /// The class, or the scaled label.
  yoke::buffer<float> guesses;
};

/// A resident matrix whose rows start on cache lines.
struct matrix {
  matrix(std::int64_t rows, std::int64_t cols) : pitch((cols + 15) / 16 * 16), elements(rows * pitch) {}

  /// Inside a kernel.
  yoke::f32& operator()(const yoke::i64& row, const yoke::i64& col) { return elements[row * pitch + col]; }

  std::int64_t pitch;
  yoke::buffer<float> elements;
};

/// Inside a kernel: 0 for a number so small that its products would be subnormal, which CPUs take long over.
inline yoke::f32 without_dust(const yoke::f32& value) { return select(abs(value) < 1e-16F, 0.0F, value); }

class network {
 public:
  /// For batches of that many rows. A layer with no weights starts at zero.
  network(const model& from, std::int64_t rows_in_batch);
  network(const network&) = delete;
  network& operator=(const network&) = delete;
  ~network() = default;

  /// Runs the batch from `first` on, which the pass's end may cut short. That leaves the activations, and the last
  /// layer's deltas: the derivatives of the batch's mean loss by its outputs.
  void forward(pass& over, std::int64_t first);
  void forward_all(pass& over);

  /// Inside a kernel: the derivative of the hidden layers' function, where it has that value.
  [[nodiscard]] yoke::f32 slope_at(const yoke::f32& value) const;

  const std::int64_t batch;
  std::vector<yoke::buffer<float>> weights;
  /// Each layer's inputs, with a last column of ones for the biases; and then the outputs.
  std::vector<matrix> activations;
  std::vector<matrix> deltas;

 private:
  using floats = yoke::span<const float>;
  using numbers = yoke::span<const int>;
  using gathering = yoke::kernel<void(yoke::i64 row, yoke::i64 input, numbers rows, floats values)>;
  using judging = yoke::kernel<void(yoke::i64 row, numbers rows, floats labels, yoke::span<float> losses,
                                    yoke::span<float> guesses)>;

  gathering trace_gathering(const model& from);
  judging trace_judging(const model& from);
  [[nodiscard]] yoke::f32 activate(const yoke::f32& total) const;

  activation hidden_;
  std::int64_t inputs_;
  yoke::buffer<float> input_numbers_;  ///< Each input's offset, then each one's factor.
  yoke::buffer<int> input_sources_;    ///< Each input's column, then each one's word or -1.
  std::optional<gathering> gather_;
  std::vector<product> layers_;
  std::optional<judging> judge_;
};

}  // namespace mlp
