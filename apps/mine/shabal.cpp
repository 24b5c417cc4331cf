#include "mine/shabal.hpp"

#include <algorithm>
#include <bit>

namespace mine {
namespace {

static_assert(std::endian::native == std::endian::little, "bytes are viewed as little-endian words");

constexpr std::array<std::uint32_t, 12> first_a{0x52F84552, 0xE54B7999, 0x2D8EE3EC, 0xB9645191, 0xE0078B86, 0xBB7C44C9,
                                                0xD2B5C1CA, 0xB0D2EB8C, 0x14CE5A45, 0x22AF50DC, 0xEFFDBC6B, 0xEB21B74A};
constexpr std::array<std::uint32_t, 16> first_b{0xB555C6EE, 0x3E710596, 0xA72A652F, 0x9301515F, 0xDA28C1FA, 0x696FD868,
                                                0x9CB6BF72, 0x0AFE4002, 0xA6E03615, 0x5138C1D4, 0xBE216306, 0xB38B8890,
                                                0x3EA8B96B, 0x3299ACE4, 0x30924DD4, 0x55CB34A5};
constexpr std::array<std::uint32_t, 16> first_c{0xB405F031, 0xC4233EBA, 0xB3733979, 0xC0DD9D55, 0xC51C28AE, 0xA327B8E1,
                                                0x56C56167, 0xED614433, 0x88B59D60, 0x60E2CEBA, 0x758B4B8B, 0x83E82A7F,
                                                0xBC968828, 0xE6E00BF7, 0xBA839E55, 0x9B491C60};

}  // namespace

shabal::shabal() {
  std::ranges::copy(first_a, a_.begin());
  std::ranges::copy(first_b, b_.begin());
  std::ranges::copy(first_c, c_.begin());
}

void shabal::mix(const block& m) {
  a_[0] ^= yoke::cast<std::uint32_t>(counter_);
  a_[1] ^= yoke::cast<std::uint32_t>(counter_ >> 32);
  for (yoke::u32& word : b_) word = yoke::rotl(word, 17);
  for (std::size_t t = 0; t < 48; ++t) {
    const std::size_t i = t % 16;
    yoke::u32& a = a_[t % 12];
    a = (3 * (a ^ c_[(24 - i) % 16] ^ (5 * yoke::rotl(a_[(t + 11) % 12], 15)))) ^
        (b_[(i + 13) % 16] ^ (b_[(i + 9) % 16] & ~b_[(i + 6) % 16]) ^ m[i]);
    b_[i] = ~(yoke::rotl(b_[i], 1) ^ a);
  }
  for (std::size_t t = 0; t < 36; ++t) a_[t % 12] += c_[(t + 3) % 16];
}

void shabal::absorb(const block& m) {
  for (std::size_t k = 0; k < block_words; ++k) b_[k] += m[k];
  mix(m);
  for (std::size_t k = 0; k < block_words; ++k) c_[k] -= m[k];
  std::swap(b_, c_);
  counter_ += 1;
}

std::array<yoke::u32, digest_words> shabal::finish(const block& m) {
  for (std::size_t k = 0; k < block_words; ++k) b_[k] += m[k];
  yoke::for_(0, 4, [&](const yoke::i32& /*pass*/) {
    mix(m);
    std::swap(b_, c_);
  });
  std::array<yoke::u32, digest_words> words;
  std::copy(c_.begin() + digest_words, c_.end(), words.begin());
  return words;
}

digest hash(std::span<const std::uint8_t> message) {
  static const yoke::kernel whole{
      [](const yoke::i64& /*item*/, yoke::span<const std::uint32_t> in, yoke::span<std::uint32_t> out) {
        shabal state;
        const yoke::i64 last = in.size() - block_words;
        yoke::for_(0, last, block_words,
                   [&](const yoke::i64& at) { state.absorb(block_of([&](int k) { return in[at + k]; })); });
        for (int k = 0; const yoke::u32& word : state.finish(block_of([&](int w) { return in[last + w]; })))
          out[k++] = word;
      }};
  std::vector<std::uint32_t> padded((message.size() / 64 + 1) * block_words);
  *std::ranges::copy(message, reinterpret_cast<std::uint8_t*>(padded.data())).out = padding_word;
  std::array<std::uint32_t, digest_words> words{};
  yoke::parallel_for(1, whole(padded, words), {.name = "shabal"});
  return std::bit_cast<digest>(words);
}

}  // namespace mine
