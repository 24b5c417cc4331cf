#include "ranks/card_dealing.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "environment.hpp"
#include "launch/device_choice.hpp"

namespace yoke::runtime::ranks {
namespace {

/// By card: a hash of its machine and identity, which is odd for a GPU. 0 where there is no card.
using seen_cards = std::array<std::uint64_t, most_dealt_cards>;

/// The slices of one GPU have one address, but each its own UUID. A device that has neither is taken to be the same for
/// ranks that were shown the same devices.
std::string identity_of(const devices::accelerator& device) {
  const device_info& info = device.info();
  if (!info.uuid.empty()) return info.uuid;
  if (!info.pci_address.empty()) return info.pci_address;
  std::string place = fmt::format("{} {}", info.id, info.name);
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"})
    place.append(1, '\0').append(support::variable(name));
  return place;
}

seen_cards cards_seen_on(const std::string& node) {
  seen_cards own{};
  for (const auto& device : devices::discover().accelerators) {
    if (device->card() >= own.size() || own[device->card()] != 0) continue;
    const std::string name = node + '\0' + identity_of(*device);
    own[device->card()] =
        XXH3_64bits(name.data(), name.size()) << 2 | (device->info().type == device_type::gpu ? 3 : 2);
  }
  return own;
}

struct sighting {
  std::size_t order = 0;  ///< So many other cards were seen first.
  std::vector<std::size_t> ranks{};
};

/// Each card goes to whichever of the ranks that see it has the fewest so far. GPUs come first, and of those the ones
/// that few ranks see. Returns a bit for each of this rank's cards that went to another.
std::uint64_t cards_of_others(std::span<const seen_cards> all, std::size_t own_rank) {
  std::map<std::uint64_t, sighting> seen;
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    for (const std::uint64_t card : all[rank]) {
      if (card != 0) seen.try_emplace(card, sighting{seen.size()}).first->second.ranks.push_back(rank);
    }
  }
  std::vector<std::pair<std::uint64_t, sighting>> cards(seen.begin(), seen.end());
  std::ranges::sort(cards, {}, [](const auto& each) {
    return std::tuple(each.first % 2 == 0, each.second.ranks.size(), each.second.order);
  });
  std::vector<std::size_t> dealt(all.size());
  std::uint64_t others = 0;
  for (const auto& [card, by] : cards) {
    const std::size_t taker = std::ranges::min(by.ranks, {}, [&](std::size_t rank) { return dealt[rank]; });
    ++dealt[taker];
    if (taker == own_rank) continue;
    for (std::size_t k = 0; k < most_dealt_cards; ++k) {
      if (all[own_rank][k] == card) others |= std::uint64_t{1} << k;
    }
  }
  return others;
}

}  // namespace

void agree_on_launch(communicator& all, ballot own, bool needs_accelerator, const describer& describe) {
  const bool is_waiting = cards_await_dealing();
  own.wants_cards = is_waiting && (needs_accelerator || devices::is_discovered()) ? 1 : 0;
  if (std::ranges::count(all.agree(own, describe), 1U, &ballot::wants_cards) == 0) return;
  const std::vector<seen_cards> seen = all.gather(is_waiting ? cards_seen_on(all.link.node) : seen_cards{});
  leave_cards_to_others(cards_of_others(seen, static_cast<std::size_t>(all.link.rank)));
}

}  // namespace yoke::runtime::ranks
