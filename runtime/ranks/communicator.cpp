#include "ranks/communicator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

namespace yoke::runtime::ranks {
namespace {

using kind = ballot::kind;

bool concur(const ballot& a, const ballot& b) {
  return a.about == b.about && (a.about == kind::outcome || a.terms == b.terms);
}

std::string_view what_differs(const ballot& a, const ballot& b) {
  if (a.about != kind::launch || b.about != kind::launch) return "what comes next";
  constexpr std::array names{"a launch's range", "a launch's kernel", "the sizes or the places of a launch's arrays",
                             "a value that a kernel captures or is given", "the data that a kernel reads"};
  return names[static_cast<std::size_t>(std::ranges::mismatch(a.terms, b.terms).in1 - a.terms.begin())];
}

}  // namespace

std::vector<std::string> communicator::gather_texts(std::string own) const {
  std::vector<std::string> all;
  all.reserve(static_cast<std::size_t>(link.ranks));
  std::vector<detail::transfer> sends;
  std::vector<detail::transfer> receives;
  for (const std::size_t size : gather(own.size())) {
    const auto rank = static_cast<int>(all.size());
    all.emplace_back(rank == link.rank ? 0 : size, '\0');
    if (rank == link.rank) continue;
    sends.push_back({rank, std::as_writable_bytes(std::span(own))});
    receives.push_back({rank, std::as_writable_bytes(std::span(all.back()))});
  }
  link.exchange(sends, receives);
  all[static_cast<std::size_t>(link.rank)] = std::move(own);
  return all;
}

spread_buffer* communicator::find(const buffer_state* buffer) {
  const auto number = numbers_.find(buffer);
  return number == numbers_.end() ? nullptr : &buffers_.at(number->second);
}

spread_buffer& communicator::spread(const std::shared_ptr<buffer_state>& buffer) {
  if (spread_buffer* known = find(buffer.get())) return *known;
  numbers_[buffer.get()] = ++last_number_;
  return buffers_.try_emplace(last_number_, buffer, last_number_, link.ranks).first->second;
}

void communicator::forget_unused() {
  for (const ballot& each : ballots_) {
    for (const std::uint64_t number : each.let_go) {
      if (number == 0 || ++buffers_.at(number).ranks_letting_go < link.ranks) continue;
      const std::lock_guard lock(mutex);
      numbers_.erase(buffers_.at(number).buffer.get());
      buffers_.erase(number);
    }
  }
}

void communicator::serve_fetches(bool is_asking) {
  std::map<std::uint64_t, by_rank> wanted;
  for (std::size_t rank = 0; rank < ballots_.size(); ++rank) {
    if (ballots_[rank].about != kind::fetch) continue;
    const auto [number, from, to, unused, unused_too] = ballots_[rank].terms;
    const std::int64_t start = buffers_.at(number).buffer->bytes.first;
    wanted.try_emplace(number, ballots_.size())
        .first->second[rank]
        .add({start + static_cast<std::int64_t>(from), start + static_cast<std::int64_t>(to)});
  }
  const std::lock_guard lock(mutex);
  shipment cargo;
  std::map<std::uint64_t, by_rank> before;
  for (const auto& [number, needed] : wanted) {
    before[number] = buffers_.at(number).held;
    buffers_.at(number).supply(needed, link.rank, cargo);
  }
  if (std::ranges::count(gather(cargo.deliver(link) ? 1 : 0), 1) == 0) return;
  for (auto& [number, held] : before) buffers_.at(number).held = std::move(held);
  if (is_asking)
    throw data_lost_error("needs elements that are lost with a device of another rank.\nWrite those elements anew.");
}

void communicator::throw_discord(const describer& describe) {
  const std::vector<std::string> doings = gather_texts(describe());
  const auto rank_of = [&](auto position) { return static_cast<std::size_t>(position - ballots_.begin()); };
  const auto failed = std::ranges::find(ballots_, kind::failure, &ballot::about);
  if (failed != ballots_.end()) {
    const bool has_run = std::ranges::count(ballots_, kind::outcome, &ballot::about) > 0;
    const std::string message =
        fmt::format("rank {} failed{}: {}", rank_of(failed),
                    has_run ? ", so all that the launch writes is in doubt" : "", doings[rank_of(failed)]);
    known_ = failed->terms[0] == 1 && !has_run ? std::make_exception_ptr(cancelled_error(message, {}))
                                               : std::make_exception_ptr(rank_error(message));
  } else {
    const auto other =
        std::ranges::find_if_not(ballots_, [&](const ballot& each) { return concur(each, ballots_[0]); });
    known_ = std::make_exception_ptr(
        rank_error(fmt::format("the ranks disagree about {}: rank 0 {}, and rank {} {}.\nEvery rank must make the same "
                               "launches on the same data, and the same writes to buffers, in the same order.",
                               what_differs(ballots_[0], *other), doings[0], rank_of(other), doings[rank_of(other)])));
  }
  std::rethrow_exception(known_);
}

bool communicator::try_to_agree(ballot own, const describer& describe) {
  std::size_t named = 0;
  for (auto& [number, each] : buffers_) {
    if (named < own.let_go.size() && each.buffer.use_count() == 1 && !std::exchange(each.is_let_go_here, true))
      own.let_go[named++] = number;
  }
  ballots_ = gather(own);
  forget_unused();
  if (std::ranges::count(ballots_, kind::fetch, &ballot::about) > 0) {
    serve_fetches(own.about == kind::fetch);
    return false;
  }
  if (ballots_[0].about == kind::failure ||
      !std::ranges::all_of(ballots_, [&](const ballot& each) { return concur(each, ballots_[0]); }))
    throw_discord(describe);
  return true;
}

std::span<const ballot> communicator::agree(const ballot& own, const describer& describe) {
  while (!try_to_agree(own, describe)) {
  }
  return ballots_;
}

void communicator::announce(const std::exception_ptr& failure) {
  if (failure == known_) return;
  ballot own{kind::failure};
  std::string message = "it threw something that is no std::exception.";
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& cause) {
    message = cause.what();
    const auto* stop = dynamic_cast<const cancelled_error*>(&cause);
    own.terms[0] = stop != nullptr && stop->finished.empty() ? 1 : 0;
  } catch (...) {  // NOLINT(bugprone-empty-catch): the message is set.
  }
  try {
    agree(own, [&] { return message; });
  } catch (const error&) {
    known_ = failure;
  }
}

void communicator::leave() {
  const bool is_unwinding = std::uncaught_exceptions() > 0;
  for (bool have_all_left = false; !have_all_left;) {
    try {
      have_all_left = try_to_agree({kind::leave}, [&] {
        return is_unwinding ? "has left its session with an exception" : "has ended its session";
      });
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the others have it.
    }
  }
  const std::lock_guard lock(mutex);
  for (const auto& [number, each] : buffers_) {
    const ir::interval_set elsewhere =
        ir::interval_set(each.buffer->bytes) - each.held[static_cast<std::size_t>(link.rank)];
    if (!elsewhere.empty()) each.buffer->lose(elsewhere, "other ranks had them when the session ended");
  }
  buffers_.clear();
  numbers_.clear();
}

}  // namespace yoke::runtime::ranks
