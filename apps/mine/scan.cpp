#include "mine/scan.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "mine/overlaps.hpp"

namespace mine {
namespace {

constexpr std::size_t most_scoops_held = (std::size_t{128} << 20) / sizeof(scoop);

/// A run, as one of its plots holds it.
struct stored_run {
  [[nodiscard]] bool is_spare() const { return from != of->copies.front(); }

  const run* of;
  const plot* from;
};

/// Scoops of one account, from one plot or from several small ones.
struct piece {
  struct part {
    stored_run source;
    std::uint64_t first_nonce;
    std::size_t at;  ///< Of its first scoop, in the piece.
    std::size_t count;
  };

  std::vector<scoop> scoops;
  std::size_t filled = 0;
  std::size_t new_nonces = 0;  ///< Those that no other copy has brought.
  std::vector<part> parts;
  std::vector<std::string> failures;
  std::vector<const run*> disputed;  ///< Their copies differ.
  bool is_last = false;              ///< Of its drive.
  bool is_lent = false;              ///< To the hashing thread.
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
    used = {.scoops = std::move(used.scoops), .parts = {}, .failures = {}, .disputed = {}};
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

/// What the threads of one scan share.
struct scan_plan {
  std::size_t scoop_number;
  std::size_t most_at_once;
  conveyor belt{};
  copy_log copies{};
};

/// The plots of one drive. One of its two pieces is read while the other is hashed.
class drive {
 public:
  void add(const stored_run& next) { runs_.push_back(next); }

  void read(const std::stop_token& stop, scan_plan& plan) {
    // Spare copies seldom bring news, so nothing waits for them.
    std::ranges::sort(runs_, {},
                      [](const stored_run& each) { return std::tuple(each.is_spare(), each.of, each.from); });
    std::set<const plot*> failed;
    for (bool has_sent_originals = false; const stored_run& next : runs_) {
      if (next.is_spare() && !std::exchange(has_sent_originals, true) && !turn(stop, plan)) return;
      if (failed.contains(next.from)) continue;
      try {
        if (!read_run(next, stop, plan)) return;
      } catch (const std::runtime_error& failure) {
        open().failures.push_back(skipping(next.from->path, failure));
        failed.insert(next.from);
      }
    }
    open().is_last = true;
    plan.belt.send(open());
  }

  void make_room(std::size_t most_at_once) {
    std::uint64_t nonces = 0;
    for (const stored_run& each : runs_) nonces += each.of->nonces.count;
    for (piece& each : pieces_) each.scoops.resize(std::min(most_at_once, nonces));
  }

 private:
  piece& open() { return pieces_[turns_ % 2]; }

  /// Sends the open piece off, and waits for the other. False if stopped.
  bool turn(const std::stop_token& stop, scan_plan& plan) {
    plan.belt.send(open());
    ++turns_;
    return plan.belt.wait_for(open(), stop);
  }

  /// False if stopped.
  bool read_run(const stored_run& next, const std::stop_token& stop, scan_plan& plan) {
    using sighting = copy_log::sighting;
    const nonce_range& nonces = next.of->nonces;
    const plot_file file(next.from->path, next.from->nonces, O_RDONLY);
    for (std::uint64_t done = 0; done < nonces.count; done += plan.most_at_once) {
      const std::size_t count = std::min(plan.most_at_once, nonces.count - done);
      const bool fits = open().filled + count <= open().scoops.size() &&
                        (open().parts.empty() || open().parts.back().source.of->nonces.account == nonces.account);
      if (stop.stop_requested() || (!fits && !turn(stop, plan))) return false;
      piece& into = open();
      const std::uint64_t first = nonces.start + done;
      const std::span<scoop> scoops = std::span(into.scoops).subspan(into.filled, count);
      file.read(plan.scoop_number, first - next.from->nonces.start, scoops);
      const sighting seen =
          next.of->copies.size() == 1 ? sighting::first : plan.copies.enter(nonces.account, first, scoops);
      if (seen == sighting::same) continue;
      if (seen == sighting::first)
        into.new_nonces += count;
      else
        into.disputed.push_back(next.of);
      into.parts.push_back({next, first, into.filled, count});
      into.filled += count;
    }
    return true;
  }

  std::vector<stored_run> runs_;
  std::array<piece, 2> pieces_;
  std::size_t turns_ = 0;
};

/// Hashes pieces into an outcome.
class tally {
 public:
  tally(const challenge& block, const scan_settings& settings)
      : outcome{block.scoop_number()}, block_(block), settings_(settings) {}

  void add(const piece& next) {
    for (const std::string& failure : next.failures) settings_.warn(failure);
    for (const run* each : next.disputed) warn_of_difference(*each);
    outcome.unreadable += next.failures.size();
    outcome.nonces += next.new_nonces;
    offer_best(next, next.parts);
  }

  scan_outcome outcome;

 private:
  void offer_best(const piece& whole, std::span<const piece::part> parts) {
    if (parts.empty()) return;
    const std::size_t first = parts.front().at;
    const auto [hit, index] = find_lowest(
        block_.signature, std::span(whole.scoops).subspan(first, parts.back().at + parts.back().count - first));
    const std::size_t at = first + static_cast<std::size_t>(index);
    const auto holder = std::prev(std::ranges::upper_bound(parts, at, {}, &piece::part::at));
    const auto [of, from] = holder->source;
    const candidate found{of->nonces.account, holder->first_nonce + (at - holder->at), hit, from->path};
    const auto known = outcome.by_account.find(found.account);
    if (known != outcome.by_account.end() && !found.beats(known->second)) return;
    if (is_genuine(*of, found.nonce, outcome.scoop_number, whole.scoops[at])) {
      outcome.by_account[found.account] = found;
      if (settings_.improved) settings_.improved(found);
      return;
    }
    // A false hit would hide the true ones, so the damaged part is left to the other copies.
    offer_best(whole, {parts.begin(), holder});
    offer_best(whole, {std::next(holder), parts.end()});
  }

  void warn_of_difference(const run& shared) {
    if (!warned_.insert(&shared).second) return;
    std::vector<std::string> names;
    names.reserve(shared.copies.size());
    for (const plot* copy : shared.copies) names.push_back(fmt::format("{:?}", copy->path.string()));
    settings_.warn(
        fmt::format("{} differ in scoop {} of nonces that they share, so a copy is damaged.\nFind it with `yoke mine "
                    "verify --all`.",
                    fmt::join(names, " and "), outcome.scoop_number));
  }

  const challenge& block_;
  const scan_settings& settings_;
  std::set<const run*> warned_;
};

}  // namespace

const candidate* scan_outcome::best() const {
  const candidate* lowest = nullptr;
  for (const auto& [account, own] : by_account) lowest = lowest == nullptr || own.beats(*lowest) ? &own : lowest;
  return lowest;
}

scan_outcome scan(std::span<const plot> plots, const challenge& block, const scan_settings& settings) {
  tally results(block, settings);
  const std::vector<run> runs = runs_in(plots);
  std::map<dev_t, drive> drives;
  for (const run& each : runs) {
    for (const plot* copy : each.copies) drives[copy->drive].add({&each, copy});
  }
  if (drives.empty()) return results.outcome;
  scan_plan plan{results.outcome.scoop_number,
                 std::max<std::size_t>(std::min(settings.piece, most_scoops_held / (2 * drives.size())), 1)};
  std::vector<std::jthread> readers;
  readers.reserve(drives.size());
  for (auto& [id, disk] : drives) {
    disk.make_room(plan.most_at_once);
    readers.emplace_back([&plan, own = &disk](const std::stop_token& stop) { own->read(stop, plan); });
  }

  for (std::size_t reading = drives.size(); reading > 0;) {
    piece* next = plan.belt.receive(settings.stop);
    if (next == nullptr) break;
    results.add(*next);
    if (next->is_last) --reading;
    plan.belt.give_back(*next);
  }
  for (std::jthread& reader : readers) reader.request_stop();
  return results.outcome;
}

}  // namespace mine
