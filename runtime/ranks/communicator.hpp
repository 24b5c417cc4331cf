#pragma once

// The ranks keep in step by rounds, in each of which every rank tells all others what it is about to do. So whatever
// one does that the others do not, all learn of it in the same round, and nobody waits for a message that never comes.

#include <array>
#include <map>

#include "ranks/holdings.hpp"

namespace yoke::runtime::ranks {

struct ballot {
  // NOLINTNEXTLINE(performance-enum-size): a ballot travels as its bytes, so it has no padding.
  enum class kind : std::uint64_t {
    launch,   ///< `terms` are hashes of the range, the kernel, the arrays, the values and a sample of the data.
    outcome,  ///< Of that launch: seconds, and bytes received. These may differ.
    fetch,    ///< A buffer's number, and offsets in it. The others serve this, whatever they were about to do.
    write,    ///< The same.
    finish,
    failure,  ///< 1 if it is a launch that was cancelled before it began.
    leave,
  };

  kind about;
  std::array<std::uint64_t, 5> terms{};
  /// The numbers of spread buffers that this rank's program no longer has, or 0.
  std::array<std::uint64_t, 5> let_go{};
  /// With a launch: 1 if this rank needs its machine's cards dealt. It may differ.
  std::uint64_t wants_cards = 0;
};

/// What a rank is doing, for a message, such as "is at main.cpp:7".
using describer = std::function<std::string()>;

/// Only the thread that joined may hold rounds. Others may look at the buffers under `mutex`.
class communicator {
 public:
  explicit communicator(detail::rank_link joined) : link(std::move(joined)) {}

  /// Returns every rank's ballot once all are about the same. Throws rank_error on every rank if they differ, or one
  /// has failed or left.
  std::span<const ballot> agree(const ballot& own, const describer& describe);
  /// One round of that. False if it served a fetch instead.
  bool try_to_agree(ballot own, const describer& describe);
  /// Tells the others of an exception, unless they know.
  void announce(const std::exception_ptr& failure);
  /// Serves the others until all have left.
  void leave();

  /// Each rank's bytes, of any length.
  [[nodiscard]] std::vector<std::string> gather_texts(std::string own) const;
  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& own) const {
    std::vector<T> all(static_cast<std::size_t>(link.ranks));
    link.gather_all(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }

  /// Null unless it is spread.
  spread_buffer* find(const buffer_state* buffer);
  spread_buffer& spread(const std::shared_ptr<buffer_state>& buffer);

  const detail::rank_link link;
  support::mutex mutex;

 private:
  void forget_unused();
  void serve_fetches(bool is_asking);
  [[noreturn]] void throw_discord(const describer& describe);

  std::vector<ballot> ballots_;
  std::map<std::uint64_t, spread_buffer> buffers_;
  std::map<const buffer_state*, std::uint64_t> numbers_;
  std::uint64_t last_number_ = 0;
  /// The last exception that all ranks know of.
  std::exception_ptr known_;
};

/// Null unless the ranks have joined.
std::shared_ptr<communicator> current_communicator();

}  // namespace yoke::runtime::ranks
