// Fragments with partly clear pixels.

#include <cmath>

#include "find/best_finder.hpp"
#include "find/pictures.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(icons);

using colour = std::array<std::uint8_t, 3>;

/// 12 pixels square, of one colour. `depth` says how far a point is inside the shape, from the square's centre.
template <class Depth>
find::fragment icon_of(colour ink, int most_alpha, const Depth& depth) {
  find::image picture{12, 12, 4};
  for (int y = 0; y < 12; ++y) {
    for (int x = 0; x < 12; ++x) {
      const auto alpha = std::lround(most_alpha * std::clamp(depth(x - 5.5, y - 5.5) + 0.5, 0.0, 1.0));
      picture.bytes.insert(picture.bytes.end(), {ink[0], ink[1], ink[2], static_cast<std::uint8_t>(alpha)});
    }
  }
  return {"icon", picture};
}

find::fragment ring(colour ink, int most_alpha = 255) {
  return icon_of(ink, most_alpha, [](double x, double y) { return 0.7 - std::abs(std::hypot(x, y) - 4); });
}

double bar_depth(double along, double across) { return std::min(4.3 - std::abs(along), 1.3 - std::abs(across)); }

template <class Level>
find::image painted(const Level& level_at) {
  find::image frame{30, 44, 3};
  for (int at = 0; at < 3 * 30 * 44; ++at)
    frame.bytes.push_back(static_cast<std::uint8_t>(level_at(at / 3 % 30, at / 3 / 30, at % 3)));
  return frame;
}

find::image flat(colour all) {
  return painted([&](int, int, int channel) { return all[static_cast<std::size_t>(channel)]; });
}

/// `bias` is 0 to round down, and 127 to round to the nearest.
find::image drawn(find::image frame, const find::fragment& icon, std::int64_t left, std::int64_t top, int bias = 127) {
  for (std::int64_t at = 0; at < 3 * icon.picture.width * icon.picture.height; ++at) {
    const auto [y, x] = std::div(at / 3, icon.picture.width);
    std::uint8_t& level = frame.bytes[static_cast<std::size_t>(3 * ((top + y) * frame.width + left + x) + at % 3)];
    const int alpha = icon.at(x, y)[3];
    level = static_cast<std::uint8_t>((alpha * icon.at(x, y)[at % 3] + (255 - alpha) * level + bias) / 255);
  }
  return frame;
}

find::screen screen_of(const find::image& frame) {
  find::screen made;
  made.upload(frame);
  return made;
}

std::vector<find::match> every(const find::image& frame, const find::fragment& icon, int tolerance = 0) {
  return find::finder({&icon, 1}, tolerance).search(screen_of(frame), 100).matches;
}

std::vector<find::match> best(const find::image& frame, const find::fragment& icon, const find::threshold& limit = {}) {
  return find::best_finder({&icon, 1}, limit).search(screen_of(frame)).matches;
}

std::vector<find::match> only(std::int64_t x, std::int64_t y, std::int64_t score = 0) { return {{0, x, y, score}}; }

TEST(smoothed_icons, are_found_over_any_background_and_nowhere_else) {
  const find::image gradient = painted([](int x, int y, int channel) { return 150 + 2 * x + y / 2 - 40 * channel; });
  for (const find::fragment& icon : {ring({0, 0, 0}), ring({255, 255, 255}, 220), ring({200, 30, 90})}) {
    for (const find::image& behind : {flat({240, 240, 240}), flat({30, 30, 30}), gradient, noise(30, 44, 256)}) {
      EXPECT_THAT(every(behind, icon), IsEmpty());
      for (const int bias : {0, 127}) {
        EXPECT_EQ(every(drawn(behind, icon, 18, 32, bias), icon), only(18, 32));
        EXPECT_EQ(best(drawn(behind, icon, 0, 0, bias), icon), only(0, 0));
      }
    }
  }
}

TEST(smoothed_icons, are_not_found_on_areas_of_their_own_colour) {
  const find::fragment minus = icon_of({0, 0, 0}, 255, bar_depth);
  for (const find::image& frame :
       {flat({0, 0, 0}), painted([](int, int y, int) { return y > 20 ? 0 : 255; }),
        painted([](int x, int y, int) { return std::hypot(x - 15, y - 20) < 8 ? 0 : 255; }),
        painted([](int x, int y, int channel) { return (x * x + 3 * y * x + channel) % 7; })}) {
    for (const find::fragment& icon : {ring({0, 0, 0}), ring({0, 0, 0}, 138), minus}) {
      for (const int tolerance : {0, 10}) EXPECT_THAT(every(frame, icon, tolerance), IsEmpty());
      EXPECT_THAT(best(frame, icon, {.difference = 10}), IsEmpty());
    }
  }
}

TEST(smoothed_icons, that_are_translucent_are_told_from_dark_grain) {
  find::image grain = noise(200, 200, 256);
  for (std::uint8_t& level : grain.bytes) level /= 3;
  const find::fragment icon = ring({0, 0, 0}, 138);
  EXPECT_EQ(every(drawn(grain, icon, 70, 90), icon), only(70, 90));
}

TEST(smoothed_icons, are_not_also_found_just_beside_their_places) {
  const find::fragment minus = icon_of({0, 0, 0}, 138, bar_depth);
  const find::image frame = drawn(drawn(flat({40, 40, 40}), minus, 3, 8), minus, 15, 8);
  EXPECT_EQ(every(frame, minus), (std::vector<find::match>{{0, 3, 8, 0}, {0, 15, 8, 0}}));
  EXPECT_EQ(best(frame, minus), only(3, 8));
}

TEST_P(icons, are_told_from_a_dark_bar_above_them_and_scored_by_their_partly_clear_pixels) {
  const find::fragment icon = ring({0, 0, 0});
  find::image frame = drawn(painted([](int, int y, int) { return y < 20 ? 0 : 255; }), icon, 9, 27);
  EXPECT_EQ(every(frame, icon), only(9, 27));
  // No blend of this pixel is lighter than the one with white, and one level is allowed for rounding.
  ASSERT_THAT(icon.at(5, 1)[3], AllOf(::testing::Gt(100), ::testing::Lt(255)));
  frame.bytes[std::size_t{3} * (28 * 30 + 14)] += 8;
  EXPECT_THAT(every(frame, icon, 6), IsEmpty());
  EXPECT_EQ(every(frame, icon, 7), only(9, 27, 49));
  EXPECT_EQ(best(frame, icon), only(9, 27, 49));
}

TEST_P(icons, are_best_where_they_are_not_just_part_of_another) {
  const find::fragment minus = icon_of({0, 0, 0}, 255, bar_depth);
  const find::fragment plus =
      icon_of({0, 0, 0}, 255, [](double x, double y) { return std::max(bar_depth(x, y), bar_depth(y, x)); });
  const find::image frame = drawn(drawn(flat({250, 240, 200}), plus, 2, 2), minus, 11, 30);
  EXPECT_EQ(best(frame, minus), only(11, 30));
  EXPECT_EQ(best(frame, plus), only(2, 2));
}

TEST(smoothed_icons, may_be_faded_all_over_but_must_have_something_to_see) {
  find::image picture = cut_from(noise(8, 8, 2), 0, 0, 8, 8);
  for (std::size_t alpha = 3; alpha < picture.bytes.size(); alpha += 4) picture.bytes[alpha] = 100;
  const find::fragment faded("", picture);
  EXPECT_EQ(every(drawn(flat({128, 128, 128}), faded, 5, 6), faded), only(5, 6));
  EXPECT_THAT(message_of<std::runtime_error>([] { every(flat({}), ring({}, 3)); }), HasSubstr("no edge"));
  EXPECT_THAT(message_of<std::runtime_error>([] { ring({}, 0); }), HasSubstr("wholly clear"));
}

}  // namespace
}  // namespace yoke::testing
