// Scanning from memory and plotting into memory, beside miners in plain C++.

#include <algorithm>
#include <numeric>

#include "duel.hpp"
#include "mine/nonces.hpp"
#include "mining_peer.hpp"
#include "one_core_each.hpp"

namespace {

constexpr std::uint64_t account = 10'282'355'196'851'764'065U;

void race_with(std::string_view name, const bench::mining_peer& peer) {
  std::mt19937 random(1);
  std::vector<mine::scoop> scoops(std::size_t{1} << 22);
  for (mine::scoop& each : scoops) std::ranges::generate(each, std::ref(random));
  const mine::digest signature = mine::next_signature({}, account);
  yoke::extremum<std::uint64_t> own{};
  yoke::extremum<std::uint64_t> theirs{};
  bench::duel(
      fmt::format("Scan of 4 Mi scoops, {}", name), 11, [&] { own = mine::find_lowest(signature, scoops); },
      [&] { theirs = peer.find_lowest(signature, scoops); },
      [&] { return own.value == theirs.value && own.index == theirs.index; });

  std::vector<std::uint64_t> numbers(2 * mine::nonce_maker::group * yoke::host_threads());
  std::iota(numbers.begin(), numbers.end(), 0);
  mine::nonce_maker maker(numbers.size(), SIZE_MAX);
  std::vector<mine::scoop> rows(numbers.size() * mine::scoops_in_nonce);
  const auto agree = [&] {
    for (std::size_t row = 0; row < mine::scoops_in_nonce; ++row) {
      if (!std::ranges::equal(maker.row(row), std::span(rows).subspan(row * numbers.size(), numbers.size())))
        return false;
    }
    return true;
  };
  bench::duel(
      fmt::format("Plot of {} nonces, {}", numbers.size(), name), 5,
      [&] { maker.hash(account, numbers), maker.arrange(); }, [&] { peer.plot(account, rows); }, agree);
}

int run_races(int /*argc*/, char** /*argv*/) {
  fmt::print("| Work, peer | Yoke (ms) | Peer (ms) | Yoke / peer |\n|---|---|---|---|\n");
  race_with("scalar", bench::scalar_miner);
  if (__builtin_cpu_supports("avx2")) race_with("AVX2", bench::avx2_miner);
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run_races, argc, argv); }
