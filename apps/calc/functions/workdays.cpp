// Working days: those that are neither in the weekend nor among the holidays.

#include "calc/functions/calendar.hpp"

namespace calc {
namespace {

/// Sets of weekdays have Monday as their lowest bit.
constexpr int whole_week = 0b111'1111;
constexpr int saturday_and_sunday = 0b110'0000;

/// Such as "0000011", from Monday.
std::optional<double> spelled_weekend(std::string_view text, const book& /*within*/) {
  if (text.size() != 7 || text.find_first_not_of("01") != std::string_view::npos) return std::nullopt;
  int days = 0;
  for (std::size_t k = 0; k < text.size(); ++k) days |= (text[k] - '0') << k;
  return days;
}

/// The codes 1 to 7 are for two days, from Saturday and Sunday on, and 11 to 17 for one, from Sunday on.
i32 weekend_in(call& c, std::size_t k) {
  if (!c.is_given(k)) return saturday_and_sunday;
  const value given = c.checked(k);
  const value spelled = read_text(c, k, spelled_weekend);
  const i32 code = select(given.is_empty(), 1, yoke::cast<int>(given.number));
  c.fail_if(given.is_text() && !spelled.is_number(), error::wrong_type);
  const boolean is_code = (code >= 1 && code <= 7) || (code >= 11 && code <= 17);
  c.fail_if(!given.is_text() && !is_code, c.follows_excel() ? error::number : error::wrong_type);
  const i32 shifted = select(code < 11, 0b11 << (code + 4), 1 << (code - 5));
  return select(given.is_text(), yoke::cast<int>(spelled.number), (shifted | shifted >> 7) & whole_week);
}

class working_days {
 public:
  /// The call's list, if it has one, is the holidays.
  working_days(call& c, const i32& weekend) : call_(c), dates_(c), week_(~weekend & whole_week) {
    c.check_lists(true);
    // One holiday that is written out must be a date.
    if (!c.operands().empty() && is_text(c.argument(c.count() - 1).constant)) c.number(c.count() - 1);
  }

  [[nodiscard]] i32 in_week() const { return yoke::cast<int>(popcount(week_)); }

  /// Leaving holidays aside: how many there are before that day, since some Monday.
  [[nodiscard]] i32 before(const i32& serial) const {
    const i32 weekday = dates_.weekday(serial);
    return (serial - weekday - monday()) / 7 * in_week() + yoke::cast<int>(popcount(week_ & ((1 << weekday) - 1)));
  }

  /// The one for which `before` gives that count.
  [[nodiscard]] i32 numbered(const i32& count) const {
    const i32 weeks = yoke::cast<int>(floor(yoke::cast<double>(count) / max(in_week(), 1)));
    i32 later = week_;
    yoke::for_(0, min(count - weeks * in_week(), 7), [&](const i32& /*passed*/) { later &= later - 1; });
    return monday() + 7 * weeks + yoke::cast<int>(countr_zero(later));
  }

  /// Calls `skip` once for each holiday on a working day past `start`, in steps of 1 or -1, while it is not past `end`.
  /// `skip` may move that.
  void for_each_holiday(const i32& start, const i32& step, const i32& end, const std::function<void()>& skip) const {
    if (call_.operands().empty()) return;
    i32 reached = start * step;
    yoke::while_(
        [&] { return reached < end * step; },
        [&] {
          i32 next = INT32_MAX;
          for_each_listed([&](const i32& day) { next = select(day * step > reached, min(next, day * step), next); });
          yoke::if_(next <= end * step && (week_ >> dates_.weekday(next * step) & 1) != 0, skip);
          reached = next;
        });
  }

 private:
  [[nodiscard]] i32 monday() const { return -dates_.weekday(0); }

  /// A text is the date that it spells, but Calc skips those in cells.
  void for_each_listed(const std::function<void(const i32&)>& visit) const {
    const operand_set list = call_.operands()[0];
    const bool reads_texts =
        call_.follows_excel() || !list.members[0]->is_reference() || list.members[0]->target.written != nullptr;
    call_.within().for_each_cell(list, [&](const value& content) {
      const value day = reads_texts ? call_.within().texts().as_number(content) : content;
      visit(yoke::cast<int>(select(day.is_number() && dates_.has(day.number), floor(day.number), 1e9)));
    });
  }

  call& call_;
  calendar dates_;
  i32 week_;
};

value count_working_days(call& c, const i32& weekend) {
  const calendar dates(c);
  const i32 from = dates.argument(c, 0).serial;
  const i32 to = dates.argument(c, 1).serial;
  const working_days days(c, weekend);
  i32 count = days.before(max(from, to) + 1) - days.before(min(from, to));
  days.for_each_holiday(min(from, to) - 1, 1, max(from, to), [&] { count -= 1; });
  return value::finite(yoke::cast<double>(select(from > to, -count, count)));
}

value add_working_days(call& c, const i32& weekend) {
  const calendar dates(c);
  const i32 start = dates.argument(c, 0).serial;
  const i32 count = yoke::cast<int>(clamp(c.follows_excel() ? rounded_down(c.number(1)) : whole(c, 1), -2e7, 2e7));
  const working_days days(c, weekend);
  c.fail_if(days.in_week() == 0, error::wrong_type);
  const i32 step = select(count < 0, -1, 1);
  i32 number = select(count < 0, days.before(start), days.before(start + 1) - 1) + count;
  i32 end = select(count == 0, start, days.numbered(number));
  days.for_each_holiday(start, step, end, [&] {
    number += step;
    end = days.numbered(number);
  });
  return dates.result(c, end);
}

}  // namespace

std::span<const function> workday_functions() {
  using enum reads;
  static const std::vector<function> all{
      {"NETWORKDAYS", 2, 3, [](call& c) { return count_working_days(c, saturday_and_sunday); }, lists, nullptr, 2},
      {"NETWORKDAYS.INTL", 2, 4, [](call& c) { return count_working_days(c, weekend_in(c, 2)); }, lists, nullptr, 3},
      {"WORKDAY", 2, 3, [](call& c) { return add_working_days(c, saturday_and_sunday); }, lists, nullptr, 2},
      {"WORKDAY.INTL", 2, 4, [](call& c) { return add_working_days(c, weekend_in(c, 2)); }, lists, nullptr, 3},
  };
  return all;
}

}  // namespace calc
