#pragma once

// Shabal-256 and nonces in plain C++, which share no code with the kernels: the tests' oracle and the benchmark's peer.
// A Word is a std::uint32_t, or a compiler's vector of them with a message in each lane.

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

namespace plain {

template <class Word>
class shabal {
 public:
  /// The state that two blocks of the numbers from 256 leave, starting from zeros.
  static const shabal& fresh() {
    static const shabal state = [] {
      shabal made;
      std::array<Word, 32> numbers{};
      for (std::uint32_t k = 0; k < 32; ++k) numbers[k] += 256 + k;
      made.absorb(numbers.data(), 2);
      return made;
    }();
    return state;
  }

  void absorb(const Word* m, std::size_t blocks) {
    shabal s = *this;
    for (; blocks > 0; --blocks, m += 16, ++s.w_) {
#pragma GCC unroll 16
      for (std::size_t k = 0; k < 16; ++k) s.b_[k] += m[k];
      s.mix(m);
#pragma GCC unroll 16
      for (std::size_t k = 0; k < 16; ++k) s.c_[k] -= m[k];
      s.exchange();
    }
    *this = s;
  }

  void finish(const Word* m, Word* digest) const {
    shabal s = *this;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < 16; ++k) s.b_[k] += m[k];
    for (int pass = 0; pass < 4; ++pass) {
      s.mix(m);
      s.exchange();
    }
#pragma GCC unroll 8
    for (std::size_t k = 0; k < 8; ++k) digest[k] = s.c_[8 + k];
  }

 private:
  static Word rotate(Word x, int bits) { return x << bits | x >> (32 - bits); }

  [[gnu::always_inline]] void exchange() {
#pragma GCC unroll 16
    for (std::size_t k = 0; k < 16; ++k) std::swap(b_[k], c_[k]);
  }

  [[gnu::always_inline]] void mix(const Word* m) {
    a_[0] ^= static_cast<std::uint32_t>(w_);
    a_[1] ^= static_cast<std::uint32_t>(w_ >> 32);
#pragma GCC unroll 16
    for (std::size_t k = 0; k < 16; ++k) b_[k] = rotate(b_[k], 17);
#pragma GCC unroll 48
    for (std::size_t t = 0; t < 48; ++t) {
      const Word turned = rotate(a_[(t + 11) % 12], 15);
      const Word u = a_[t % 12] ^ c_[(56 - t) % 16] ^ (turned + (turned << 2));
      a_[t % 12] = (u + u + u) ^ b_[(t + 13) % 16] ^ (b_[(t + 9) % 16] & ~b_[(t + 6) % 16]) ^ m[t % 16];
      b_[t % 16] = ~(rotate(b_[t % 16], 1) ^ a_[t % 12]);
    }
#pragma GCC unroll 12
    for (std::size_t k = 0; k < 12; ++k) a_[k] += c_[(k + 3) % 16] + c_[(k + 15) % 16] + c_[(k + 11) % 16];
  }

  std::array<Word, 12> a_{};
  std::array<Word, 16> b_{};
  std::array<Word, 16> c_{};
  std::uint64_t w_ = UINT64_MAX;
};

/// Of a message of whole words.
template <class Word>
void hash(const Word* message, std::size_t words, Word* digest) {
  shabal<Word> state = shabal<Word>::fresh();
  state.absorb(message, words / 16);
  std::array<Word, 16> last{};
  for (std::size_t k = 0; k < words % 16; ++k) last[k] = message[words / 16 * 16 + k];
  last[words % 16] += 0x80;
  state.finish(last.data(), digest);
}

inline constexpr std::size_t nonce_words = 65536;

/// The four words of a seed.
inline std::array<std::uint32_t, 4> seed_of(std::uint64_t account, std::uint64_t nonce) {
  const std::array swapped{__builtin_bswap64(account), __builtin_bswap64(nonce)};
  std::array<std::uint32_t, 4> seed{};
  std::memcpy(seed.data(), swapped.data(), sizeof seed);
  return seed;
}

/// Makes a PoC1 nonce in front of its seed.
template <class Word>
void fill_nonce(Word* nonce) {
  for (std::size_t at = nonce_words; at > 0; at -= 8)
    hash(nonce + at, std::min<std::size_t>(1024, nonce_words + 4 - at), nonce + at - 8);
  std::array<Word, 8> last{};
  hash(nonce, nonce_words + 4, last.data());
  for (std::size_t k = 0; k < nonce_words; ++k) nonce[k] ^= last[k % 8];
}

/// Where a word of a PoC2 scoop is in a PoC1 nonce.
inline std::size_t poc2_place(std::size_t scoop, std::size_t word) {
  return (word < 8 ? scoop : 4095 - scoop) * 16 + word;
}

}  // namespace plain
