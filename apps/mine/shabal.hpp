#pragma once

// Shabal-256, in the kernel language. Its authors submitted it to the SHA-3 competition in 2008.

#include <array>
#include <cstdint>
#include <span>
#include <yoke/yoke.hpp>

namespace mine {

/// A hash, or a generation signature.
using digest = std::array<std::uint8_t, 32>;

inline constexpr int block_words = 16;
inline constexpr int digest_words = 8;
/// Follows a message that is a whole number of words. Zeros fill the rest of the block.
inline constexpr std::uint32_t padding_word = 0x80;

/// One hash, inside a kernel. Words are little-endian.
class shabal {
 public:
  using block = std::array<yoke::u32, block_words>;

  shabal();

  /// Takes any block but the last.
  void absorb(const block& m);
  /// Takes the block that holds the padding.
  std::array<yoke::u32, digest_words> finish(const block& m);

 private:
  void mix(const block& m);

  std::array<yoke::u32, 12> a_;
  block b_;
  block c_;
  yoke::u64 counter_ = 1;
};

/// Inside a kernel: the block of `word(0)`, `word(1)` and so on.
template <class Word>
shabal::block block_of(const Word& word) {
  shabal::block m;
  for (int k = 0; yoke::u32 & each : m) each = word(k++);
  return m;
}

/// The hash of one message, by a launch of one item.
digest hash(std::span<const std::uint8_t> message);

}  // namespace mine
