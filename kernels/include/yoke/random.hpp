#pragma once

// Random numbers that are a function of a seed and a position, so that they are the same on any split. They are not
// for cryptography.

#include <array>
#include <yoke/var.hpp>

namespace yoke {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for each counter and key.
std::array<u32, 4> philox(const std::array<u32, 4>& counter, const std::array<u32, 2>& key);

/// Inside a kernel: one of a seed's 2^64 independent sequences. Each call draws the next numbers, in loops and
/// branches too. C++ leaves the order of a call's or an operator's arguments open, so draw once in each statement.
class random_stream {  // NOLINT(bugprone-exception-escape): its moves are not noexcept.
 public:
  /// `stream` is usually the item's index.
  random_stream(const u64& seed, const u64& stream);

  /// The next word. Those of stream 0 are the words of C++26's std::philox4x32 for a 32-bit seed.
  u32 bits();
  /// Two words, the low one first.
  u64 bits64();
  /// From 0 up to but not including `bound`, each as likely as the next to within 2^-32. A bound of 0 gives 0.
  u32 below(const u32& bound);
  /// From 0 up to but not including 1. T is float, which takes one word, or double, which takes two.
  template <std::floating_point T>
  var<T> uniform() {
    return uniform_like(T{});
  }
  /// Normal with mean 0 and variance 1, from two uniform numbers.
  template <std::floating_point T>
  var<T> normal() {
    return normal_like(T{});
  }

 private:
  // The library exports no template, since compilers mangle a constraint in different ways.
  f32 uniform_like(float);
  f64 uniform_like(double);
  f32 normal_like(float);
  f64 normal_like(double);

  u64 seed_;
  u64 stream_;
  u64 drawn_;
  std::array<u32, 4> words_;  ///< What is left of the last block, the next word first.
};

}  // namespace yoke
