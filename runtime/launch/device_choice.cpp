#include "launch/device_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "host/host_device.hpp"

namespace yoke::runtime {
namespace {

constinit std::atomic<int> own_rank = 0;
constinit std::atomic<int> all_ranks = 1;
constinit std::atomic<bool> awaits_dealing = false;
constinit std::atomic<std::uint64_t> others_cards = 0;

bool is_id_of(const device_word& word, const devices::accelerator& device) {
  return word.backend == device.backend_name() && word.position == device.position();
}

bool is_gpu(const std::unique_ptr<devices::accelerator>& device) { return device->info().type == device_type::gpu; }

template <class Test>
bool has_word(const settings& wanted, Test test) {
  bool has = false;
  for_each_device_word(wanted, {}, [&](const device_word& word) { has |= test(word); });
  return has;
}

template <class Visit>
void for_each_chosen_accelerator(const settings& wanted, const ir::origin& source, Visit visit) {
  const auto& all = devices::discover().accelerators;
  for_each_device_word(wanted, source, [&](const device_word& word) {
    if (word.position && std::ranges::none_of(all, [&](const auto& device) { return is_id_of(word, *device); }))
      refuse_device(wanted, word.text, source);
  });
  for (const auto& device : all) {
    bool is_named = false;
    bool is_covered = false;
    for_each_device_word(wanted, source, [&](const device_word& word) {
      is_named |= is_id_of(word, *device);
      is_covered |= word.covers(device->backend_name()) || (word.is_any_gpu() && is_gpu(device));
    });
    if (is_named || (is_covered && !is_another_ranks(*device))) visit(*device, is_named);
  }
}

}  // namespace

std::vector<chosen_device> choose_devices(const settings& wanted, const ir::origin& source) {
  std::vector<chosen_device> chosen;
  if (wanted.host) chosen.push_back({&devices::host(), true});
  if (wanted.only_host()) return chosen;
  for_each_chosen_accelerator(wanted, source,
                              [&](devices::accelerator& device, bool named) { chosen.push_back({&device, named}); });
  return chosen;
}

chosen_device only_card(const settings& wanted, const ir::origin& source) {
  chosen_device first{};
  if (wanted.host) return first;
  bool is_only = true;
  for_each_chosen_accelerator(wanted, source, [&, card = std::size_t{0}](auto& device, bool named) mutable {
    if (first.device == nullptr) {
      first = {&device, named};
      card = device.card();
    } else if (device.card() != card) {
      is_only = false;
    }
  });
  return is_only ? first : chosen_device{};
}

bool asks_for_a_kind(const settings& wanted) {
  return has_word(wanted,
                  [](const device_word& word) { return !word.position && word.text != "host" && word.text != "auto"; });
}

std::vector<omission> absent_backends(const settings& wanted) {
  const auto& [all, notes, by_backend] = devices::discover();
  const bool wants_gpus = has_word(wanted, std::mem_fn(&device_word::is_any_gpu));
  const bool lacks_gpus = wants_gpus && std::ranges::none_of(all, is_gpu);
  std::vector<omission> absent;
  if (lacks_gpus) absent.push_back({"gpu", "this machine has no GPU that a driver offers"});
  for (std::size_t k = 0; k < by_backend.size(); ++k) {
    const devices::backend& whole = devices::backends()[k];
    const auto is_its = [&](const auto& device) { return device->backend_name() == whole.name; };
    const auto may_be_had = [&](const auto& device) { return is_its(device) && !is_another_ranks(*device); };
    const bool is_covered = has_word(wanted, [&](const device_word& word) { return word.covers(whole.name); });
    if (std::ranges::any_of(all, is_its)) {
      if (is_covered && std::ranges::none_of(all, may_be_had)) absent.push_back({whole.name, belongs_to_another_rank});
      continue;
    }
    const devices::found_devices& found = by_backend[k];
    const bool is_named = has_word(wanted, [&](const device_word& word) { return word.text == whole.name; });
    if (is_named ||
        ((is_covered || wanted.automatic || wants_gpus) && (found.is_broken || all.empty() || lacks_gpus))) {
      absent.push_back({whole.name, found.why_none.empty() ? fmt::format("this machine has no {} device", whole.title)
                                                           : found.why_none});
    }
  }
  return absent;
}

rank_position own_rank_position() { return {own_rank, all_ranks}; }

void set_rank_position(const rank_position& own, bool shares_machine) {
  own_rank = own.rank;
  all_ranks = own.ranks;
  others_cards = 0;
  awaits_dealing = shares_machine;
}

bool cards_await_dealing() { return awaits_dealing; }

void leave_cards_to_others(std::uint64_t cards) {
  others_cards = cards;
  awaits_dealing = false;
}

bool is_another_ranks(const devices::accelerator& device) {
  return device.card() < most_dealt_cards && (others_cards >> device.card()) % 2 == 1;
}

}  // namespace yoke::runtime
