#include "find/best_finder.hpp"
#include "find/pictures.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(fragments);

std::vector<find::match> brute_force(const find::image& frame, const find::fragment& wanted, std::size_t number,
                                     int tolerance) {
  std::vector<find::match> found;
  for (std::int64_t y = 0; y + wanted.picture.height <= frame.height; ++y) {
    for (std::int64_t x = 0; x + wanted.picture.width <= frame.width; ++x) {
      std::int64_t score = 0;
      std::int64_t worst = 0;
      for (std::int64_t at = 0; at < 3 * wanted.picture.width * wanted.picture.height; ++at) {
        const auto [down, across] = std::div(at / 3, wanted.picture.width);
        const int level = frame.bytes[static_cast<std::size_t>(3 * ((y + down) * frame.width + x + across) + at % 3)];
        const auto [lowest, highest] = wanted.levels_at(across, down, static_cast<int>(at % 3));
        const std::int64_t difference = level - std::clamp(level, lowest, highest);
        score += difference * difference;
        worst = std::max(worst, std::abs(difference));
      }
      if (worst <= tolerance) found.push_back({number, x, y, score});
    }
  }
  return found;
}

std::vector<find::match> best_by_brute_force(const find::image& frame, const std::vector<find::fragment>& wanted) {
  std::vector<find::match> best;
  for (std::size_t number = 0; number < wanted.size(); ++number) {
    const std::vector<find::match> all = brute_force(frame, wanted[number], number, 255);
    if (!all.empty()) best.push_back(std::ranges::min(all, {}, &find::match::score));
  }
  return best;
}

/// From all four corners, the whole frame, a pixel, one with partly clear pixels, and two that do not fit.
std::vector<find::fragment> fragments_of(const find::image& frame) {
  std::vector<find::fragment> wanted;
  for (const std::int64_t x : {std::int64_t{0}, frame.width - 3}) {
    for (const std::int64_t y : {std::int64_t{0}, frame.height - 2})
      wanted.emplace_back("", cut_from(frame, x, y, 3, 2));
  }
  wanted.emplace_back("", cut_from(frame, 0, 0, frame.width, frame.height));
  wanted.emplace_back("", cut_from(frame, 5, 5, 1, 1));
  find::image holed = cut_from(frame, 9, 30, 4, 3);
  for (const std::size_t at : {0U, 2U, 5U, 6U, 7U, 11U})
    std::ranges::fill(std::span(holed.bytes).subspan(4 * at, 4), at * 20);
  wanted.emplace_back("", holed);
  wanted.emplace_back("", cut_from(noise(frame.width + 1, 1, 2), 0, 0, frame.width + 1, 1));
  wanted.emplace_back("", cut_from(noise(1, frame.height + 40, 2), 0, 0, 1, frame.height + 40));
  return wanted;
}

TEST_P(fragments, are_found_where_brute_force_finds_them) {
  std::vector<find::fragment> wanted = fragments_of(noise(37, 35, 4));
  find::screen screen;
  for (const int tolerance : {0, 84, 85, 255}) {
    // At this tolerance any area matches, so one that is partly clear would be a silhouette.
    if (tolerance == 255) std::erase_if(wanted, [](const find::fragment& each) { return each.least_alpha < 255; });
    find::finder finder(wanted, tolerance);
    for (const find::image& frame : {noise(37, 35, 4), noise(21, 66, 4, 2)}) {
      std::vector<find::match> expected;
      for (std::size_t k = 0; k < wanted.size(); ++k)
        std::ranges::copy(brute_force(frame, wanted[k], k, tolerance), std::back_inserter(expected));
      screen.upload(frame);
      EXPECT_TRUE(finder.search(screen, 10'000).matches == expected) << tolerance;
      EXPECT_GE(expected.size(), 7);
    }
  }
}

TEST_P(fragments, have_the_best_places_of_brute_force) {
  const std::vector<find::fragment> wanted = fragments_of(noise(37, 35, 256));
  find::best_finder finder(wanted);
  find::screen screen;
  for (const find::image& frame : {noise(37, 35, 256), noise(37, 35, 2, 2), noise(20, 17, 256, 3)}) {
    screen.upload(frame);
    EXPECT_TRUE(finder.search(screen).matches == best_by_brute_force(frame, wanted));
  }
}

TEST(best_places, are_exact_for_large_fragments_of_extreme_colours) {
  for (const auto& [width, height] : {std::pair(190, 180), {3, 1100}, {70'000, 1}}) {
    find::image frame = noise(width + 3, height + 9, 2);
    for (std::uint8_t& level : frame.bytes) level /= 255;
    std::vector wanted{find::fragment("", cut_from(frame, 2, 8, width, height)),
                       find::fragment("", cut_from(frame, 1, 1, width, height))};
    wanted[0].picture.bytes[0] = 9;
    for (std::uint8_t& level : wanted[1].picture.bytes) level |= 254;
    find::screen screen;
    screen.upload(frame);
    EXPECT_TRUE(find::best_finder(wanted).search(screen).matches == best_by_brute_force(frame, wanted)) << width;
  }
}

TEST(best_places, are_exact_for_many_partly_clear_pixels_that_are_far_off) {
  find::image frame = noise(43, 41, 2);
  for (std::uint8_t& level : frame.bytes) level /= 255;
  find::image veil = cut_from(noise(40, 40, 2, 2), 0, 0, 40, 40);
  for (std::size_t alpha = 3; alpha < veil.bytes.size(); alpha += 4) veil.bytes[alpha] = 254;
  const std::vector wanted{find::fragment("", veil)};
  find::screen screen;
  screen.upload(frame);
  EXPECT_TRUE(find::best_finder(wanted).search(screen).matches == best_by_brute_force(frame, wanted));
}

TEST(limits, cut_only_the_fragment_that_passes_them) {
  const find::image frame = noise(50, 50, 2);
  const std::vector wanted{find::fragment("", cut_from(frame, 0, 0, 1, 1)),
                           find::fragment("", cut_from(frame, 40, 40, 9, 9))};
  const std::vector<find::match> all = brute_force(frame, wanted[0], 0, 0);
  find::screen screen;
  screen.upload(frame);
  find::finder finder(wanted, 0);
  EXPECT_THAT(finder.search(screen, all.size()).cut_short, IsEmpty());
  const find::findings few = finder.search(screen, 2);
  EXPECT_TRUE((few.matches == std::vector{all[0], all[1], {1, 40, 40, 0}}));
  EXPECT_THAT(few.cut_short, ElementsAre(0));
}

}  // namespace
}  // namespace yoke::testing
