#pragma once

// Plots and hits by the plain Shabal.

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "mine/plain_shabal.hpp"
#include "mine/plot_file.hpp"

namespace yoke::testing {

/// Both are above 2^63.
inline constexpr std::uint64_t some_account = 10'282'355'196'851'764'065U;
inline constexpr std::uint64_t high_nonce = UINT64_MAX - 40;
inline constexpr const char* some_signature = "6ec823b5fd86c4aee9f7c3453cacaf4a43296f48ede77e70060ca8225c2855d0";

inline mine::scoop plain_scoop(std::uint64_t account, std::uint64_t number, std::size_t which) {
  static std::mutex mutex;
  static std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<std::uint32_t>> made;
  const std::scoped_lock lock(mutex);
  std::vector<std::uint32_t>& nonce = made[{account, number}];
  if (nonce.empty()) {
    nonce.resize(plain::nonce_words + 4);
    std::ranges::copy(plain::seed_of(account, number), &nonce[plain::nonce_words]);
    plain::fill_nonce(nonce.data());
  }
  mine::scoop words;
  for (std::size_t k = 0; k < words.size(); ++k) words[k] = nonce[plain::poc2_place(which, k)];
  return words;
}

inline std::string plain_plot(const mine::nonce_range& nonces) {
  std::string bytes;
  for (std::size_t which = 0; which < mine::scoops_in_nonce; ++which) {
    for (std::uint64_t k = 0; k < nonces.count; ++k)
      bytes.append(std::bit_cast<std::array<char, 64>>(plain_scoop(nonces.account, nonces.start + k, which)).data(),
                   64);
  }
  return bytes;
}

/// Of the signature and then those words.
inline std::array<std::uint32_t, 8> plain_hash(const mine::digest& signature, std::span<const std::uint32_t> rest) {
  std::array<std::uint32_t, 24> message{};
  std::memcpy(message.data(), signature.data(), signature.size());
  std::ranges::copy(rest, &message[8]);
  std::array<std::uint32_t, 8> digest{};
  plain::hash(message.data(), 8 + rest.size(), digest.data());
  return digest;
}

inline std::uint64_t plain_hit(const mine::digest& signature, const mine::scoop& data) {
  const auto digest = plain_hash(signature, data);
  return std::uint64_t{digest[1]} << 32 | digest[0];
}

inline std::uint64_t plain_deadline(const mine::challenge& block, std::uint64_t account, std::uint64_t nonce) {
  const auto height = plain::seed_of(block.height, 0);
  const std::size_t which = __builtin_bswap32(plain_hash(block.signature, std::span(height).first(2))[7]) % 4096;
  return plain_hit(block.signature, plain_scoop(account, nonce, which)) / block.base_target;
}

}  // namespace yoke::testing
