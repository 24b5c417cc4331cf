// An entry of the disk cache: as the bytes of its file, and as the timings that a sound entry holds.

#include <cmath>
#include <fstream>
#include <sstream>

#include "disk_cache.hpp"
#include "fuzzing.hpp"
#include "history.hpp"

void fuzzing::try_input(std::string_view input) {
  using namespace yoke::support;
  write_cache(entry_kind::rates, "key", input);
  require(read_cache(entry_kind::rates, "key") == input, "an entry gives back its value");
  for (const cache_entry& entry : cache_entries()) std::ofstream(entry.path, std::ios::binary) << input;
  // The fuzzer can learn a checksum from the comparison with it, and so make a sound entry.
  if (const std::optional<std::string> value = read_cache(entry_kind::rates, "key")) {
    write_cache(entry_kind::rates, "key", *value);
    std::ostringstream sound;
    sound << std::ifstream(cache_entries().front().path, std::ios::binary).rdbuf();
    require(sound.view() == input, "a damaged entry is a miss");
  }

  yoke::scheduler::history timings;
  timings.load(1, input);
  for (const std::int64_t items : {std::int64_t{1}, std::int64_t{1000}, INT64_MAX}) {
    const double seconds = timings.item_seconds(items, 1, input.size() % 2 == 0).value_or(1);
    require(std::isfinite(seconds) && seconds > 0, "a time is positive");
  }
  timings.load(0, timings.save(1));
}
