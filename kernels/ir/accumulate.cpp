#include "ir/accumulate.hpp"

#include <atomic>
#include <cstring>

#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"

namespace yoke::ir {
namespace {

template <class Word>
std::uint64_t update_word(void* element, op effect, scalar type, std::uint64_t value) {
  const std::atomic_ref word(*static_cast<Word*>(element));
  Word before = word.load(std::memory_order_relaxed);
  while (!word.compare_exchange_weak(before, static_cast<Word>(evaluate(effect, type, type, wrap(type, before), value)),
                                     std::memory_order_relaxed)) {
  }
  return wrap(type, before);
}

template <class Word>
std::uint64_t exchange_word(void* element, std::uint64_t value, std::optional<std::uint64_t> expected) {
  const std::atomic_ref word(*static_cast<Word*>(element));
  if (!expected) return word.exchange(static_cast<Word>(value), std::memory_order_relaxed);
  auto before = static_cast<Word>(*expected);
  word.compare_exchange_strong(before, static_cast<Word>(value), std::memory_order_relaxed);
  return before;
}

}  // namespace

std::uint64_t exchange(void* element, scalar type, std::uint64_t value, std::optional<std::uint64_t> expected) {
  return wrap(type, (size_of(type) == 4 ? exchange_word<std::uint32_t> : exchange_word<std::uint64_t>)(element, value,
                                                                                                       expected));
}

std::uint64_t update(void* element, op effect, scalar type, std::uint64_t value) {
  return (size_of(type) == 4 ? update_word<std::uint32_t> : update_word<std::uint64_t>)(element, effect, type, value);
}

void clear_accumulator(const detail::memory& copy, op effect) {
  const std::uint64_t identity = identity_of(effect, copy.type);
  for (std::int64_t k = 0; k < copy.count; ++k) {
    std::byte* element = static_cast<std::byte*>(copy.data) + k * copy.stride;
    size_of(copy.type) == 4 ? std::memcpy(element, &identity, 4) : std::memcpy(element, &identity, 8);
  }
}

void merge_accumulator(const detail::memory& copy, op effect, void* original) {
  const standard_float_mode mode;
  const std::uint64_t identity = identity_of(effect, copy.type);
  for (std::int64_t k = 0; k < copy.count; ++k) {
    const std::byte* element = static_cast<const std::byte*>(copy.data) + k * copy.stride;
    std::uint64_t value = 0;
    size_of(copy.type) == 4 ? std::memcpy(&value, element, 4) : std::memcpy(&value, element, 8);
    value = wrap(copy.type, value);
    if (value != identity) update(static_cast<std::byte*>(original) + k * copy.stride, effect, copy.type, value);
  }
}

}  // namespace yoke::ir
