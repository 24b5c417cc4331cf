// Built twice: as scalar code, and with eight lanes of AVX2.

#include "mining_peer.hpp"

#include <immintrin.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <bit>

#include "../tests/mine/plain_shabal.hpp"

namespace bench {
namespace {

#ifdef EIGHT_LANES
using word = std::uint32_t __attribute__((vector_size(32)));

/// Eight words from each of eight places, `pitch` words apart, become eight vectors with a lane for each place.
void load_lanes(const std::uint32_t* from, std::size_t pitch, word* to) {
  for (std::size_t half = 0; half < 8; half += 4) {
    const auto two_rows = [&](std::size_t row) {
      return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from + (row + 4) * pitch + half),
                                 reinterpret_cast<const __m128i*>(from + row * pitch + half));
    };
    const __m256i low01 = _mm256_unpacklo_epi32(two_rows(0), two_rows(1));
    const __m256i high01 = _mm256_unpackhi_epi32(two_rows(0), two_rows(1));
    const __m256i low23 = _mm256_unpacklo_epi32(two_rows(2), two_rows(3));
    const __m256i high23 = _mm256_unpackhi_epi32(two_rows(2), two_rows(3));
    to[half] = word(_mm256_unpacklo_epi64(low01, low23));
    to[half + 1] = word(_mm256_unpackhi_epi64(low01, low23));
    to[half + 2] = word(_mm256_unpacklo_epi64(high01, high23));
    to[half + 3] = word(_mm256_unpackhi_epi64(high01, high23));
  }
}
#else
using word = std::uint32_t;

void load_lanes(const std::uint32_t* from, std::size_t /*pitch*/, word* to) { std::copy_n(from, 8, to); }
#endif

using lane_values = std::array<std::uint32_t, sizeof(word) / 4>;
constexpr std::size_t lanes = std::tuple_size_v<lane_values>;
using lowest = yoke::extremum<std::uint64_t>;

lowest lower(lowest a, lowest b) { return b.value < a.value ? b : a; }

lowest lowest_hit(const mine::digest& signature, std::span<const mine::scoop> scoops) {
  const auto search = [&](const tbb::blocked_range<std::size_t>& vectors, lowest best) {
    std::array<word, 32> message{};
    for (std::size_t k = 0; const std::uint32_t value : std::bit_cast<std::array<std::uint32_t, 8>>(signature))
      message[k++] += value;
    message[24] += 0x80;
    for (std::size_t first = vectors.begin() * lanes; first < vectors.end() * lanes; first += lanes) {
      load_lanes(scoops[first].data(), 16, &message[8]);
      load_lanes(&scoops[first][8], 16, &message[16]);
      plain::shabal<word> state = plain::shabal<word>::fresh();
      std::array<word, 8> digest;
      state.absorb(message.data(), 1);
      state.finish(&message[16], digest.data());
      const auto low = std::bit_cast<lane_values>(digest[0]);
      const auto high = std::bit_cast<lane_values>(digest[1]);
      for (std::size_t lane = 0; lane < lanes; ++lane)
        best = lower(best, {std::uint64_t{high[lane]} << 32 | low[lane], static_cast<std::int64_t>(first + lane)});
    }
    return best;
  };
  return tbb::parallel_reduce(tbb::blocked_range<std::size_t>(0, scoops.size() / lanes, 256), lowest{UINT64_MAX, 0},
                              search, lower);
}

void make_plot(std::uint64_t account, std::span<mine::scoop> rows) {
  static tbb::enumerable_thread_specific<std::vector<word>> scratch(plain::nonce_words + 8);
  const std::size_t count = rows.size() / mine::scoops_in_nonce;
  tbb::parallel_for(std::size_t{0}, count, lanes, [&](std::size_t first) {
    std::vector<word>& nonces = scratch.local();
    std::array<std::uint32_t, 8 * lanes> seeds{};
    for (std::size_t lane = 0; lane < lanes; ++lane)
      std::ranges::copy(plain::seed_of(account, first + lane), &seeds[8 * lane]);
    load_lanes(seeds.data(), 8, &nonces[plain::nonce_words]);
    plain::fill_nonce(nonces.data());
    for (std::size_t scoop = 0; scoop < mine::scoops_in_nonce; ++scoop) {
      for (std::size_t k = 0; k < 16; ++k) {
        const auto values = std::bit_cast<lane_values>(nonces[plain::poc2_place(scoop, k)]);
        for (std::size_t lane = 0; lane < lanes; ++lane) rows[scoop * count + first + lane][k] = values[lane];
      }
    }
  });
}

}  // namespace

const mining_peer CONTENDER{lowest_hit, make_plot};

}  // namespace bench
