#include <numbers>
#include <yoke/choice.hpp>
#include <yoke/maths.hpp>
#include <yoke/random.hpp>

namespace yoke {
namespace {

template <class T>
var<T> box_muller(random_stream& from) {
  const var<T> radius = sqrt(T{-2} * log(T{1} - from.uniform<T>()));
  return radius * cos(2 * std::numbers::pi_v<T> * from.uniform<T>());
}

}  // namespace

std::array<u32, 4> philox(const std::array<u32, 4>& counter, const std::array<u32, 2>& key) {
  constexpr std::uint32_t rounds = 10;
  constexpr std::array<std::uint64_t, 2> multipliers{0xd2511f53, 0xcd9e8d57};
  constexpr std::array<std::uint32_t, 2> key_steps{0x9e3779b9, 0xbb67ae85};
  std::array<u32, 4> words = counter;
  for (std::uint32_t done = 0; done < rounds; ++done) {
    const u64 first = words[0] * multipliers[0];
    const u64 second = words[2] * multipliers[1];
    words[0] = cast<std::uint32_t>(second >> 32) ^ words[1] ^ (key[0] + done * key_steps[0]);
    words[1] = second;
    words[2] = cast<std::uint32_t>(first >> 32) ^ words[3] ^ (key[1] + done * key_steps[1]);
    words[3] = first;
  }
  return words;
}

random_stream::random_stream(const u64& seed, const u64& stream) : seed_(seed), stream_(stream) {}

u32 random_stream::bits() {
  if_((drawn_ & 3U) == 0U,
      [&] { words_ = philox({drawn_ >> 2, drawn_ >> 34, stream_, stream_ >> 32}, {seed_, seed_ >> 32}); });
  u32 next = words_[0];
  for (std::size_t k = 1; k < words_.size(); ++k) words_[k - 1] = words_[k];
  drawn_ += 1U;
  return next;
}

u64 random_stream::bits64() {
  const u64 low = bits();
  return low | cast<std::uint64_t>(bits()) << 32;
}

// The top word of a 96-bit product.
u32 random_stream::below(const u32& bound) {
  const u64 low = cast<std::uint64_t>(bits()) * bound;
  return (cast<std::uint64_t>(bits()) * bound + (low >> 32)) >> 32;
}

f32 random_stream::uniform_like(float /*type*/) { return cast<float>(cast<std::int32_t>(bits() >> 8)) * 0x1p-24F; }
f64 random_stream::uniform_like(double /*type*/) { return cast<double>(cast<std::int64_t>(bits64() >> 11)) * 0x1p-53; }

f32 random_stream::normal_like(float /*type*/) { return box_muller<float>(*this); }
f64 random_stream::normal_like(double /*type*/) { return box_muller<double>(*this); }

}  // namespace yoke
