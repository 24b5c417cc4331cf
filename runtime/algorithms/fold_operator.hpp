#pragma once

// What reductions and scans share: their operators, and the arrays that hold a value for each tile.

#include <yoke/detail/storage.hpp>

#include "algorithms/item_function.hpp"

namespace yoke::runtime {

class fold_operator {
 public:
  /// Throws usage_error for an operator of the user's that is none.
  fold_operator(const detail::fold& how, const ir::origin& source);

  [[nodiscard]] bool has_positions() const {
    return kind == detail::fold_kind::argmin || kind == detail::fold_kind::argmax;
  }
  [[nodiscard]] bool adds_integers() const {
    return !combine_ && effect() == ir::op::add && !ir::is_float(identity[0].type);
  }
  /// Null for a built-in one.
  [[nodiscard]] const item_function* combine() const { return combine_.get(); }
  /// Of a plain one.
  [[nodiscard]] ir::op effect() const;
  /// Those of the user's that it touches.
  [[nodiscard]] std::span<const detail::memory> arrays() const;
  /// Tells it from others whose kernels have the same shape.
  [[nodiscard]] std::uint64_t name() const;

  /// Inside a kernel. Each returns new variables.
  [[nodiscard]] leaves start() const { return converted(identity); }
  [[nodiscard]] leaves converted(std::span<const detail::operand> value) const;
  [[nodiscard]] leaves combined(const leaves& earlier, const leaves& later) const;

  detail::fold_kind kind;
  leaves identity;  ///< Plain, and of the types that it works in.
  bool commutes = true;
  bool is_plain = true;  ///< It is `effect()` on each leaf, as a built-in one is.

 private:
  std::shared_ptr<const item_function> combine_;
};

/// Inside a kernel: assigns to variables or elements.
void assign(leaves targets, std::span<const detail::operand> value);

/// Values that a team's members share, which must be written before they are read.
class team_values {
 public:
  team_values(const leaves& like, std::int64_t count);
  [[nodiscard]] leaves operator[](const i64& at) const;

 private:
  std::vector<detail::array_handle> arrays_;
};

/// A value for each tile. Each must be written before it is read.
class tile_values {
 public:
  enum class place : std::uint8_t { host, buffer };

  tile_values(const leaves& like, std::int64_t count, place kept = place::host);

  [[nodiscard]] std::int64_t count() const { return arrays_[0].count; }
  /// One for each leaf.
  [[nodiscard]] std::span<const detail::memory> arrays() const { return arrays_; }
  /// Inside a kernel.
  [[nodiscard]] leaves operator[](const i64& tile) const;
  /// Only of those on the host.
  [[nodiscard]] std::uint64_t bits(std::size_t leaf, std::int64_t tile) const;

 private:
  std::unique_ptr<std::byte[]> bytes_;  // NOLINT(modernize-avoid-c-arrays): they need not be cleared.
  detail::storage buffer_;
  std::vector<detail::memory> arrays_;
};

}  // namespace yoke::runtime
