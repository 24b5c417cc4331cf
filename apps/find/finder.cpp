#include "find/finder.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

namespace find {

YOKE_STRUCT(shape, width, height, first_probe, late_probe, last_probe);
YOKE_STRUCT(probe, x, y, darkest, lightest, from_below, from_above);

namespace {

using yoke::for_;
using yoke::i64;
using yoke::if_;
using yoke::u32;

constexpr std::int64_t strip_rows = 32;
/// On an area of its own colour a silhouette passes every probe, so its outline is tried after this many.
constexpr int early_probes = 16;
/// So many places of a silhouette are looked at beyond the limit, since some may be echoes.
constexpr std::size_t spare_places = 65'536;
/// The bit above each channel's eight.
constexpr std::uint32_t guards = 1U << 8 | 1U << 18 | 1U << 28;

std::int64_t strips_in(const screen& frame) { return (frame.height + strip_rows - 1) / strip_rows; }

/// The pixels that are not clear, as y · width + x, in an order that soon tells a place that does not match. The opaque
/// ones take turns among the fragment's kinds of colour, so a flat area fails at once, and jump about within each kind.
/// The others follow, with the clearest last.
std::vector<std::int64_t> telling_order(const fragment& wanted) {
  const std::int64_t width = wanted.picture.width;
  const std::int64_t count = width * wanted.picture.height;
  std::int64_t jump = count * 618 / 1000 + 1;
  while (std::gcd(jump, count) != 1) ++jump;
  std::map<int, std::vector<std::int64_t>> by_kind;
  std::map<int, std::vector<std::int64_t>, std::greater<>> by_alpha;
  for (std::int64_t k = 0, at = count / 2; k < count; ++k, at = (at + jump) % count) {
    const std::uint8_t* pixel = wanted.at(at % width, at / width);
    if (wanted.is_opaque(at % width, at / width))
      by_kind[pixel[0] / 32 + pixel[1] / 32 * 8 + pixel[2] / 32 * 64].push_back(at);
    else if (pixel[3] > 0)
      by_alpha[pixel[3]].push_back(at);
  }
  std::vector<std::span<const std::int64_t>> kinds;
  kinds.reserve(by_kind.size());
  for (const auto& entry : by_kind) kinds.emplace_back(entry.second);
  std::ranges::sort(kinds, {}, [](const auto& kind) { return std::pair(kind.size(), kind[0]); });
  std::vector<std::int64_t> order;
  for (std::size_t turn = 0; !kinds.empty();
       std::erase_if(kinds, [&](const auto& kind) { return kind.size() == turn; })) {
    for (const auto& kind : kinds) order.push_back(kind[turn]);
    ++turn;
  }
  for (const auto& [alpha, pixels] : by_alpha) order.insert(order.end(), pixels.begin(), pixels.end());
  return order;
}

}  // namespace

finder::finder(std::span<const fragment> fragments, int tolerance)
    : tolerance_(tolerance), outlines_(fragments, tolerance) {
  if (tolerance < 0 || tolerance > 255) throw std::invalid_argument("The tolerance must be from 0 to 255.");
  std::vector<shape> shapes;
  std::vector<probe> probes;
  for (const fragment& wanted : fragments) {
    const auto width = static_cast<int>(wanted.picture.width);
    const auto first = static_cast<int>(probes.size());
    are_all_opaque_ = are_all_opaque_ && wanted.least_alpha == 255;
    for (const std::int64_t at : telling_order(wanted)) {
      probe& next =
          probes.emplace_back(probe{static_cast<int>(at % width), static_cast<int>(at / width), 0, 0, guards, guards});
      for (int channel = 0; channel < 3; ++channel) {
        const auto [lowest, highest] = wanted.levels_at(next.x, next.y, channel);
        const auto placed = [&](int level) {
          return static_cast<std::uint32_t>(std::clamp(level, 0, 255)) << (10 * channel);
        };
        next.darkest += placed(lowest);
        next.lightest += placed(highest);
        next.from_below -= placed(lowest - tolerance);
        next.from_above += placed(highest + tolerance);
      }
    }
    const auto last = static_cast<int>(probes.size());
    const int late = is_silhouette(shapes.size()) ? std::min(first + early_probes, last) : last;
    shapes.push_back({width, static_cast<int>(wanted.picture.height), first, late, last});
  }
  shapes_ = yoke::buffer<shape>(shapes);
  probes_ = yoke::buffer<probe>(probes);
}

u32 finder::passes(const screen& frame, const yoke::i32& first, const yoke::i32& last, const i64& x,
                   const i64& y) const {
  u32 fits = 1U;
  for_(first, last, [&](auto p) {
    const auto& test = probes_[p];
    const u32 pixel = frame.pixels[(y + test.y) * frame.width + x + test.x];
    // A guard survives the first sum where its channel is high enough, and the second where it is low enough.
    if_(((pixel + test.from_below) & (test.from_above - pixel) & guards) != guards, [&] {
      fits = 0U;
      yoke::break_();
    });
  });
  return fits;
}

// A strip of the frame stays in the cache while all fragments are tried on it.
void finder::mark(const screen& frame, std::int64_t first, std::int64_t count) {
  const std::int64_t strips = strips_in(frame);
  const auto search = [&](auto strip, auto k, auto x) {
    const auto& wanted = shapes_[first + k];
    u32 rows;
    if_(x + wanted.width <= frame.width, [&] {
      const i64 top = strip * strip_rows;
      for_(0, min(frame.height - wanted.height + 1 - top, strip_rows),
           [&](auto row) { rows |= passes(frame, wanted.first_probe, wanted.late_probe, x, top + row) << row; });
    });
    marks_[(k * strips + strip) * frame.width + x] = rows;
  };
  yoke::parallel_for(yoke::range3{strips, count, frame.width}, search, {.name = "search"});
  if (!outlines_.is_empty()) sift_silhouettes(frame, first, count);
}

void finder::sift_silhouettes(const screen& frame, std::int64_t first, std::int64_t count) {
  const std::int64_t strips = strips_in(frame);
  const auto sift = [&](auto strip, auto k, auto x) {
    auto& rows = marks_[(k * strips + strip) * frame.width + x];
    if_(rows != 0U, [&] {
      for_(0, strip_rows, [&](auto row) {
        const u32 bit = u32(1U) << row;
        if_((rows & bit) != 0U, [&] {
          const auto& wanted = shapes_[first + k];
          const i64 y = strip * strip_rows + row;
          const auto passes_rest = [&] { return passes(frame, wanted.late_probe, wanted.last_probe, x, y) != 0U; };
          if_(!(outlines_.shows(frame, first + k, x, y) && passes_rest), [&] { rows ^= bit; });
        });
      });
    });
  };
  yoke::parallel_for(yoke::range3{strips, count, frame.width}, sift, {.name = "outlines"});
}

std::vector<match> finder::collect(const screen& frame, std::size_t number, std::span<const std::uint32_t> marks,
                                   std::size_t most) {
  std::vector<match> found;
  const auto width = static_cast<std::size_t>(frame.width);
  for (std::int64_t top = 0; top < frame.height; top += strip_rows, marks = marks.subspan(width)) {
    for (std::uint32_t rows = std::reduce(marks.data(), marks.data() + width, 0U, std::bit_or()); rows != 0;
         rows &= rows - 1) {
      const int row = std::countr_zero(rows);
      for (std::size_t x = 0; x < width; ++x) {
        if ((marks[x] >> row & 1) == 0) continue;
        found.push_back({number, static_cast<std::int64_t>(x), top + row, 0});
        if (found.size() > most) return found;
      }
    }
  }
  return found;
}

void finder::report(const screen& frame, std::size_t number, std::span<const std::uint32_t> marks, std::size_t limit,
                    findings& into) const {
  const std::size_t most = is_silhouette(number) ? std::max(limit, limit + spare_places) : limit;
  std::vector<match> own = collect(frame, number, marks, most);
  const bool has_more = own.size() > most;
  if (is_silhouette(number)) outlines_.drop_echoes(frame, own);
  if (has_more || own.size() > limit) into.cut_short.push_back(number);
  own.resize(std::min(own.size(), limit));
  into.matches.insert(into.matches.end(), own.begin(), own.end());
}

void finder::score(const screen& frame, std::vector<match>& matches) const {
  const auto measure = [&](auto k) {
    auto& found = yoke::view{matches}[k];
    const auto& wanted = shapes_[found.fragment];
    i64 total;
    for_(wanted.first_probe, wanted.last_probe, [&](auto p) {
      const auto& test = probes_[p];
      const u32 pixel = frame.pixels[(found.y + test.y) * frame.width + found.x + test.x];
      for (int channel = 0; channel < 3; ++channel) {
        const yoke::i32 level = screen::channel_of(pixel, channel);
        yoke::i32 nearest = screen::channel_of(test.darkest, channel);
        if (!are_all_opaque_) nearest = yoke::clamp(level, nearest, screen::channel_of(test.lightest, channel));
        const yoke::i32 difference = level - nearest;
        total += difference * difference;
      }
    });
    found.score = total;
  };
  yoke::parallel_for(matches.size(), measure, {.name = "score"});
}

findings finder::search(const screen& frame, std::size_t limit) {
  constexpr std::int64_t most_marks = 1 << 24;
  const std::int64_t words = strips_in(frame) * frame.width;
  const std::int64_t at_once = std::min(std::max<std::int64_t>(most_marks / words, 1), std::ssize(shapes_));
  if (std::ssize(marks_) < at_once * words) marks_ = yoke::buffer<std::uint32_t>(at_once * words);
  findings found;
  for (std::int64_t first = 0; first < std::ssize(shapes_); first += at_once) {
    const std::int64_t count = std::min(at_once, std::ssize(shapes_) - first);
    mark(frame, first, count);
    const auto marks = marks_.read_span(0, static_cast<std::size_t>(count * words));
    for (std::int64_t k = 0; k < count; ++k)
      report(frame, static_cast<std::size_t>(first + k), {marks.data() + k * words, static_cast<std::size_t>(words)},
             limit, found);
  }
  if (tolerance_ > 0) score(frame, found.matches);
  return found;
}

match finder::cleanest(const screen& frame, std::size_t number) {
  const std::int64_t words = strips_in(frame) * frame.width;
  if (std::ssize(marks_) < words) marks_ = yoke::buffer<std::uint32_t>(words);
  mark(frame, static_cast<std::int64_t>(number), 1);
  const auto marks = marks_.read_span(0, static_cast<std::size_t>(words));
  const std::vector<match> all = collect(frame, number, {marks.data(), marks.size()}, spare_places);
  const std::vector<int> flaws = outlines_.flaws(frame, all);
  std::vector found{all.at(static_cast<std::size_t>(std::ranges::min_element(flaws) - flaws.begin()))};
  if (tolerance_ > 0) score(frame, found);
  return found[0];
}

}  // namespace find
