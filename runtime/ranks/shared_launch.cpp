// A shared launch is a round to agree on it, an exchange of what each rank lacks, each rank's share on its own devices,
// a round for the outcome, and an exchange of the results that all need.

#include "ranks/shared_launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <yoke/error.hpp>

#include "data/launch_buffers.hpp"
#include "execution/dispatch.hpp"
#include "execution/tasks.hpp"
#include "hashing.hpp"
#include "host/threads.hpp"
#include "ir/accumulate.hpp"
#include "rank_split.hpp"
#include "ranks/card_dealing.hpp"
#include "ranks/division.hpp"
#include "ranks/input_sample.hpp"
#include "ranks/merging.hpp"
#include "ranks/ranks.hpp"

namespace yoke::runtime::ranks {
namespace {

using support::hash_of;
using support::mix;
using results = alias_division::results;

struct knowledge {
  std::vector<double> speeds;
  std::map<std::uint64_t, scheduler::rank_split> splits{};  ///< By kernel.
  std::map<std::uint64_t, division> divisions{};
  std::map<std::uint64_t, std::vector<ir::interval_set>> samples{};
};

/// Only the thread that joined uses it.
knowledge& known() {
  static auto* const only = new knowledge;
  return *only;
}

std::uint64_t hash_of_range(const launch& call) {
  std::uint64_t hash = hash_of<ir::box>({&call.range, 1});
  mix(hash, call.users_items);
  return hash;
}

std::string describe(const launch& call) {
  std::vector<std::int64_t> sizes;
  for (const detail::memory& array : call.bound.arrays) {
    if (array.count > 0) sizes.push_back(array.count);
  }
  return fmt::format("is at {} with {} items{}{}", call.source.prefix(), call.for_user(call.range.items()),
                     call.range.first[ir::column_dimension] == 0
                         ? ""
                         : fmt::format(" from {}", call.range.first[ir::column_dimension]),
                     sizes.empty() ? "" : fmt::format(" and arrays of {} elements", fmt::join(sizes, ", ")));
}

class shared_launch {
 public:
  shared_launch(communicator& all, kernel_state& code, launch& call)
      : all_(all),
        code_(code),
        call_(call),
        rank_(static_cast<std::size_t>(all.link.rank)),
        buffers_(code, call, launch_buffers::which::all) {}

  void run() {
    if (any_task_pending()) wait_for_all_tasks();
    if (!launch_buffers(code_, call_, launch_buffers::which::needing_care).empty())
      buffers_.refuse_loans(code_.footprint(call_, 0, call_.range.items()), call_);
    const ballot own{ballot::kind::launch,
                     {hash_of_range(call_), code_.identity + (call_.wanted.check ? 1 : 0), hash_of_arrays(),
                      hash_of(call_.bound.values), hash_of_inputs()}};
    agree_on_launch(all_, own, call_.wanted.accelerators || code_.kernel.foreign != nullptr,
                    [&] { return describe(call_); });

    constexpr std::size_t most_kernels = 1024;
    if (known().splits.size() > most_kernels) known().splits.clear();
    scheduler::rank_split& split = known().splits.try_emplace(code_.identity, known().speeds).first->second;
    const division& parts = divided(own, split.shares(call_.range.items(), unit_for(call_.range, all_.link.ranks)));
    shipment inputs = supply(parts);
    if (const std::exception_ptr loss = inputs.deliver(all_.link)) std::rethrow_exception(loss);
    const std::vector<std::string> before = prepare_results(parts);
    const double seconds = run_own(parts.shares[rank_]);
    // Nothing that can fail may come after the round.
    for (std::size_t alias = 0; alias < parts.aliases.size(); ++alias) {
      if (parts.aliases[alias].come > results::apart) on_host(alias, parts.aliases[alias], [] {});
    }

    const ballot outcome{ballot::kind::outcome,
                         {std::bit_cast<std::uint64_t>(seconds), static_cast<std::uint64_t>(inputs.bytes_received)}};
    std::vector<double> all_seconds;
    for (const ballot& each : all_.agree(outcome, [&] { return describe(call_); })) {
      const scheduler::interval share = parts.shares[all_seconds.size()];
      all_seconds.push_back(std::bit_cast<double>(each.terms[0]));
      call_.outcome.ranks.push_back({call_.for_user(share.last) - call_.for_user(share.first),
                                     call_.for_user(share.first), all_seconds.back(),
                                     static_cast<std::int64_t>(each.terms[1])});
    }
    if (parts.why_not_divided.empty()) {
      split.learn(parts.shares, all_seconds);
    } else {
      call_.outcome.notes.push_back(parts.why_not_divided + ", so rank 0 ran every item");
    }
    share_results(parts, before);
  }

 private:
  /// Of all that must be the same on every rank, which addresses are not.
  std::uint64_t hash_of_arrays() {
    std::uint64_t hash = 0;
    for (std::size_t k = 0; k < call_.bound.arrays.size(); ++k) {
      const detail::memory& array = call_.bound.arrays[k];
      mix(hash, array.count);
      if (array.count == 0) continue;
      const std::size_t alias = code_.kernel.arrays[k].alias;
      mix(hash, array.stride, array.vouched_disjoint, alias,
          ir::address_of(array) - ir::address_of(call_.bound.arrays[alias]));
      const buffer_state* buffer = buffers_.of(k);
      if (buffer == nullptr) continue;
      const spread_buffer* spread = all_.find(buffer);
      mix(hash, buffer->bytes.size(), ir::address_of(array) - buffer->bytes.first,
          spread == nullptr ? 0 : spread->number);
    }
    return hash;
  }

  /// Ranks hold different parts of a spread buffer, which only their launches have written.
  std::uint64_t hash_of_inputs() {
    constexpr std::size_t most_samples = 64;
    std::uint64_t key = code_.hash_of_accesses(call_, ir::of_arrays::all);
    for (const detail::memory& array : call_.bound.arrays) mix(key, ir::address_of(array));
    if (known().samples.size() > most_samples) known().samples.clear();
    const auto [sample, is_new] = known().samples.try_emplace(key);
    if (is_new) sample->second = sample_inputs(code_, call_);
    std::uint64_t hash = 0;
    for (std::size_t alias = 0; alias < sample->second.size(); ++alias) {
      buffer_state* const buffer = buffers_.of(alias);
      if (all_.find(buffer) != nullptr) continue;
      fetch_count uncounted;
      if (buffer != nullptr && !buffer->is_home()) buffer->bring_home(sample->second[alias], uncounted);
      for (const ir::interval& part : sample->second[alias])
        hash = hash_of<std::byte>({ir::in_host(part.first), static_cast<std::size_t>(part.size())}, hash);
    }
    return hash;
  }

  const division& divided(const ballot& terms, std::vector<scheduler::interval> shares) {
    constexpr std::size_t most_divisions = 64;
    std::uint64_t key = hash_of<scheduler::interval>(shares, code_.hash_of_accesses(call_, ir::of_arrays::all));
    mix(key, terms.terms[1], terms.terms[2]);
    for (const detail::memory& array : call_.bound.arrays) mix(key, ir::address_of(array));
    if (known().divisions.size() > most_divisions) known().divisions.clear();
    return known().divisions.try_emplace(key, code_, call_, std::move(shares), all_.link.rank).first->second;
  }

  /// Records the whole launch as done, so that the ranks' records stay alike even if one of them fails.
  shipment supply(const division& parts) {
    const std::lock_guard lock(all_.mutex);
    shipment cargo;
    for (std::size_t alias = 0; alias < parts.aliases.size(); ++alias) {
      if (spread_buffer* spread = all_.find(buffers_.of(alias)))
        spread->supply(parts.aliases[alias].needed, all_.link.rank, cargo);
    }
    for (std::size_t alias = 0; alias < parts.aliases.size(); ++alias) {
      if (buffers_.of(alias) != nullptr && parts.aliases[alias].come == results::apart)
        all_.spread(buffers_.shared(alias)).record_writes(parts.aliases[alias].written);
    }
    return cargo;
  }

  /// Around work on the host's copy of what any rank writes.
  template <class Work>
  void on_host(std::size_t alias, const alias_division& part, const Work& work) const {
    fetch_count uncounted;
    if (buffers_.of(alias) != nullptr) buffers_.of(alias)->bring_home(part.written_by_any, uncounted);
    work();
    if (buffers_.of(alias) != nullptr) buffers_.of(alias)->host_wrote(part.written_by_any);
  }

  /// Returns, by alias set, the bytes that mingled results will be compared with.
  [[nodiscard]] std::vector<std::string> prepare_results(const division& parts) const {
    std::vector<std::string> before(parts.aliases.size());
    for (std::size_t alias = 0; alias < parts.aliases.size(); ++alias) {
      const alias_division& part = parts.aliases[alias];
      if (part.come == results::mingled) on_host(alias, part, [&] { before[alias] = copy_of(part.written[rank_]); });
      if (part.come == results::accumulated && rank_ > 0)
        on_host(alias, part,
                [&] { ir::clear_accumulator(call_.bound.arrays[alias], code_.kernel.arrays[alias].accumulates); });
    }
    return before;
  }

  /// Returns its seconds, without compiling.
  double run_own(scheduler::interval share) {
    const scoped_role inside(role::alone);
    // A launch that some ranks had stopped could not say which items ran.
    options settings = *call_.given;
    settings.stop = {};
    std::int64_t position = share.first;
    if (settings.progress) {
      settings.progress = [&](std::int64_t done, std::int64_t /*total*/) {
        const ir::wide own_done = position - share.first + done;
        if (own_done < share.size())
          call_.report_progress(static_cast<std::int64_t>(own_done * call_.range.items() / share.size()));
      };
    }
    double seconds = 0;
    report& whole = call_.outcome;
    whole.kernel = code_.traits;
    ir::for_each_box(call_.range, share.first, share.last, [&](const ir::box& items) {
      launch part{{call_.source, &settings, call_.wanted, call_.rank, items, call_.bound}};
      runtime::dispatch(code_, part);
      double longest = 0;
      for (yoke::share& each : part.outcome.shares) {
        longest = std::max(longest, each.seconds);
        each.first += position;
        add_share(whole, each);
      }
      for (const omission& each : part.outcome.left_out) leave_out(whole, each.device, each.reason);
      whole.notes = std::move(part.outcome.notes);
      whole.failures.insert(whole.failures.end(), part.outcome.failures.begin(), part.outcome.failures.end());
      whole.compilations += part.outcome.compilations;
      whole.cache_hits += part.outcome.cache_hits;
      whole.bytes_from_others += part.outcome.bytes_from_others;
      seconds += longest;
      position += items.items();
    });
    call_.report_progress(call_.range.items());
    return seconds;
  }

  void share_results(const division& parts, std::span<const std::string> before) {
    shipment cargo;
    for (std::size_t alias = 0; alias < parts.aliases.size(); ++alias) {
      const alias_division& part = parts.aliases[alias];
      if (part.come == results::mingled) {
        on_host(alias, part, [&] {
          const std::vector<std::string> changes =
              all_.gather_texts(changes_in(part.written[rank_], before[alias], part.own_overwritten));
          for (std::size_t rank = 0; rank < changes.size(); ++rank) apply_changes(part.written[rank], changes[rank]);
        });
      } else if (part.come == results::accumulated) {
        on_host(alias, part, [&] {
          std::vector<std::string> copies = all_.gather_texts(copy_of(part.written_by_any));
          merge_copies(call_.bound.arrays[alias], code_.kernel.arrays[alias].accumulates, copies);
        });
      }
      for (std::size_t rank = 0;
           rank < part.written.size() && part.come == results::apart && buffers_.of(alias) == nullptr; ++rank) {
        if (rank == rank_) continue;
        cargo.send(static_cast<int>(rank), nullptr, part.written[rank_]);
        cargo.receive(static_cast<int>(rank), nullptr, part.written[rank]);
      }
    }
    std::ignore = cargo.deliver(all_.link);
  }

  communicator& all_;
  kernel_state& code_;
  launch& call_;
  std::size_t rank_;
  launch_buffers buffers_;
};

}  // namespace

void begin_sharing(const communicator& all) {
  known() = {all.gather(static_cast<double>(devices::host_thread_count()))};
}

void run_shared(communicator& all, kernel_state& code, launch& call) { shared_launch(all, code, call).run(); }

void run_on_each(launch& call, const std::function<void()>& run) {
  if (thread_role() != role::shared) return run();
  const std::shared_ptr<communicator> all = current_communicator();
  const auto doing = [&] { return describe(call); };
  agree_on_launch(*all,
                  {ballot::kind::launch, {hash_of_range(call), static_cast<std::uint64_t>(call.source.where.line)}},
                  call.wanted.accelerators, doing);
  {
    const scoped_role inside(role::alone);
    run();
  }
  all->agree({ballot::kind::outcome}, doing);
}

}  // namespace yoke::runtime::ranks
