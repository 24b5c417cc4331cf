// A nonce is a chain of hashes that grows from its seed towards the front. Each item makes one, and the words of a
// group's chains are interleaved, so that neighbouring items touch neighbouring words. A chain is laid out as:
//
//   final hash | 8,192 hashes | seed, padding | padding alone
//
// So every message's last block can be read like any other.

#include "mine/nonces.hpp"

#include <algorithm>

namespace mine {
namespace {

using yoke::i64;
using words = yoke::span<std::uint32_t>;

constexpr std::int64_t lanes = nonce_maker::group;
constexpr std::int64_t links = 2 * scoops_in_nonce;
constexpr std::int64_t seed_at = digest_words + links * digest_words;
constexpr std::int64_t padding_at = seed_at + block_words;
constexpr std::int64_t chain_words = padding_at + block_words;
/// A link's message is at most this many blocks.
constexpr std::int64_t most_blocks = 64;
/// Keeps a launch short, as a GPU that drives a screen demands.
constexpr std::int64_t links_at_once = 256;

std::size_t groups_for(std::size_t nonces) { return (nonces + lanes - 1) / lanes; }

i64 place(const i64& group, const i64& word, const i64& lane) { return (group * chain_words + word) * lanes + lane; }

yoke::u32 swap_bytes(const yoke::u32& x) {
  return (yoke::rotl(x, 8) & 0x00ff00ffU) | (yoke::rotl(x, 24) & 0xff00ff00U);
}

void sow(const i64& group, const i64& lane, const yoke::u64& account, yoke::span<const std::uint64_t> numbers,
         words chains) {
  const yoke::u64 number = numbers[yoke::min(group * lanes + lane, numbers.size() - 1)];
  const std::array<yoke::u32, 4> seed{account >> 32, account, number >> 32, number};
  for (std::size_t k = 0; k < 2 * std::size_t{block_words}; ++k) {
    const bool starts_padding = k == seed.size() || k == block_words;
    chains[place(group, seed_at + static_cast<std::int64_t>(k), lane)] =
        k < seed.size() ? swap_bytes(seed[k]) : yoke::u32(starts_padding ? padding_word : 0);
  }
}

/// Link n hashes the n before it and the seed. The final hash counts as the last link.
void grow(const i64& group, const i64& lane, const i64& first, const i64& last, words chains) {
  const auto block_at = [&](const i64& at) {
    return block_of([&](int k) { return chains[place(group, at + k, lane)]; });
  };
  yoke::for_(first, last, [&](const i64& link) {
    const i64 start = seed_at - link * digest_words;
    const yoke::boolean is_cut = link >= 2 * most_blocks && last <= links;
    const i64 blocks = yoke::select(is_cut, most_blocks, link / 2);
    shabal state;
    // No block begins after the seed. Saying so proves the loads, which would otherwise each need a guard.
    yoke::for_(0, blocks, [&](const i64& block) { state.absorb(block_at(min(start + block * block_words, seed_at))); });
    const i64 end = yoke::select(is_cut, padding_at, seed_at - link % 2 * digest_words);
    for (int k = -digest_words; const yoke::u32& word : state.finish(block_at(end)))
      chains[place(group, start + k++, lane)] = word;
  });
}

/// An item is one word of the group's part of a row.
void spread(const i64& group, const i64& row, const i64& column, const i64& groups, const yoke::boolean& mirrors,
            yoke::span<const std::uint32_t> chains, words rows) {
  const i64 lane = column / block_words;
  const i64 word = column % block_words;
  const i64 from = yoke::select(mirrors && word >= digest_words, std::int64_t{scoops_in_nonce} - 1 - row, row);
  rows[(row * groups + group) * (lanes * block_words) + column] =
      chains[place(group, digest_words + from * block_words + word, lane)] ^
      chains[place(group, word % digest_words, lane)];
}

}  // namespace

nonce_maker::nonce_maker(std::uint64_t nonces, std::size_t memory)
    : capacity_(std::min(nonces, std::max<std::size_t>(memory / (2 * nonce_bytes * group), 1) * group)),
      chains_(groups_for(capacity_) * group * chain_words),
      rows_(groups_for(capacity_) * group * scoops_in_nonce) {}

void nonce_maker::hash(std::uint64_t account, std::span<const std::uint64_t> numbers,
                       const std::function<void(double)>& progress) {
  static const yoke::kernel sowing{sow};
  static const yoke::kernel growing{grow};
  if (numbers.size() > capacity_) throw std::length_error("the batch has more nonces than the nonce_maker holds.");
  hashed_ = numbers.size();
  const yoke::range2 items{groups_for(hashed_), lanes};
  yoke::parallel_for(items, sowing(account, numbers, chains_), {.name = "seeds"});
  for (std::int64_t first = 0; first <= links; first += links_at_once) {
    if (progress) progress(static_cast<double>(first) / links);
    yoke::parallel_for(items, growing(first, std::min(first + links_at_once, links + 1), chains_), {.name = "chains"});
  }
}

void nonce_maker::arrange(layout order) {
  static const yoke::kernel spreading{spread};
  arranged_ = hashed_;
  const std::size_t groups = groups_for(arranged_);
  yoke::parallel_for(yoke::range3{groups, scoops_in_nonce, lanes * block_words},
                     spreading(groups, order == layout::poc2, chains_, yoke::view{rows_}.as<std::uint32_t>()),
                     {.name = "scoops"});
}

std::span<const scoop> nonce_maker::row(std::size_t scoop_number) const {
  return std::span(rows_).subspan(scoop_number * groups_for(arranged_) * group, arranged_);
}

}  // namespace mine
