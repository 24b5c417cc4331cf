#pragma once

#include <functional>

#include "mine/round.hpp"

namespace mine {

/// The order of a nonce's hashes. The network has used PoC2 since height 502,000.
enum class layout : std::uint8_t { poc1, poc2 };

/// Makes nonces, a batch at a time. It holds two copies of a batch, and the next may be hashed while the last is read.
class nonce_maker {
 public:
  /// Nonces that lie side by side, so a batch of fewer takes as long.
  static constexpr std::size_t group = 16;
  /// With Yoke, its compiler and a driver, a process stays under 512 MB.
  static constexpr std::size_t usual_memory = std::size_t{192} << 20;

  /// For batches of up to `nonces`, or as many as that memory holds, which is at least a group.
  explicit nonce_maker(std::uint64_t nonces, std::size_t memory = usual_memory);

  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  /// Does the hashing for those nonce numbers. `progress` gets the part that is done, and may throw to stop it.
  void hash(std::uint64_t account, std::span<const std::uint64_t> numbers,
            const std::function<void(double)>& progress = {});
  /// Makes what was hashed last the batch that `row` reads.
  void arrange(layout order = layout::poc2);
  /// That scoop of each nonce in the batch.
  [[nodiscard]] std::span<const scoop> row(std::size_t scoop_number) const;

 private:
  std::size_t capacity_;
  std::size_t hashed_ = 0;
  std::size_t arranged_ = 0;
  yoke::buffer<std::uint32_t> chains_;
  std::vector<scoop> rows_;
};

}  // namespace mine
