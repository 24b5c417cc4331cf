// yoke::print and yoke::assert_, in terms of the rest of the language.

#include <yoke/atomics.hpp>
#include <yoke/control.hpp>
#include <yoke/debug.hpp>
#include <yoke/view.hpp>

#include "ir/print_log.hpp"
#include "trace/recorder.hpp"

namespace yoke::detail {
namespace {

using ir::print_log;

constexpr std::size_t most_printed_values = 64;

/// The log's accesses have no line, since they are not the user's.
u32& log_word(array_handle log, const i64& at) { return element<std::uint32_t>(log, {at, "", 0}); }

u64 coordinate(ir::id dimension) {
  return i64(ir::current_recorder().append({.code = op::coordinate, .type = scalar::i64, .a = dimension}));
}

u64 position_of_item(array_handle log) {
  const auto number = [&](int at) { return u64(log_word(log, at)) | u64(log_word(log, at + 1)) << 32; };
  u64 position = number(print_log::first_position) + coordinate(ir::column_dimension);
  position += coordinate(0) * number(print_log::plane_step);
  return position + coordinate(ir::row_dimension) * number(print_log::row_step);
}

void add_words(std::vector<operand>& words, operand value) {
  const scalar word = ir::size_of(value.type) == 8 ? scalar::u64 : scalar::u32;
  const operand bits = record(ir::is_float(value.type) ? op::bit_cast : op::cast, word, value);
  words.push_back(bits);
  if (word == scalar::u64) words.push_back((u64(bits) >> 32).handle());
}

void append_record(array_handle log, std::uint32_t format, std::span<const operand> values) {
  const u64 position = position_of_item(log);
  std::vector<operand> words{operand_of(format)};
  add_words(words, position.handle());
  add_words(words, coordinate(ir::dimensions).handle());
  for (const operand& value : values) add_words(words, value);

  i64 page = 0;
  for (std::int64_t k = 0; k + 1 < print_log::pages; ++k) page += i64(position) >= print_log::first_position_after(k);
  u32& used = log_word(log, page + int{print_log::used_words});
  const i64 start = atomic_add(used, words.size());
  if_(start + std::ssize(words) <= print_log::page_words, [&] {
    const i64 first = print_log::first_page + page * print_log::page_words + start;
    for (std::size_t k = 0; k < words.size(); ++k)
      log_word(log, first + k) = u32(record_variable(scalar::u32, words[k]));
  }).else_([&] { atomic_min(used, print_log::page_words + 1); });
}

}  // namespace

void record_print(const literal& format, std::span<const operand> values) {
  const ir::recorder& r = ir::current_recorder(format.where);
  if (values.size() > most_printed_values)
    r.fail(fmt::format("prints more than {} values at once.\nUse several calls.", most_printed_values), format.where);
  std::vector<scalar> types;
  std::vector<operand> copies;
  for (const operand& value : values) {
    types.push_back(value.type);
    copies.push_back(record_variable(value.type, value));
  }
  std::uint32_t number = 0;
  try {
    number = print_log::number_of_format(format.text, types);
  } catch (const fmt::format_error& fault) {
    r.fail(fmt::format("prints with a format that does not fit its values: {}.\nWrite {{}} for each value, as for "
                       "std::format, and {{{{ for a brace.",
                       fault.what()),
           format.where);
  }
  const array_handle log = record_array(print_log::placeholder());
  if_(i64(record_array_size(log)) > 0, [&] { append_record(log, number, copies); });
}

// An item that fails stores past the end of an array, and so ends and reports as one that is out of bounds does.
void record_assertion(operand condition, const literal& message) {
  ir::recorder& r = ir::current_recorder(message.where);
  record_condition(op::if_begin, record(op::logical_not, scalar::boolean, condition));
  const array_handle marker = r.append_array({.type = scalar::u8});
  r.append({.code = op::clear, .type = scalar::u8, .a = marker.slot, .b = 1});
  r.out.sites.push_back({message.text, 0});
  r.append({.code = op::assertion, .a = marker.slot, .b = static_cast<ir::id>(r.out.sites.size() - 1)});
  operand beyond = record_element(marker, operand_of(1), message.where);
  record_assignment(beyond, operand_of(0));
  branch_chain chain{.depth = 1};
  close_chain(chain);
}

}  // namespace yoke::detail
