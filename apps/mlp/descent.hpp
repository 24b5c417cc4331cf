#pragma once

#include "mlp/network.hpp"

namespace mlp {

enum class optimiser : std::uint8_t {
  adam,  ///< With β₁ = 0.9, β₂ = 0.999 and ε = 10⁻⁸.
  sgd,   ///< velocity = momentum · velocity + gradient; weight -= rate · velocity.
};

/// The backward pass. Each weight is updated by the kernel that sums its gradient, which is never stored.
class descent {
 public:
  descent(network& learner, const model& shape, optimiser kind, float momentum);

  /// Learns from the batch that last went forward.
  void step(double rate);

 private:
  void update(yoke::f32& weight, std::size_t layer_number, const yoke::i64& at, const yoke::f32& gradient,
              const yoke::f32& rate);

  optimiser kind_;
  float momentum_;
  std::vector<yoke::buffer<float>> velocities_;
  std::vector<yoke::buffer<float>> squares_;
  std::vector<product> products_;
  double first_decay_ = 1;  ///< β₁ to the power of the steps so far.
  double second_decay_ = 1;
};

}  // namespace mlp
