#pragma once

// From the words of a launch's settings to devices.

#include <yoke/report.hpp>

#include "launch/settings.hpp"
#include "registry.hpp"

namespace yoke::runtime {

struct chosen_device {
  devices::device* device;
  bool named;  ///< By its own id.
};

/// The devices that the settings ask for, in the platform's order, each once. Throws usage_error if one does not exist.
std::vector<chosen_device> choose_devices(const settings& wanted, const ir::origin& source);

/// If those are one card and not the host, its first accelerator among them, and otherwise a null device. It allocates
/// nothing.
chosen_device only_card(const settings& wanted, const ir::origin& source);

/// Whether the settings ask for accelerators by more than their ids.
bool asks_for_a_kind(const settings& wanted);

/// What a report says of the back ends that have no device to give. One that is merely not installed is named only
/// where it was asked for, or where nothing else was found.
std::vector<omission> absent_backends(const settings& wanted);

/// Where this process is among those that share launches.
struct rank_position {
  int rank = 0;
  int ranks = 1;
};

rank_position own_rank_position();
void set_rank_position(const rank_position& own, bool shares_machine);

/// Whether other ranks are on this machine, and it is not yet known which cards are theirs.
bool cards_await_dealing();
/// Ends that, with a bit for each card that is not this rank's.
void leave_cards_to_others(std::uint64_t cards);
inline constexpr std::size_t most_dealt_cards = 64;

/// Whether `auto`, `all`, `gpu` and a back end's name leave the device to another rank on this machine.
bool is_another_ranks(const devices::accelerator& device);
inline constexpr const char* belongs_to_another_rank = "another rank on this machine has it";

}  // namespace yoke::runtime
