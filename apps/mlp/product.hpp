#pragma once

#include <functional>
#include <optional>
#include <yoke/yoke.hpp>

namespace mlp {

/// The matrix product of one shape, traced once. Each element is one chain of fma in the order of k, so it has the same
/// bits however the work is cut.
class product {
 public:
  /// Inside a kernel.
  using element = std::function<yoke::f32(const yoke::i64& row, const yoke::i64& col)>;
  /// Inside a kernel: does something with one element of the result. It gets the launch's parameter too.
  using consumer = std::function<void(const yoke::i64& row, const yoke::i64& col, const yoke::f32& value,
                                      const yoke::f32& parameter)>;

  struct shape {
    std::int64_t rows;
    std::int64_t depth;
    std::int64_t cols;
    /// Whether neighbours in a row of `b` lie apart in memory.
    bool b_is_transposed = false;
  };

  product(std::string name, const shape& size, const element& a, const element& b, const consumer& finish);

  void operator()(float parameter = 0) const;

 private:
  yoke::options settings_;
  shape size_;
  std::int64_t panels_;
  std::int64_t panel_width_;
  std::int64_t tile_rows_;
  yoke::buffer<float> packed_;
  std::optional<yoke::kernel<void(yoke::i64, yoke::i64, yoke::i64)>> pack_;
  std::optional<yoke::kernel<void(yoke::i64, yoke::i64, yoke::i64, yoke::f32)>> multiply_;
};

}  // namespace mlp
