#include "mine/overlaps.hpp"

#include <fcntl.h>

#include <algorithm>

#include "mine/nonces.hpp"

namespace mine {

std::vector<run> runs_in(std::span<const plot> plots) {
  // A run starts wherever a plot starts or has just ended.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<const plot*>> starts;
  for (const plot& each : plots) {
    starts.try_emplace({each.nonces.account, each.nonces.start});
    if (each.nonces.last() < UINT64_MAX) starts.try_emplace({each.nonces.account, each.nonces.last() + 1});
  }
  for (const plot& each : plots) {
    const auto end = starts.upper_bound({each.nonces.account, each.nonces.last()});
    for (auto at = starts.find({each.nonces.account, each.nonces.start}); at != end; ++at) at->second.push_back(&each);
  }
  std::vector<run> runs;
  for (auto at = starts.begin(); at != starts.end(); ++at) {
    if (at->second.empty()) continue;
    const auto [account, start] = at->first;
    const auto next = std::next(at);
    const std::uint64_t last =
        next != starts.end() && next->first.first == account ? next->first.second - 1 : UINT64_MAX;
    runs.push_back({{account, start, last - start + 1}, std::move(at->second)});
  }
  return runs;
}

copy_log::sighting copy_log::enter(std::uint64_t account, std::uint64_t first_nonce, std::span<const scoop> scoops) {
  const std::size_t checksum =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(scoops.data()), scoops.size_bytes()});
  const std::scoped_lock lock(mutex_);
  std::vector<std::size_t>& before = checksums_[{account, first_nonce}];
  if (std::ranges::count(before, checksum) > 0) return sighting::same;
  before.push_back(checksum);
  return before.size() == 1 ? sighting::first : sighting::different;
}

bool is_genuine(const run& shared, std::uint64_t nonce, std::size_t scoop_number, const scoop& read) {
  const auto disagrees = [&](const plot* copy) {
    scoop other{};
    try {
      plot_file(copy->path, copy->nonces, O_RDONLY).read(scoop_number, nonce - copy->nonces.start, {&other, 1});
    } catch (const std::runtime_error&) {
      return false;  // The thread that reads this copy warns of it.
    }
    return other != read;
  };
  if (shared.copies.size() == 1 || std::ranges::none_of(shared.copies, disagrees)) return true;
  nonce_maker maker(1);
  maker.hash(shared.nonces.account, {&nonce, 1});
  maker.arrange();
  return maker.row(scoop_number)[0] == read;
}

}  // namespace mine
