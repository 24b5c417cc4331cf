#include "mine/scan.hpp"

#include <fcntl.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace mine {
namespace {

constexpr std::size_t most_scoops_held = (std::size_t{128} << 20) / sizeof(scoop);

/// Scoops of one account, from one plot or from several small ones.
struct piece {
  struct part {
    const plot* from;
    std::uint64_t position;  ///< Of its first nonce, in the plot.
    std::size_t at;          ///< Of its first scoop, in the piece.
  };

  [[nodiscard]] candidate best(const digest& signature) const {
    const auto [hit, index] = find_lowest(signature, std::span(scoops).first(filled));
    const auto at = static_cast<std::size_t>(index);
    const part& holder = *std::prev(std::ranges::upper_bound(parts, at, {}, &part::at));
    const nonce_range& nonces = holder.from->nonces;
    return {nonces.account, nonces.start + holder.position + (at - holder.at), hit, holder.from->path};
  }

  std::vector<scoop> scoops;
  std::size_t filled = 0;
  std::vector<part> parts;
  std::vector<std::string> warnings;
  bool is_last = false;  ///< Of its drive.
  bool is_lent = false;  ///< To the hashing thread.
};

/// Pieces on their way from the drives' threads to the hashing one, and back.
class conveyor {
 public:
  void send(piece& full) {
    const std::scoped_lock lock(mutex_);
    full.is_lent = true;
    waiting_.push_back(&full);
    changed_.notify_all();
  }

  /// Null if stopped.
  piece* receive(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return !waiting_.empty(); });
    if (stop.stop_requested()) return nullptr;
    piece* next = waiting_.front();
    waiting_.pop_front();
    return next;
  }

  void give_back(piece& used) {
    const std::scoped_lock lock(mutex_);
    used = {.scoops = std::move(used.scoops), .parts = {}, .warnings = {}};
    changed_.notify_all();
  }

  /// False if stopped.
  bool wait_for(const piece& sent, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return !sent.is_lent; });
    return !stop.stop_requested();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<piece*> waiting_;
};

/// The plots of one drive. One of its two pieces is read while the other is hashed.
struct drive {
  void read(const std::stop_token& stop, std::size_t scoop_number, conveyor& belt) {
    piece* open = pieces.data();
    const auto turn = [&] {
      belt.send(*open);
      open = &pieces[open == pieces.data() ? 1 : 0];
      return belt.wait_for(*open, stop);
    };
    for (const plot* next : plots) {
      if (open->filled > 0 && open->parts.back().from->nonces.account != next->nonces.account && !turn()) return;
      try {
        const plot_file file(next->path, next->nonces, O_RDONLY);
        for (std::uint64_t position = 0; position < next->nonces.count;) {
          if (stop.stop_requested() || (open->filled == open->scoops.size() && !turn())) return;
          const std::size_t count = std::min(open->scoops.size() - open->filled, next->nonces.count - position);
          file.read(scoop_number, position, std::span(open->scoops).subspan(open->filled, count));
          open->parts.push_back({next, position, open->filled});
          open->filled += count;
          position += count;
        }
      } catch (const std::runtime_error& failure) {
        open->warnings.push_back(skipping(next->path, failure));
      }
    }
    open->is_last = true;
    belt.send(*open);
  }

  std::vector<const plot*> plots;
  std::uint64_t nonces = 0;
  std::array<piece, 2> pieces;
};

}  // namespace

const candidate* scan_outcome::best() const {
  const candidate* lowest = nullptr;
  for (const auto& [account, own] : by_account) lowest = lowest == nullptr || own.beats(*lowest) ? &own : lowest;
  return lowest;
}

scan_outcome scan(std::span<const plot> plots, const challenge& block, const scan_settings& settings) {
  scan_outcome outcome{block.scoop_number()};
  std::map<dev_t, drive> drives;
  for (const plot& each : plots) {
    drives[each.drive].plots.push_back(&each);
    drives[each.drive].nonces += each.nonces.count;
  }
  conveyor belt;
  std::vector<std::jthread> readers;
  readers.reserve(drives.size());
  for (auto& [id, disk] : drives) {
    for (piece& each : disk.pieces)
      each.scoops.resize(
          std::max<std::size_t>(std::min({settings.piece, disk.nonces, most_scoops_held / (2 * drives.size())}), 1));
    readers.emplace_back([&belt, own = &disk, number = outcome.scoop_number](const std::stop_token& stop) {
      own->read(stop, number, belt);
    });
  }

  for (std::size_t reading = drives.size(); reading > 0;) {
    piece* next = belt.receive(settings.stop);
    if (next == nullptr) break;
    for (const std::string& warning : next->warnings) settings.warn(warning);
    outcome.unreadable += next->warnings.size();
    outcome.nonces += next->filled;
    if (next->filled > 0) {
      const candidate found = next->best(block.signature);
      const auto [known, is_first] = outcome.by_account.emplace(found.account, found);
      if (is_first || found.beats(known->second)) {
        known->second = found;
        if (settings.improved) settings.improved(found);
      }
    }
    if (next->is_last) --reading;
    belt.give_back(*next);
  }
  for (std::jthread& reader : readers) reader.request_stop();
  return outcome;
}

}  // namespace mine
