#include "trace/plain_watch.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "trace/recorder.hpp"

namespace yoke::ir {
namespace {

// The stack has padding and a sanitizer's red zones, and its neighbours may belong to other threads. So it is read with
// no instrumentation, and through volatile, which no compiler turns into a call that a sanitizer intercepts.
template <class T>
__attribute__((no_sanitize("address", "thread"))) T peek(std::int64_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return *reinterpret_cast<const volatile T*>(address);
}

constexpr std::int64_t word_bytes = sizeof(std::uint64_t);

/// A sum with a term for each word. Each term is a bijection, so a change of one word always shows.
std::uint64_t hash_of_frames(support::interval frames) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  std::uint64_t hash = 0;
  std::uint64_t factor = odd;
  for (std::int64_t at = frames.first; at < frames.last; at += word_bytes, factor += 2 * odd) {
    const auto word = peek<std::uint64_t>(at);
    hash += (word ^ word >> 32) * factor;
  }
  return hash;
}

[[noreturn]] void refuse_change(const recorder& of, const char* construct, detail::site where) {
  of.fail(
      fmt::format("changes a plain C++ variable under {}. That would happen once, while tracing, whatever the items "
                  "do.\nMake it a traced variable, such as yoke::f32 or yoke::i32, or declare it inside the body. "
                  "Give a result to the program in a view, or with yoke::parallel_reduce.",
                  construct),
      where);
}

constexpr std::int64_t vector_bytes = 3 * word_bytes;

/// Whether a std::vector that had no memory has some now, as when a table is filled at its first use. If it went on
/// growing, tracing again would show that.
bool is_newly_filled(std::int64_t address, std::span<const std::byte> before) {
  if (address % word_bytes != 0 || std::ssize(before) < vector_bytes) return false;
  const auto begin = peek<std::int64_t>(address);
  const auto end = peek<std::int64_t>(address + word_bytes);
  constexpr std::int64_t lowest_block = 1 << 16;
  return begin >= lowest_block && begin % word_bytes == 0 && begin < end &&
         end <= peek<std::int64_t>(address + 2 * word_bytes) &&
         std::ranges::count(before.first(vector_bytes), std::byte{}) == vector_bytes;
}

/// Whether another thread keeps writing to the byte's word. Only a launch that is about to be refused waits for this.
bool changes_by_itself(std::int64_t address) {
  constexpr int looks = 200;
  const std::int64_t word = address / word_bytes * word_bytes;
  const auto before = peek<std::uint64_t>(word);
  for (int look = 0; look < looks && peek<std::uint64_t>(word) == before; ++look)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  return peek<std::uint64_t>(word) != before;
}

}  // namespace

support::interval own_stack() {
  thread_local const support::interval stack = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &lowest, &size);
      pthread_attr_destroy(&attributes);
    }
    return support::interval{address_of(lowest), address_of(lowest) + static_cast<std::int64_t>(size)};
  }();
  const std::int64_t here = address_of(__builtin_frame_address(0));
  return here >= stack.first && here < stack.last ? stack : support::interval{};
}

plain_watch::plain_watch(recorder& of, const void* frame, detail::closure captures, const char* construct,
                         detail::site where)
    : recorder_(of),
      construct_(construct),
      where_(where),
      frames_{frame == nullptr ? of.stack_top : address_of(frame), of.stack_top} {
  if (of.reach > 0) find_captured(captures);
  expected_ = now();
}

// A closure's words that point into the stack are its references. The size of what they refer to is not known, so a
// fixed number of bytes is watched from each. Those may hold a helper's closure, whose references count too.
void plain_watch::find_captured(detail::closure captures) {
  constexpr std::size_t most_places = 64;
  const support::interval stack = own_stack();
  const auto add = [&](std::int64_t first, std::int64_t bytes) {
    if (first < recorder_.launch_frame || first < stack.first || first >= stack.last ||
        captured_.size() == most_places || std::ranges::count(captured_, first, &support::interval::first) > 0)
      return;
    captured_.push_back({first, std::min(first + bytes, stack.last)});
  };
  const auto follow = [&](support::interval words) {
    for (std::int64_t at = words.first; at % word_bytes == 0 && at + word_bytes <= words.last; at += word_bytes)
      add(peek<std::int64_t>(at), recorder_.reach);
  };
  for (const detail::closure bytes : {captures, recorder_.captures}) {
    const std::int64_t size = std::min<std::int64_t>(std::ssize(bytes), most_places * word_bytes);
    add(address_of(bytes.data()), size);
    follow({address_of(bytes.data()), address_of(bytes.data()) + size});
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (std::size_t k = 0; k < captured_.size(); ++k) follow(captured_[k]);
}

plain_watch::state plain_watch::now() const {
  state found{hash_of_frames(frames_), {}};
  for (const support::interval& place : captured_) {
    for (std::int64_t at = place.first; at < place.last; ++at) found.captured.push_back(peek<std::byte>(at));
  }
  return found;
}

void plain_watch::accept_changes_since(const state& then) {
  const state present = now();
  expected_.frames += present.frames - then.frames;
  for (std::size_t k = 0; k < present.captured.size(); ++k) {
    if (present.captured[k] != then.captured[k]) expected_.captured[k] = present.captured[k];
  }
}

void plain_watch::compare() const {
  if (hash_of_frames(frames_) != expected_.frames) refuse_change(recorder_, construct_, where_);
  auto before = expected_.captured.begin();
  const std::int64_t own = address_of(&recorder_.out);
  for (const support::interval& place : captured_) {
    for (std::int64_t at = place.first; at < place.last; ++at) {
      if (const std::span rest(before, static_cast<std::size_t>(place.last - at)); is_newly_filled(at, rest)) {
        before += vector_bytes;
        at += vector_bytes - 1;
        continue;
      }
      const bool is_the_trace = at >= own && at < own + std::int64_t{sizeof(trace)};
      if (*before++ != peek<std::byte>(at) && !is_the_trace) recorder_.changes.push_back({at, construct_, where_});
    }
  }
}

void overlook(const std::function<void()>& change) {
  if (active_recorder() == nullptr) return change();
  recorder& r = current_recorder();
  const auto watch = [&](std::size_t k) -> plain_watch& {
    return k < r.watches.size() ? r.watches[k] : r.after_return.value();
  };
  std::vector<plain_watch::state> before(r.watches.size() + (r.after_return ? 1 : 0));
  for (std::size_t k = 0; k < before.size(); ++k) before[k] = watch(k).now();
  change();
  for (std::size_t k = 0; k < before.size(); ++k) watch(k).accept_changes_since(before[k]);
}

void refuse_plain_changes(const recorder& of) {
  for (const plain_change& change : of.changes) {
    // An asynchronous launch may be writing there.
    const bool is_element = std::ranges::any_of(of.out.arrays, [&](const detail::memory& array) {
      return change.address >= address_of(array) && change.address < address_of(array) + extent_of(array);
    });
    if (!is_element && !changes_by_itself(change.address)) refuse_change(of, change.construct, change.where);
  }
}

}  // namespace yoke::ir

namespace yoke::detail {

// The watches are kept off the stack, where one would see another change.
[[gnu::noinline]] void record_block(const traced_body& body, const char* construct, site where) {
  ir::recorder& r = ir::current_recorder(where);
  if (r.source.has_own_items) return body.call(body.context);  // The user's part of such a kernel was traced apart.
  constexpr std::size_t usual_depth = 4;
  r.watches.reserve(usual_depth);
  r.watches.emplace_back(r, __builtin_frame_address(0), body.captures, construct, where);
  struct closing {
    ir::recorder& of;
    ~closing() { of.watches.pop_back(); }
  } const scope{r};
  body.call(body.context);
  r.watches.back().compare();
}

void record_plain_code(const traced_body& body) {
  ir::overlook([&] { body.call(body.context); });
  if (ir::recorder* const r = ir::active_recorder()) r->out.has_plain_code = true;
}

}  // namespace yoke::detail
