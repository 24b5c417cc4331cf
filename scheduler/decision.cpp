#include "decision.hpp"

#include <algorithm>

#include "balance.hpp"

namespace yoke::scheduler {
namespace {

samples& correction_of(size_record& record, const decision& option) {
  if (option.is_shared()) return record.correction;
  const auto used = std::find_if(option.shares.begin(), option.shares.end(), [](interval i) { return i.size() > 0; });
  return record.of(option.devices[static_cast<std::size_t>(used - option.shares.begin())].key).correction;
}

class chooser {
 public:
  chooser(history& known, const workload& work, std::span<const device_model> devices)
      : known_(known), record_(known.at(work.total)), work_(work), devices_(devices) {}

  decision run(bool can_share) {
    decision single = best_alone(devices_.size());
    if (devices_.size() == 1) return single;
    if (!can_share) return with_trials(single, {best_alone(index_of(single))});

    std::vector<device_model> models = corrected(known_, work_, devices_, true);
    const decision helpers = priced({models, balance(work_, models, false)});
    const decision everyone = priced({models, balance(work_, models, true)});
    const bool pays = helpers.is_shared() && with_risks(helpers.seconds) < single.seconds;
    const decision& best = pays ? helpers : single;
    if (has_newcomer(best)) return as_trial(everyone);
    if (!pays) return with_trials(single, {everyone, best_alone(index_of(single))});

    // What looks like a gain may only be that the devices slow each other.
    const bool untried = record_.of(devices_[index_of(single)].key).alone.count() < 2 && record_.correction.count() > 2;
    if (untried && single.seconds < std::min(2.5 * best.seconds, best.seconds + 0.1)) return as_trial(single);
    const bool all_in = std::none_of(best.shares.begin(), best.shares.end(), [](interval i) { return i.size() == 0; });
    return all_in ? with_trials(best, {single}) : with_trials(best, {everyone, single});
  }

 private:
  static std::size_t index_of(const decision& single) {
    std::size_t k = 0;
    while (single.shares[k].size() == 0) ++k;
    return k;
  }

  static decision as_trial(decision option) {
    option.trial = true;
    return option;
  }

  decision priced(decision option) {
    const samples& correction = correction_of(record_, option);
    option.seconds = makespan(work_, option.devices, option.shares, horizon::long_run) *
                     (correction.count() > 0 ? correction.hopeful() : 1);
    for (std::size_t k = 0; k < devices_.size(); ++k)
      option.seconds += cost_of(work_, option.devices[k], option.shares[k], horizon::long_run).deferred;
    return option;
  }

  decision best_alone(std::size_t except) {
    const std::vector<device_model> models = corrected(known_, work_, devices_, false);
    decision best{.devices = {}, .shares = {}};
    for (std::size_t k = 0; k < models.size(); ++k) {
      std::vector<interval> shares(models.size());
      shares[k] = work_.items;
      decision option = priced({models, std::move(shares)});
      if (k != except && (best.shares.empty() || option.seconds < best.seconds)) best = std::move(option);
    }
    return best;
  }

  /// A device is timed twice before it is judged, where the launch is long enough for that to tell anything.
  bool has_newcomer(const decision& best) {
    for (std::size_t k = 0; k < devices_.size(); ++k) {
      const device_record& own = record_.of(devices_[k].key);
      const double startup = cost_of(work_, devices_[k], work_.items, horizon::long_run).startup();
      if (best.shares[k].size() == 0 && own.alone.count() + own.shared.count() < 2 && 8 * startup < best.seconds &&
          work_.items.size() / work_.unit >= std::ssize(devices_))
        return true;
    }
    return false;
  }

  /// Each rival has a trial once that would lose no more than its part of the budget.
  decision with_trials(const decision& best, const std::vector<decision>& rivals) {
    // An early verdict against sharing may rest on launches that met cold memory, or a driver that was still compiling.
    const double budget = best.is_shared() || record_.trials >= 4 ? 0.005 : record_.trials >= 2 ? 0.01 : 0.02;
    const auto loss_of = [&](const decision& rival) {
      // Buffers that a trial moves have to move back as well.
      const double moves = makespan(work_, rival.devices, rival.shares, horizon::this_launch) -
                           makespan(work_, rival.devices, rival.shares, horizon::long_run);
      const double seconds = rival.is_shared() && !best.is_shared() ? with_risks(rival.seconds) : rival.seconds;
      return std::max(seconds - best.seconds, best.seconds / 4) + 2 * moves;
    };
    // The cheapest rival goes first, and takes the turns of any that is far dearer.
    const auto cheaper = [&](const decision& a, const decision& b) { return loss_of(a) < loss_of(b); };
    const decision& cheapest = *std::min_element(rivals.begin(), rivals.end(), cheaper);
    const decision& in_turn = rivals[static_cast<std::size_t>(record_.trials) % rivals.size()];
    const decision& rival = loss_of(in_turn) < 4 * loss_of(cheapest) ? in_turn : cheapest;
    if (budget * record_.seconds_since_trial < loss_of(rival)) return best;
    record_.seconds_since_trial = 0;
    ++record_.trials;
    return as_trial(rival);
  }

  history& known_;
  size_record& record_;
  const workload& work_;
  std::span<const device_model> devices_;
};

}  // namespace

double with_risks(double shared_seconds) { return 1.02 * shared_seconds + 250e-6; }

bool decision::is_shared() const {
  return std::count_if(shares.begin(), shares.end(), [](interval share) { return share.size() > 0; }) > 1;
}

std::vector<device_model> corrected(const history& known, const workload& work, std::span<const device_model> devices,
                                    bool shared) {
  std::vector<device_model> models(devices.begin(), devices.end());
  // A first guess misses what the kernel's loops do. One device's measurement tells that for all, unless the launch is
  // so short that its time is mostly its own cost.
  double misjudged = 0;
  for (device_model& model : models) {
    const std::optional<double> rate = known.item_seconds(work.total, model.key, shared);
    if (!rate) continue;
    if (misjudged == 0 && *rate * static_cast<double>(work.total) > 3 * model.launch_seconds)
      misjudged = *rate / model.item_seconds;
    model.item_seconds = *rate;
    model.measured = true;
    model.dearest_item_seconds = known.dearest_item_seconds(work.total, model.key);
  }
  for (device_model& model : models) {
    if (!model.measured && misjudged > 0) model.item_seconds *= misjudged;
  }
  return models;
}

decision use_all(const history& known, const workload& work, std::span<const device_model> devices) {
  decision all{corrected(known, work, devices, devices.size() > 1), {work.items}};
  if (devices.size() > 1) all.shares = balance(work, all.devices, true);
  all.seconds = makespan(work, all.devices, all.shares, horizon::this_launch);
  return all;
}

decision choose(history& known, const workload& work, std::span<const device_model> devices, bool can_share) {
  return chooser(known, work, devices).run(can_share);
}

std::unique_ptr<policy> policy_for(const workload& work, const decision& taken) {
  return (taken.is_shared() ? adaptive : fixed_shares)(work, taken.devices, taken.shares);
}

void observation::add_chunk(const device_model& device, std::int64_t chunk_items, double seconds) {
  items += chunk_items;
  full_items += static_cast<double>(std::max(chunk_items, device.fill));
  compute_seconds += seconds;
  // A short chunk's time is mostly its launch's.
  if (seconds > 4 * device.launch_seconds)
    dearest_item_seconds =
        std::max(dearest_item_seconds, seconds / static_cast<double>(std::max(chunk_items, device.fill)));
  ++chunks;
}

void learn_rate(history& known, std::int64_t launch_items, const device_model& device, bool shared,
                const observation& seen) {
  const double overhead = device.launch_seconds / (device.has_timestamps ? 8 : 1);
  const double rate = std::max(seen.compute_seconds - overhead, seen.compute_seconds / 4) / seen.full_items;
  // A time that is mostly the launch's own only shows that the device is no slower.
  const bool telling = seen.compute_seconds > 3 * overhead;
  known.add_rate(launch_items, device.key, shared, telling ? rate : std::min(rate, device.item_seconds));
  if (shared) known.at(launch_items).of(device.key).dearest.add(std::max(rate, seen.dearest_item_seconds));
}

void learn(history& known, const workload& work, const decision& taken, std::span<const observation> seen,
           std::optional<double> seconds) {
  const bool shared = taken.is_shared();
  for (std::size_t k = 0; k < seen.size(); ++k) {
    if (seen[k].items > 0) learn_rate(known, work.total, taken.devices[k], shared, seen[k]);
  }

  size_record& record = known.at(work.total);
  record.seconds_since_trial += seconds.value_or(0);
  if (!seconds || work.items.size() != work.total) return;
  // Against what the model says now, so that the correction holds only what the rates do not explain.
  std::vector<device_model> used;
  for (std::size_t k = 0; k < seen.size(); ++k) {
    if (taken.shares[k].size() > 0) used.push_back(taken.devices[k]);
  }
  used = corrected(known, work, used, shared);
  const std::vector<interval> shares = shared ? balance(work, used, true) : std::vector{work.items};
  samples& correction = correction_of(record, taken);
  if (correction.count() == 0) correction.add(1);
  // Bringing buffers to one device is no cost of its later launches. Between devices that share, such moves recur.
  correction.add(*seconds / makespan(work, used, shares, shared ? horizon::long_run : horizon::this_launch));
}

}  // namespace yoke::scheduler
