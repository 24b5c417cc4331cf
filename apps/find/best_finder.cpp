// Σ (f - t)² = Σ f² - 2 Σ f·t + Σ t². The first term comes from running sums along the rows. The second is summed in
// floats, a part at a time: up to 1,024 products of numbers from -128 to 127 have an exact sum.

#include "find/best_finder.hpp"

#include <fmt/format.h>

namespace find {

YOKE_STRUCT(opaque_run, y, left, right);

namespace {

using yoke::cast;
using yoke::f32;
using yoke::for_;
using yoke::i64;

/// An item scores this many places, one below the other, so that each value of the frame serves them all.
constexpr std::int64_t stacked = 8;
constexpr std::int64_t exact_products = 1024;
constexpr int longest_run = 65'536;
constexpr int mid_level = 128;
constexpr int position_bits = 26;
static_assert(most_pixels <= std::int64_t{1} << position_bits);

std::int64_t padded(std::int64_t height) { return height + 2 * (stacked - 1); }

}  // namespace

best_finder::pattern::pattern(const fragment& wanted)
    : name(wanted.name), width(wanted.picture.width), height(wanted.picture.height) {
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
}

best_finder::best_finder(std::span<const fragment> fragments)
    : exact_(fragments, 0), patterns_(fragments.begin(), fragments.end()) {}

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

match best_finder::best_place(const screen& frame, std::size_t number) {
  const pattern& wanted = patterns_[number];
  if (wanted.columns.size() == 0)
    throw std::runtime_error(fmt::format("The fragment {:?} has over {} pixels, which is the limit for --best.",
                                         wanted.name, most_pixels_for_best));
  const std::int64_t across = frame.width - wanted.width + 1;
  const std::int64_t down = frame.height - wanted.height + 1;
  const std::int64_t stacks = (down + stacked - 1) / stacked;
  const std::int64_t reach = wanted.height + stacked - 1;
  const std::int64_t columns_at_once = std::max<std::int64_t>(exact_products / wanted.height / 3, 1);
  const std::int64_t rows_at_once = wanted.height * 3 <= exact_products ? reach : exact_products / 3;
  const auto measure = [&](auto stack, auto x) {
    const i64 top = stack * stacked;
    std::array<i64, stacked> scores;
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
    yoke::u64 least = UINT64_MAX;
    for (std::int64_t k = 0; const i64& score : scores) {
      const i64 y = top + k++;
      least = select(
          y < down,
          min(least, cast<std::uint64_t>(score + wanted.energy) << position_bits | cast<std::uint64_t>(y * across + x)),
          least);
    }
    keys_[stack * across + x] = least;
  };
  // No result is ever rounded, so an inexact device gets the same ones.
  yoke::parallel_for(yoke::range2{stacks, across}, measure, {.name = "squared differences", .allow_inexact = true});
  const std::uint64_t key =
      yoke::parallel_reduce(stacks * across, yoke::min, [&](auto k) { return keys_[k]; }, {.name = "least"});
  const auto position = static_cast<std::int64_t>(key % (1U << position_bits));
  return {number, position % across, position / across, static_cast<std::int64_t>(key >> position_bits)};
}

findings best_finder::search(const screen& frame) {
  // Nothing beats an exact match, and those are found far sooner.
  const std::vector<match> exact = exact_.search(frame, 1).matches;
  findings found;
  bool is_prepared = false;
  for (std::size_t number = 0, next_exact = 0; number < patterns_.size(); ++number) {
    if (next_exact < exact.size() && exact[next_exact].fragment == number) {
      found.matches.push_back(exact[next_exact++]);
    } else if (patterns_[number].width <= frame.width && patterns_[number].height <= frame.height) {
      if (!std::exchange(is_prepared, true)) prepare(frame);
      found.matches.push_back(best_place(frame, number));
    }
  }
  return found;
}

}  // namespace find
