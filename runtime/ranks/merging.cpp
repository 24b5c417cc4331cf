// Changes are a bit for each byte, and then the bytes whose bits are set.

#include "ranks/merging.hpp"

#include <cstring>

#include "ir/accumulate.hpp"

namespace yoke::runtime::ranks {
namespace {

/// Calls `visit(its position in the part, the byte)` for each.
template <class Visit>
void for_each_byte(const ir::interval_set& part, const Visit& visit) {
  std::size_t position = 0;
  for (const ir::interval& run : part) {
    for (char& byte : std::span(reinterpret_cast<char*>(ir::in_host(run.first)), static_cast<std::size_t>(run.size())))
      visit(position++, byte);
  }
}

std::size_t bit_bytes(const ir::interval_set& part) { return static_cast<std::size_t>(part.total() + 7) / 8; }
bool is_set(std::string_view bits, std::size_t position) { return (bits[position / 8] >> position % 8 & 1) != 0; }
void set_bit(std::string& bits, std::size_t position) {
  bits[position / 8] = static_cast<char>(bits[position / 8] | 1 << position % 8);
}

/// `start` is the position of the interval's first byte.
void set_bits(std::string& bits, const ir::strided_set& set, ir::interval within, std::int64_t start) {
  if (set.end() <= within.first || set.first >= within.last) return;
  if (set.axes.size() > 1) {
    for (ir::wide k = 0; k < set.axes.back().count; ++k) set_bits(bits, set.slice(k), within, start);
    return;
  }
  const ir::strided_set::axis along = set.axes.empty() ? ir::strided_set::axis{1, 1} : set.axes[0];
  for (ir::wide k = 0, first = set.first; k < along.count; ++k, first += along.stride) {
    for (ir::wide at = std::max<ir::wide>(first, within.first); at < std::min<ir::wide>(first + set.run, within.last);
         ++at)
      set_bit(bits, static_cast<std::size_t>(start + at - within.first));
  }
}

}  // namespace

std::string copy_of(const ir::interval_set& part) {
  std::string bytes;
  bytes.reserve(static_cast<std::size_t>(part.total()));
  for (const ir::interval& run : part)
    bytes.append(reinterpret_cast<const char*>(ir::in_host(run.first)), static_cast<std::size_t>(run.size()));
  return bytes;
}

std::string changes_in(const ir::interval_set& part, std::string_view before, const ir::region& overwritten) {
  std::string changes(bit_bytes(part), '\0');
  for (std::int64_t start = 0; const ir::interval& run : part) {
    for (const ir::strided_set& set : overwritten) set_bits(changes, set, run, start);
    start += run.size();
  }
  for_each_byte(part, [&](std::size_t position, char byte) {
    if (byte == before[position] && !is_set(changes, position)) return;
    set_bit(changes, position);
    changes += byte;
  });
  return changes;
}

void apply_changes(const ir::interval_set& part, std::string_view changes) {
  std::size_t next = bit_bytes(part);
  for_each_byte(part, [&](std::size_t position, char& byte) {
    if (is_set(changes, position)) byte = changes[next++];
  });
}

void merge_copies(const detail::memory& accumulator, ir::op effect, std::span<std::string> copies) {
  const auto size = static_cast<std::size_t>(ir::size_of(accumulator.type));
  for (std::size_t at = 0; at < copies[0].size(); at += accumulator.stride)
    std::memcpy(static_cast<char*>(accumulator.data) + at, &copies[0][at], size);
  for (std::string& copy : copies.subspan(1))
    ir::merge_accumulator({copy.data(), accumulator.count, accumulator.stride, accumulator.type}, effect,
                          accumulator.data);
}

}  // namespace yoke::runtime::ranks
