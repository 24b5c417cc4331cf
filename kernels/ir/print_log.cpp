#include "ir/print_log.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "fork_gate.hpp"
#include "hashing.hpp"

namespace yoke::ir {
namespace {

struct print_format {
  std::string text;
  std::vector<scalar> types;

  bool operator==(const print_format&) const = default;

  [[nodiscard]] std::size_t value_words() const {
    return types.size() + static_cast<std::size_t>(std::ranges::count(types, 8U, size_of));
  }

  [[nodiscard]] std::string applied_to(const std::uint32_t* words) const {
    constexpr std::size_t longest = 4096;
    fmt::dynamic_format_arg_store<fmt::format_context> values;
    for (const scalar type : types) {
      std::uint64_t bits = *words++;
      if (size_of(type) == 8) bits |= std::uint64_t{*words++} << 32;
      switch (type) {
        case scalar::boolean: values.push_back(bits != 0); break;
        case scalar::f32: values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits))); break;
        case scalar::f64: values.push_back(std::bit_cast<double>(bits)); break;
        case scalar::u64: values.push_back(bits); break;
        default: values.push_back(static_cast<std::int64_t>(wrap(type, bits)));
      }
    }
    std::string line;
    fmt::vformat_to_n(std::back_inserter(line), longest, text, values);
    return line;
  }
};

/// The formats are string literals, so there are few, and they are kept for ever.
struct known_formats {
  support::mutex mutex;
  std::map<std::uint32_t, print_format> by_number;

  static known_formats& all() {
    static auto* const formats = new known_formats;
    return *formats;
  }
};

struct print_record {
  /// It ends with the record's own number, since one item's are in the order in which it made them.
  std::array<std::uint64_t, 3> order;
  const print_format* format;
  const std::uint32_t* values;
};

void add_records(std::vector<print_record>& records, std::span<const std::uint32_t> page) {
  known_formats& formats = known_formats::all();
  const std::lock_guard lock(formats.mutex);
  const auto wide_at = [&](std::size_t k) { return page[k] | std::uint64_t{page[k + 1]} << 32; };
  while (!page.empty() && page[0] != 0) {
    const print_format& format = formats.by_number.at(page[0]);
    records.push_back(
        {{wide_at(1), wide_at(3), records.size()}, &format, page.data() + print_log::words_before_values});
    page = page.subspan(print_log::words_before_values + format.value_words());
  }
}

}  // namespace

// The number is a constant of the kernel, so it should be the same in each run of the program.
std::uint32_t print_log::number_of_format(std::string_view format, std::span<const scalar> types) {
  const print_format wanted{std::string(format), {types.begin(), types.end()}};
  known_formats& formats = known_formats::all();
  const std::lock_guard lock(formats.mutex);
  const std::uint64_t hash = support::hash_of(types, support::hash_of<char>(format, 0));
  for (auto number = static_cast<std::uint32_t>(hash) | 1;; number += 2) {
    const auto found = formats.by_number.find(number);
    if (found == formats.by_number.end()) {
      (void)wanted.applied_to(std::vector<std::uint32_t>(wanted.value_words()).data());
      formats.by_number.emplace(number, wanted);
    } else if (found->second != wanted) {
      continue;
    }
    return number;
  }
}

detail::memory print_log::open(const box& range, bool are_positions) {
  words_.assign(first_page + pages * page_words, 0);
  const auto set = [&](std::size_t at, std::uint64_t number) {
    words_[at] = static_cast<std::uint32_t>(number);
    words_[at + 1] = static_cast<std::uint32_t>(number >> 32);
  };
  const item_numbering numbering = numbering_of(range);
  set(row_step, numbering.row_step);
  set(plane_step, numbering.plane_step);
  if (!are_positions) set(first_position, numbering.first);
  return {words_.data(), std::ssize(words_), sizeof(std::uint32_t), scalar::u32};
}

print_log::output print_log::take_output() {
  const std::vector<std::uint32_t> words = std::exchange(words_, {});
  std::vector<print_record> records;
  output printed;
  for (std::size_t page = 0; page < pages && printed.is_whole; ++page) {
    add_records(records, std::span(words).subspan(first_page + page * page_words, page_words));
    printed.is_whole = words[used_words + page] <= page_words && records.size() <= most_shown;
  }
  std::ranges::sort(records, {}, &print_record::order);
  for (const print_record& record : std::span(records).first(std::min(records.size(), most_shown)))
    printed.text += record.format->applied_to(record.values);
  return printed;
}

}  // namespace yoke::ir
