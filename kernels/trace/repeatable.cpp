#include "trace/repeatable.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <map>
#include <utility>
#include <yoke/error.hpp>

#include "trace/plain_watch.hpp"
#include "trace/safe_reads.hpp"

namespace yoke::ir {
namespace {

using memory_words = std::vector<std::int64_t>;

memory_words read_words(std::int64_t first, std::size_t count) {
  memory_words words(count);
  words.resize(read_into(words, first));
  return words;
}

/// The memory that a lambda's captured variables are likely to be in.
class captured_memory {
 public:
  /// The stack below `frame` is the tracer's own.
  captured_memory(detail::closure captures, const void* frame) : floor_(address_of(frame)) {
    if (captures.empty()) return;
    const std::size_t count = std::min((captures.size() + 7) / 8, most_places);
    places_[address_of(captures.data()) / 8 * 8] = count;
    for (const std::int64_t word : read_words(address_of(captures.data()), count)) add(word, 2);
    std::size_t words = 0;
    for (const auto& place : places_) words += place.second;
    snapshots_.resize(3 * words);
  }

  /// Takes one of the three snapshots, which is valid until that is taken again.
  std::span<const std::int64_t> read(std::size_t which) {
    const std::size_t size = snapshots_.size() / 3;
    const std::span all = std::span(snapshots_).subspan(which * size, size);
    const std::int64_t own = address_of(snapshots_.data());
    for (std::size_t done = 0; const auto& [first, count] : places_) {
      // A stale pointer may lead to the snapshots themselves, whose words would then seem to move.
      if (first + 8 * static_cast<std::int64_t>(count) <= own || first >= own + 8 * std::ssize(snapshots_))
        read_into(all.subspan(done, count), first);
      done += count;
    }
    return all;
  }

 private:
  static constexpr std::size_t most_places = 128;

  [[nodiscard]] bool is_on_stack(std::int64_t address) const {
    return address >= stack_.first && address < stack_.last;
  }

  /// If the word before looks like the size that glibc keeps there, no more than that block's words.
  static std::size_t words_in_block(std::int64_t first, std::size_t most) {
    const memory_words header = read_words(first - 8, 1);
    const std::int64_t size = header.empty() ? 0 : header[0] & ~std::int64_t{7};
    return first % 16 == 0 && size >= 32 && size % 16 == 0 ? std::min(static_cast<std::size_t>(size / 8 - 1), most)
                                                           : most;
  }

  // An object's first word may lead to what it owns, as a vector's does, and its next few to more of the stack, as a
  // helper lambda's do. A global's neighbours are left out, since a build for profiling keeps its counters there.
  void add(std::int64_t address, int further) {
    constexpr std::size_t usual_words = 32;
    constexpr std::size_t leading_words = 8;
    const std::int64_t first = address / 8 * 8;
    if (places_.size() == most_places || places_.contains(first) || (is_on_stack(first) && first < floor_)) return;
    const memory_words words = read_words(first, leading_words);
    if (words.empty()) return;
    Dl_info module;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const bool is_global = !is_on_stack(first) && dladdr(reinterpret_cast<void*>(first), &module) != 0;
    places_[first] = is_global ? 1 : is_on_stack(first) ? usual_words : words_in_block(first, usual_words);
    for (std::size_t k = 0; k < words.size() && further > 0 && !is_global; ++k) {
      if (is_on_stack(words[k])) add(words[k], further - 1);
    }
    if (further == 2 && !is_global) add(words[0], 0);
  }

  const support::interval stack_ = own_stack();
  const std::int64_t floor_;
  std::map<std::int64_t, std::size_t> places_;  ///< Each first word's address, and the number of words.
  memory_words snapshots_;
};

/// Tables that the kernel makes are new each time, at new addresses.
bool are_equal_tables(const trace& first, const detail::memory& a, const detail::memory& b) {
  return !first.owners.empty() && a.count == b.count && a.type == b.type && a.stride == size_of(a.type) &&
         b.stride == a.stride && !read_words(address_of(a), 1).empty() && !read_words(address_of(b), 1).empty() &&
         std::memcmp(a.data, b.data, static_cast<std::size_t>(a.count) * a.stride) == 0;
}

/// Whether a word's values are those of a counter, a total or a growing vector's end: its steps are all one way, or
/// mostly equal. A word that goes round and round among blocks is an allocator's link, however equal its steps.
bool is_steady(memory_words values) {
  constexpr std::int64_t block_alignment = 16;
  memory_words steps;
  for (std::size_t k = 1; k < values.size(); ++k)
    steps.push_back(
        static_cast<std::int64_t>(static_cast<std::uint64_t>(values[k]) - static_cast<std::uint64_t>(values[k - 1])));
  const bool moves_by_blocks = std::ranges::all_of(
      steps, [](std::int64_t step) { return step % block_alignment == 0 && static_cast<std::int32_t>(step) != 0; });
  std::ranges::sort(values);
  if (moves_by_blocks && std::ranges::adjacent_find(values) != values.end()) return false;
  const auto rising = std::ranges::count_if(steps, [](std::int64_t step) { return step > 0; });
  return rising == 0 || rising == std::ssize(steps) || std::ranges::any_of(steps, [&](std::int64_t step) {
           return 2 * std::ranges::count(steps, step) > std::ssize(steps);
         });
}

// The watched words include the variables' neighbours and freed blocks, which an allocator or another thread may
// change. But an allocator's words jump about, and both go on while nothing is traced. So a word is the kernel's doing
// only if it moves steadily in each of many rounds, and each round finds it as the last one left it.
class retracing {
 public:
  retracing(const trace& first, const detail::traced_body& body, const origin& source, const void* frame)
      : first_(first), body_(body), source_(source), watched_(body.captures, frame) {}

  void run() {
    for (int round = 0; round < rounds && (round == 0 || is_freeing_ || !moving_.empty()); ++round)
      run_round(round == 0);
    if (is_freeing_) refuse_own_memory();
    if (std::ranges::any_of(moving_, [](const auto& word) { return is_steady(word.second); }))
      refuse(" changes a plain C++ variable that it captures.");
  }

 private:
  static constexpr int rounds = 16;

  /// An allocator keeps its links in the first words of a block that is freed, or gives the block back to the system.
  using array_start = std::array<std::int64_t, 2>;
  static array_start start_of(const detail::memory& array) {
    array_start words{};
    read_into({words.data(), extent_of(array) == 0 ? 0U : extent_of(array) < 16 ? 1U : 2U}, address_of(array));
    return words;
  }

  void run_round(bool is_first) {
    std::vector<std::pair<detail::memory, array_start>> views;
    const std::function<void(const detail::memory&)> note = [&](const detail::memory& array) {
      views.emplace_back(array, start_of(array));
    };
    const auto has_changed = [&](auto& view) {
      return std::exchange(view.second, start_of(view.first)) != view.second;
    };
    const auto began = std::chrono::steady_clock::now();
    const std::span before = watched_.read(0);
    record_trace(again_, body_, source_, {.serial = serial_, .on_view = &note});
    const std::span after = watched_.read(1);
    std::erase_if(views, std::not_fn(has_changed));
    const auto ended = std::chrono::steady_clock::now();
    require_same_trace();

    const bool has_moved = !std::ranges::equal(before, after);
    while ((has_moved || !views.empty()) && std::chrono::steady_clock::now() < ended + (ended - began)) {
    }
    is_freeing_ = is_freeing_ && !views.empty() && std::ranges::none_of(views, has_changed);
    const std::span later = has_moved ? watched_.read(2) : after;
    for (std::size_t k = 0; k < after.size() && is_first && has_moved; ++k) {
      if (before[k] != after[k]) moving_[k] = {before[k]};
    }
    for (auto word = moving_.begin(); word != moving_.end();) {
      auto& [k, values] = *word;
      const bool goes_on = before[k] == values.back() && before[k] != after[k] && after[k] == later[k];
      values.push_back(after[k]);
      word = goes_on ? std::next(word) : moving_.erase(word);
    }
  }

  void require_same_trace() const {
    const auto same = [&](const detail::memory& a, const detail::memory& b) {
      return a == b || are_equal_tables(first_, a, b);
    };
    if (first_.nodes == again_.nodes && first_.values == again_.values) {
      if (std::ranges::equal(first_.arrays, again_.arrays, same)) return;
      if (first_.owners.empty()) refuse_own_memory();
    }
    refuse(
        " did something else when it was traced again: it changes a plain C++ variable, or calls a function such as "
        "rand().");
  }

  [[noreturn]] void refuse(const char* what) const {
    throw usage_error(source_.prefix() + what +
                      "\nPlain C++ acts once, while tracing, and not for each item. Use traced variables and "
                      "yoke::random_stream, and count or sum with yoke::parallel_reduce or yoke::atomic_add.");
  }

  [[noreturn]] void refuse_own_memory() const {
    throw usage_error(source_.prefix() +
                      " views memory that it allocates or frees itself, while it is traced.\nUse a yoke::table for "
                      "constants or a yoke::array for scratch data, or make the container before the launch.");
  }

  const trace& first_;
  const detail::traced_body& body_;
  const origin& source_;
  captured_memory watched_;
  /// A traced value holds its trace's number, so with a new one each time it would look like a counter.
  const std::uint32_t serial_ = new_trace_serial();
  trace again_;
  /// The words that each round has changed, and the values that they have had.
  std::map<std::size_t, memory_words> moving_;
  bool is_freeing_ = true;  ///< In each round, a view has changed after its first use.
};

}  // namespace

[[gnu::noinline]] void require_repeatable(const trace& first, const detail::traced_body& body, const origin& source) {
  if (!first.has_plain_code) retracing(first, body, source, __builtin_frame_address(0)).run();
}

}  // namespace yoke::ir
