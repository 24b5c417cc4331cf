#include "calc/text_classes.hpp"

#include <algorithm>

#include "tabular/numbers.hpp"
#include "tabular/words.hpp"

namespace calc {
namespace {

using tabular::case_folded;

std::uint32_t folded_hash(std::string_view text) {
  return static_cast<std::uint32_t>(std::hash<std::string>()(case_folded(text)));
}

}  // namespace

text_classes::text_classes(const text_pool& pool, std::span<const cell> texts)
    : pool_(&pool), slots_(std::bit_ceil(texts.size() + texts.size() / 4 + 1)), ranks_(pool.size()) {
  // With the hashes known beforehand, the slots of later texts are fetched meanwhile, and then the texts in them.
  constexpr std::size_t ahead = 16;
  std::vector<std::uint32_t> hashes(texts.size() + ahead);
  std::ranges::transform(texts, hashes.begin(), [&](cell text) { return folded_hash(pool[text]); });
  for (std::size_t k = 0; k < texts.size(); ++k) {
    __builtin_prefetch(&slots_[hashes[k + ahead] & (slots_.size() - 1)]);
    const slot& soon = slots_[hashes[k + ahead / 2] & (slots_.size() - 1)];
    if (soon.text >= 0 && soon.hash == hashes[k + ahead / 2]) __builtin_prefetch(pool[first_text + soon.text].data());
    if (pool[texts[k]].empty()) continue;
    const auto number = static_cast<std::int32_t>(texts[k] - first_text);
    slot& its = slots_[slot_of(pool[texts[k]], hashes[k])];
    if (its.text < 0) its = {hashes[k], number};
    ranks_[static_cast<std::size_t>(number)] = 2 * its.text + 2;
  }
}

std::size_t text_classes::slot_of(std::string_view text, std::uint32_t hash) const {
  const auto is_other = [&](const slot& each) {
    if (each.hash != hash) return true;
    const std::string_view known = (*pool_)[first_text + each.text];
    return !tabular::equal_but_for_case(known, text) && case_folded(known) != case_folded(text);
  };
  std::size_t at = hash & (slots_.size() - 1);
  while (slots_[at].text >= 0 && is_other(slots_[at])) at = (at + 1) & (slots_.size() - 1);
  return at;
}

std::int64_t text_classes::rank_of(std::string_view text) const {
  if (text.empty()) return 0;
  const slot& found = slots_[slot_of(text, folded_hash(text))];
  return found.text < 0 ? 1 : 2 * found.text + 2;
}

}  // namespace calc
