#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fork_gate.hpp"

namespace yoke::devices {

/// Finds the fastest of some ways to run a kernel, which must all give the same bits, from the times of its real runs.
///
/// Candidates are numbers. 0 is the first *champion*, and the others challenge the champion in turn, over pairs of
/// neighbouring runs of about the same size. Trials may cost a 32nd of the time that the kernel has run, so a short
/// program makes none. Sizes that differ by a factor of four have separate champions.
///
/// It reads no clock. Any thread may call it, and several runs may be in flight.
class tuner {
 public:
  /// `key` holds all that the choice depends on, and keeps it in the disk cache, unless it is empty.
  /// `seconds_to_prepare` is about what a candidate costs before it can run, such as its compilation.
  tuner(std::string key, std::size_t candidates, double seconds_to_prepare);

  /// The candidate for a run of that size.
  std::size_t next(std::int64_t items);
  /// How long a run took. A candidate's first run is not judged, so it should include the preparation.
  void note(std::size_t candidate, std::int64_t items, double seconds);
  /// A candidate other than 0 that cannot run is not proposed again.
  void withdraw(std::size_t candidate);

  /// The champion so far, for a run that will not be timed.
  std::size_t best(std::int64_t items);
  /// Whether every candidate has had its turn at that size, so that runs need no longer be timed.
  bool is_settled(std::int64_t items);

 private:
  struct run {
    std::int64_t items = 0;
    double seconds_per_item = 0;
  };

  /// The trials for one class of sizes.
  struct contest {
    std::size_t champion = 0;
    std::size_t challenger = 0;
    std::size_t first_champion = 0;
    double share = 0;   ///< The part of the kernel's time that trials may cost.
    double credit = 0;  ///< The seconds that they may still cost.
    double usual_seconds_per_item = 0;
    bool has_begun = false;
    std::optional<run> of_champion;
    std::optional<run> of_challenger;
    std::vector<double> ratios;  ///< The challenger's time over the champion's, for each pair.
  };

  contest& contest_for(std::int64_t items);
  [[nodiscard]] std::string key_for(std::int64_t items) const;
  void call_challenger(contest& state, std::size_t from) const;
  void judge_pair(contest& state, std::int64_t items) const;

  const std::string key_;
  const std::size_t candidates_;
  const double seconds_to_prepare_;
  support::mutex mutex_;
  std::vector<bool> has_run_;
  std::vector<bool> withdrawn_;
  std::map<unsigned, contest> contests_;
};

/// False if YOKE_TUNE is 0: a tuner then always says 0. Throws usage_error if it is set, and neither 0 nor 1.
bool tuning_is_on();

}  // namespace yoke::devices
