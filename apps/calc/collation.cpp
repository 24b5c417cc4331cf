// A collator compares slowly. So it turns each distinct text into a string of bytes once, and those are sorted.

#include "calc/collation.hpp"

#include <algorithm>
#include <bit>
#include <future>
#include <stdexcept>
#include <yoke/machine.hpp>

namespace calc {
namespace {

struct spelling {
  std::uint64_t head;        ///< Eight bytes of its sort key.
  const std::uint8_t* rest;  ///< Where those after them start. A sort key ends with its only 0.
  cell text;
};

/// Sets each text's entry of `originals` to the number of the first with its bytes, and returns those first ones.
std::vector<spelling> distinct_spellings(const text_pool& pool, std::span<const cell> texts,
                                         std::vector<std::int32_t>& originals) {
  std::vector<spelling> distinct;
  // A slot has a hash, and the number of a text.
  std::vector slots(std::bit_ceil(texts.size() + texts.size() / 4 + 1), std::pair(0U, -1));
  constexpr std::size_t ahead = 16;
  std::vector<unsigned> hashes(texts.size() + ahead);
  std::ranges::transform(texts, hashes.begin(),
                         [&](cell text) { return static_cast<unsigned>(std::hash<std::string_view>()(pool[text])); });
  for (std::size_t k = 0; const cell text : texts) {
    __builtin_prefetch(&slots[hashes[k + ahead] & (slots.size() - 1)]);
    const unsigned hash = hashes[k++];
    std::size_t at = hash & (slots.size() - 1);
    while (slots[at].second >= 0 && (slots[at].first != hash || pool[first_text + slots[at].second] != pool[text]))
      at = (at + 1) & (slots.size() - 1);
    if (slots[at].second < 0) {
      slots[at] = {hash, static_cast<std::int32_t>(text - first_text)};
      distinct.push_back({0, nullptr, text});
    }
    originals[static_cast<std::size_t>(text - first_text)] = slots[at].second;
  }
  return distinct;
}

/// Returns the keys to which the spellings then point.
std::vector<std::uint8_t> sort_keys(const icu::Collator& by, const text_pool& pool, std::span<spelling> spellings) {
  std::vector<std::uint8_t> bytes;
  std::vector<std::uint8_t> key;
  for (spelling& each : spellings) {
    const icu::UnicodeString text = icu::UnicodeString::fromUTF8(pool[each.text]);
    const auto write = [&] { return by.getSortKey(text, key.data(), static_cast<std::int32_t>(key.size())); };
    const std::int32_t length = write();
    if (length > std::ssize(key)) {
      key.resize(static_cast<std::size_t>(length));
      write();
    }
    each.head = bytes.size();
    bytes.insert(bytes.end(), key.begin(), key.begin() + length);
  }
  for (spelling& each : spellings) each.rest = &bytes[each.head];
  return bytes;
}

/// On plain threads, since a kernel may be being traced meanwhile.
std::vector<std::vector<std::uint8_t>> sort_keys_in_parts(const icu::Collator& by, const text_pool& pool,
                                                          std::span<spelling> spellings) {
  const std::size_t length = std::max<std::size_t>(spellings.size() / yoke::host_threads() + 1, 10'000);
  std::vector<std::future<std::vector<std::uint8_t>>> others;
  for (; spellings.size() > length; spellings = spellings.subspan(length))
    others.push_back(
        std::async(std::launch::async, sort_keys, std::cref(by), std::cref(pool), spellings.first(length)));
  std::vector<std::vector<std::uint8_t>> parts;
  parts.reserve(others.size() + 1);
  parts.push_back(sort_keys(by, pool, spellings));
  for (auto& other : others) parts.push_back(other.get());
  return parts;
}

/// Sorts by eight bytes at a time, and calls `visit` with each run of equal keys, in rising order.
template <class Visit>
void for_each_run(std::span<spelling> all, const Visit& visit) {
  const auto sort_further = [&](std::span<spelling> part) {
    for (std::size_t ahead = 8; spelling & each : part) {
      if (ahead < part.size()) __builtin_prefetch(part[ahead++].rest);
      for (int k = 0; k < 8; ++k) {
        each.head = each.head << 8 | *each.rest;
        if (*each.rest != 0) ++each.rest;
      }
    }
    if (!std::ranges::is_sorted(part, {}, &spelling::head)) std::ranges::sort(part, {}, &spelling::head);
    return part;
  };
  for (std::vector open{sort_further(all)}; !open.empty();) {
    std::span<spelling>& top = open.back();
    if (top.empty()) {
      open.pop_back();
      continue;
    }
    const auto differs = [&](const spelling& each) { return each.head != top[0].head; };
    const std::span run(top.begin(), std::ranges::find_if(top, differs));
    top = top.subspan(run.size());
    if (run.size() == 1 || (run[0].head & 0xff) == 0) {
      visit(run);
    } else {
      open.push_back(sort_further(run));
    }
  }
}

int collate(const icu::Collator& by, std::string_view a, std::string_view b) {
  UErrorCode status = U_ZERO_ERROR;
  return by.compareUTF8(a, b, status);
}

}  // namespace

collation::collation(const text_pool& pool, std::span<const cell> texts, bool minds_case)
    : pool_(&pool), ranks_(pool.size()) {
  UErrorCode status = U_ZERO_ERROR;
  collator_.reset(icu::Collator::createInstance(icu::Locale::getUS(), status));
  if (U_FAILURE(status) != 0) throw std::runtime_error(std::string("texts cannot be compared: ") + u_errorName(status));
  collator_->setStrength(minds_case ? icu::Collator::TERTIARY : icu::Collator::SECONDARY);
  const auto rank = [&](cell text) -> std::int32_t& { return ranks_[static_cast<std::size_t>(text - first_text)]; };
  std::vector<std::int32_t> originals(pool.size());
  std::vector<spelling> distinct = distinct_spellings(pool, texts, originals);
  const auto keys = sort_keys_in_parts(*collator_, pool, distinct);
  for_each_run(distinct, [&](std::span<const spelling> equals) {
    if (!sorted_.empty() || collate(*collator_, pool[equals[0].text], "") != 0) sorted_.push_back(equals[0].text);
    for (const spelling& each : equals) rank(each.text) = static_cast<std::int32_t>(2 * sorted_.size());
  });
  for (const cell text : texts) rank(text) = rank(first_text + originals[static_cast<std::size_t>(text - first_text)]);
}

std::int64_t collation::rank_of(std::string_view text) const {
  const auto against = [&](cell known) { return collate(*collator_, (*pool_)[known], text); };
  const std::int64_t rank = 2 * (std::ranges::upper_bound(sorted_, 0, {}, against) - sorted_.begin());
  return collate(*collator_, text_of(rank), text) == 0 ? rank : rank + 1;
}

std::string_view collation::text_of(std::int64_t rank) const {
  return rank == 0 ? "" : (*pool_)[sorted_[static_cast<std::size_t>(rank / 2 - 1)]];
}

}  // namespace calc
