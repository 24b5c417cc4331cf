#include "home.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "decision.hpp"

namespace yoke::scheduler {
namespace {

using sequence = std::vector<const past_launch*>;

/// The launches from the kernel's first on. What came before that is another phase of the program, unless the kernel
/// is new.
sequence phase_of(const recent_past& past, std::size_t kernel) {
  sequence all;
  for (const std::size_t position : past.order) all.push_back(&past.launches[position]);
  if (std::ranges::count(all, kernel, &past_launch::kernel) > 1)
    all.erase(all.begin(), std::ranges::find(all, kernel, &past_launch::kernel));
  return all;
}

/// A buffer that nobody changes can be everywhere at once, so it ties no kernels together.
std::vector<bool> shared_buffers(const sequence& launches, std::size_t buffer_count) {
  struct users {
    std::optional<std::size_t> first;
    bool are_several = false;
    bool write = false;
  };
  std::vector<users> of(buffer_count);
  for (const past_launch* launch : launches) {
    for (const buffer_access& access : launch->accesses) {
      users& own = of[access.buffer];
      if (!own.first) own.first = launch->kernel;
      own.are_several |= own.first != launch->kernel;
      own.write |= access.writes;
    }
  }
  std::vector<bool> shared(buffer_count);
  for (std::size_t k = 0; k < buffer_count; ++k) shared[k] = of[k].are_several && of[k].write;
  return shared;
}

/// The launches that are tied to the kernel by shared buffers, directly or through others. Empty if there are none.
sequence tied_to(std::size_t kernel, sequence launches, const std::vector<bool>& is_shared) {
  std::vector<bool> reached(is_shared.size());
  const auto is_tied = [&](const past_launch* launch) {
    return launch->kernel == kernel ||
           std::ranges::any_of(launch->accesses, [&](const buffer_access& access) { return reached[access.buffer]; });
  };
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const past_launch* launch : launches) {
      if (!is_tied(launch)) continue;
      for (const buffer_access& access : launch->accesses) {
        if (is_shared[access.buffer] && !reached[access.buffer]) reached[access.buffer] = has_grown = true;
      }
    }
  }
  if (std::ranges::count(reached, true) == 0) return {};
  std::erase_if(launches, std::not_fn(is_tied));
  return launches;
}

double copying(const device_model& link, double bytes) {
  return link.byte_seconds > 0 ? link.copy_seconds + bytes * link.byte_seconds : 0;
}

/// Fetching all that the launch reads over the link, and sending back all that it writes.
double excursion(const past_launch& launch, const device_model& link) {
  double seconds = 0;
  for (const buffer_access& access : launch.accesses)
    seconds += copying(link, access.bytes) * ((access.reads ? 1 : 0) + (access.writes ? 1 : 0));
  return seconds;
}

/// The launches' time once the buffers have arrived. A launch leaves for the host if it must, or gains even so.
double steady_seconds(const sequence& launches, std::size_t buffer_count, std::size_t place, const device_model& link) {
  enum class valid : std::uint8_t { at_home, on_host, on_both };
  std::vector<valid> where(buffer_count, valid::on_both);
  double seconds = 0;
  // The first pass only finds where a turn of the program's loop leaves the buffers.
  for (int pass = 0; pass < 2; ++pass) {
    seconds = 0;
    for (const past_launch* launch : launches) {
      const bool leaves = launch->seconds[0] + excursion(*launch, link) < launch->seconds[place];
      const valid here = leaves ? valid::on_host : valid::at_home;
      seconds += launch->seconds[leaves ? 0 : place];
      for (const auto& [buffer, bytes, reads, writes] : launch->accesses) {
        if (reads && where[buffer] != here && where[buffer] != valid::on_both) {
          seconds += copying(link, bytes);
          where[buffer] = valid::on_both;
        }
        if (writes) where[buffer] = here;
      }
    }
  }
  return seconds;
}

/// These launches' part in bringing the buffers to the place, and in the program's own reads of their results.
double moving_seconds(const sequence& launches, const recent_past& past, std::size_t place, const device_model& link,
                      const device_model& slowest_link) {
  double seconds = 0;
  for (const past_launch* launch : launches) {
    for (const buffer_access& access : launch->accesses) {
      const past_buffer& buffer = past.buffers[access.buffer];
      const double to_fetch = std::min(buffer.missing[0], buffer.missing[place]);
      const double bringing = buffer.missing[place] * link.byte_seconds + to_fetch * slowest_link.byte_seconds;
      if (access.reads) seconds += access.bytes * bringing / buffer.uploads_last;
      if (access.writes) seconds += access.bytes * link.byte_seconds / buffer.results_stay;
    }
  }
  return seconds;
}

/// With the buffers in parts, a launch is shared, or else gathers the parts that its device lacks.
double spread_seconds(const sequence& launches, const device_model& slowest_link) {
  double seconds = 0;
  for (const past_launch* launch : launches) {
    const double gathered = std::ranges::min(launch->seconds) + excursion(*launch, slowest_link) / 2;
    seconds += std::min(gathered, with_risks(launch->seconds_together));
  }
  return seconds;
}

}  // namespace

home_choice find_home(const recent_past& past, std::size_t kernel, std::span<const device_model> places) {
  sequence launches = phase_of(past, kernel);
  home_choice choice{.is_shared = shared_buffers(launches, past.buffers.size())};
  launches = tied_to(kernel, std::move(launches), choice.is_shared);
  if (launches.empty()) return choice;

  const device_model& slowest = *std::ranges::max_element(places, {}, &device_model::byte_seconds);
  double least = INFINITY;
  double most_moves = 0;
  for (std::size_t place = 0; place < places.size(); ++place) {
    const device_model& own = places[place];
    const double moves = moving_seconds(launches, past, place, own, slowest);
    const double seconds = steady_seconds(launches, past.buffers.size(), place, own) + moves;
    most_moves = std::max(most_moves, moves);
    if (seconds >= least) continue;
    least = seconds;
    choice.base = {own.key, false, own.byte_seconds, own.copy_seconds};
  }
  // The fastest device may get nearly all of each buffer.
  if (spread_seconds(launches, slowest) + most_moves < least)
    choice.base = {0, true, slowest.byte_seconds / 2, slowest.copy_seconds};
  return choice;
}

}  // namespace yoke::scheduler
