// Over opaque pixels, Σ (f - t)² = Σ f² - 2 Σ f·t + Σ t². The first term comes from running sums along the rows. The
// second is summed in floats, a part at a time: up to 1,024 products of numbers from -128 to 127 have an exact sum.
// Partly clear pixels are scored one by one, and up to 256 of their squares have an exact sum.

#include "find/best_finder.hpp"

#include <fmt/format.h>

namespace find {

YOKE_STRUCT(opaque_run, y, left, right);
YOKE_STRUCT(blended_level, x, row, lowest, highest);

namespace {

using yoke::cast;
using yoke::f32;
using yoke::for_;
using yoke::i64;

constexpr std::int64_t exact_products = 1024;
constexpr std::int64_t exact_squares = 256;
/// An area that is this near to matching could score less than the fragment does where it is, in a lossy frame.
constexpr int silhouette_tolerance = 16;
constexpr int longest_run = 65'536;
constexpr int mid_level = 128;
constexpr int position_bits = 26;
static_assert(most_pixels <= std::int64_t{1} << position_bits);

std::int64_t padded(std::int64_t height) { return height + 2 * (stacked - 1); }

std::int64_t most_score_for(const fragment& wanted, const threshold& limit) {
  std::int64_t opacity = 0;
  for (std::size_t alpha = 3; alpha < wanted.picture.bytes.size(); alpha += 4) opacity += wanted.picture.bytes[alpha];
  return std::min(limit.score, 3 * opacity * limit.difference * limit.difference / 255);
}

std::vector<blended_level> blended_levels_of(const fragment& wanted) {
  std::vector<blended_level> levels;
  for (int y = 0; y < wanted.picture.height; ++y) {
    for (int x = 0; x < wanted.picture.width; ++x) {
      if (wanted.is_opaque(x, y)) continue;
      for (int channel = 0; channel < 3; ++channel) {
        const auto [lowest, highest] = wanted.levels_at(x, y, channel);
        if (highest - lowest == 255) continue;
        levels.push_back(
            {x, 3 * y + channel, static_cast<float>(lowest - mid_level), static_cast<float>(highest - mid_level)});
      }
    }
  }
  return levels;
}

}  // namespace

best_finder::pattern::pattern(const fragment& wanted, const threshold& limit)
    : name(wanted.name),
      width(wanted.picture.width),
      height(wanted.picture.height),
      most_score(most_score_for(wanted, limit)) {
  if (width * height > most_pixels_for_best) return;
  std::vector<float> levels(static_cast<std::size_t>(3 * width * padded(height)));
  std::vector<opaque_run> runs;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (!wanted.is_opaque(x, y)) continue;
      if (x % longest_run == 0 || !wanted.is_opaque(x - 1, y)) runs.push_back({y, x, x});
      ++runs.back().right;
      for (int channel = 0; channel < 3; ++channel) {
        const std::int64_t level = wanted.at(x, y)[channel] - mid_level;
        levels[static_cast<std::size_t>((3 * x + channel) * padded(height) + stacked - 1 + y)] =
            static_cast<float>(level);
        energy += level * level;
      }
    }
  }
  columns = yoke::buffer<float>(levels);
  opaque_runs = yoke::buffer<opaque_run>(runs);
  blended = yoke::buffer<blended_level>(blended_levels_of(wanted));
}

best_finder::best_finder(std::span<const fragment> fragments, const threshold& limit)
    : exact_(fragments, 0), outlines_(fragments, silhouette_tolerance) {
  patterns_.reserve(fragments.size());
  for (const fragment& wanted : fragments) patterns_.emplace_back(wanted, limit);
}

void best_finder::prepare(const screen& frame) {
  // An odd number of cache lines, so that a column's do not crowd each other out.
  pitch_ = ((frame.width + 15) / 16 | 1) * 16;
  const std::int64_t rows = frame.height + stacked;
  if (std::ssize(planes_) != 3 * rows * pitch_ || std::ssize(energies_) != rows * frame.width) {
    planes_ = yoke::buffer<float>(3 * rows * pitch_);
    energies_ = yoke::buffer<std::uint32_t>(rows * frame.width);
    keys_ = yoke::buffer<std::uint64_t>(rows / stacked * frame.width);
  }
  const auto split = [&](auto y, auto x) {
    yoke::i32 energy;
    for (int channel = 0; channel < 3; ++channel) {
      const yoke::i32 level = screen::channel_of(frame.pixels[y * frame.width + x], channel) - mid_level;
      planes_[(3 * y + channel) * pitch_ + x] = level;
      energy += level * level;
    }
    energies_[y * frame.width + x] = energy;
  };
  yoke::parallel_for(yoke::range2{frame.height, frame.width}, split, {.name = "planes"});
  yoke::exclusive_scan(energies_, energies_, yoke::sum);
}

void best_finder::add_opaque(const screen& frame, const pattern& wanted, const i64& x, const i64& top,
                             stack_scores& scores) const {
  const std::int64_t reach = wanted.height + stacked - 1;
  const std::int64_t columns_at_once = std::max<std::int64_t>(exact_products / wanted.height / 3, 1);
  const std::int64_t rows_at_once = wanted.height * 3 <= exact_products ? reach : exact_products / 3;
  for_(0, wanted.width, columns_at_once, [&](auto left) {
    for_(0, reach, rows_at_once, [&](auto first_row) {
      std::array<f32, stacked> dots;
      for_(left, min(left + columns_at_once, wanted.width), [&](auto column) {
        for_(first_row, min(first_row + rows_at_once, reach), [&](auto row) {
          for (int channel = 0; channel < 3; ++channel) {
            const f32 level = planes_[(3 * (top + row) + channel) * pitch_ + x + column];
            const i64 own = (3 * column + channel) * padded(wanted.height) + row;
            for (std::int64_t k = stacked; f32 & dot : dots) dot = fma(level, wanted.columns[own + --k], dot);
          }
        });
      });
      for (std::size_t k = 0; k < stacked; ++k) scores[k] -= 2 * cast<int>(dots[k]);
    });
  });
  for_(0, std::ssize(wanted.opaque_runs), [&](auto r) {
    const auto& run = wanted.opaque_runs[r];
    for (std::int64_t k = 0; i64 & score : scores) {
      const i64 start = (top + k++ + run.y) * frame.width + x;
      score += energies_[start + run.right] - energies_[start + run.left];
    }
  });
  for (i64& score : scores) score += wanted.energy;
}

void best_finder::add_blended(const pattern& wanted, const i64& x, const i64& top, stack_scores& scores) const {
  for_(0, std::ssize(wanted.blended), exact_squares, [&](auto first) {
    std::array<f32, stacked> sums;
    for_(first, min(first + exact_squares, std::ssize(wanted.blended)), [&](auto b) {
      const auto& own = wanted.blended[b];
      for (std::int64_t k = 0; f32 & sum : sums) {
        const f32 level = planes_[(3 * (top + k++) + own.row) * pitch_ + x + own.x];
        const f32 excess = level - yoke::clamp(level, own.lowest, own.highest);
        sum = fma(excess, excess, sum);
      }
    });
    for (std::size_t k = 0; k < stacked; ++k) scores[k] += cast<int>(sums[k]);
  });
}

std::optional<match> best_finder::best_place(const screen& frame, std::size_t number) {
  const pattern& wanted = patterns_[number];
  if (wanted.columns.size() == 0)
    throw std::runtime_error(fmt::format("The fragment {:?} has over {} pixels, which is the limit for --best.",
                                         wanted.name, most_pixels_for_best));
  const std::int64_t across = frame.width - wanted.width + 1;
  const std::int64_t down = frame.height - wanted.height + 1;
  const std::int64_t stacks = (down + stacked - 1) / stacked;
  const auto measure = [&](auto stack, auto x) {
    const i64 top = stack * stacked;
    stack_scores scores;
    if (wanted.opaque_runs.size() > 0) add_opaque(frame, wanted, x, top, scores);
    if (wanted.blended.size() > 0) add_blended(wanted, x, top, scores);
    yoke::u64 least = UINT64_MAX;
    const auto key_of = [&](const i64& score, const i64& y) {
      return cast<std::uint64_t>(score) << position_bits | cast<std::uint64_t>(y * across + x);
    };
    if (outlines_.is_silhouette(number)) {
      // In an array, so that the test of the outline is compiled only once.
      yoke::array<std::int64_t, stacked> listed;
      for (std::int64_t k = 0; const i64& score : scores) listed[k++] = score;
      for_(0, min(down - top, stacked), [&](auto k) {
        const yoke::u64 key = key_of(listed[k], top + k);
        const auto shows = [&] { return outlines_.shows(frame, static_cast<std::int64_t>(number), x, top + k); };
        yoke::if_(key < least && listed[k] <= wanted.most_score && shows, [&] { least = key; });
      });
    } else {
      for (std::int64_t k = 0; const i64& score : scores) {
        const i64 y = top + k++;
        least = select(y < down, min(least, key_of(score, y)), least);
      }
    }
    keys_[stack * across + x] = least;
  };
  // No result is ever rounded, so an inexact device gets the same ones.
  yoke::parallel_for(yoke::range2{stacks, across}, measure, {.name = "squared differences", .allow_inexact = true});
  const std::uint64_t key =
      yoke::parallel_reduce(stacks * across, yoke::min, [&](auto k) { return keys_[k]; }, {.name = "least"});
  const auto position = static_cast<std::int64_t>(key % (1U << position_bits));
  const auto score = static_cast<std::int64_t>(key >> position_bits);
  if (key == UINT64_MAX || score > wanted.most_score) return std::nullopt;
  return match{number, position % across, position / across, score};
}

findings best_finder::search(const screen& frame) {
  // Nothing beats an exact match, and those are found far sooner.
  const auto [exact, repeated] = exact_.search(frame, 1);
  findings found;
  bool is_prepared = false;
  for (std::size_t number = 0, next_exact = 0; number < patterns_.size(); ++number) {
    const pattern& wanted = patterns_[number];
    if (next_exact < exact.size() && exact[next_exact].fragment == number) {
      found.matches.push_back(exact[next_exact++]);
      // A minus sign also fits within a plus sign.
      if (exact_.is_silhouette(number) && std::ranges::binary_search(repeated, number))
        found.matches.back() = exact_.cleanest(frame, number);
    } else if (wanted.most_score > 0 && wanted.width <= frame.width && wanted.height <= frame.height) {
      if (!std::exchange(is_prepared, true)) prepare(frame);
      if (const std::optional<match> best = best_place(frame, number)) found.matches.push_back(*best);
    }
  }
  return found;
}

}  // namespace find
