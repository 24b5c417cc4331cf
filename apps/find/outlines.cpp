#include "find/outlines.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace find {

YOKE_STRUCT(edge, from_x, from_y, to_x, to_y, slope, red_offset, green_offset, blue_offset);

namespace {

/// The squared distance of colours that are 4 levels apart. Up to that, a step in the frame may be mere noise.
constexpr int noise_floor = 3 * 4 * 4;
/// A place is given up once its unseen edges are this many more than three times the seen. They come in a random order,
/// so that is most unlikely where half of them show.
constexpr int hopeless = 16;

bool one_colour_matches(const fragment& wanted, int tolerance) {
  std::array<level_range, 3> common{{{0, 255}, {0, 255}, {0, 255}}};
  for (std::int64_t y = 0; y < wanted.picture.height; ++y) {
    for (std::int64_t x = 0; x < wanted.picture.width; ++x) {
      for (int channel = 0; level_range & left : common) {
        const level_range own = wanted.levels_at(x, y, channel++);
        left = {std::max(left.lowest, own.lowest - tolerance), std::min(left.highest, own.highest + tolerance)};
        if (left.lowest > left.highest) return false;
      }
    }
  }
  return true;
}

/// Inside a kernel: an edge's two pixels in the frame.
struct step {
  template <class Edge>
  step(const screen& frame, const Edge& own, const yoke::i64& x, const yoke::i64& y)
      : from(frame.pixels[(y + own.from_y) * frame.width + x + own.from_x]),
        to(frame.pixels[(y + own.to_y) * frame.width + x + own.to_x]) {}

  /// The squared distance of the two colours.
  [[nodiscard]] yoke::i32 size() const {
    yoke::i32 total;
    for (int channel = 0; channel < 3; ++channel) {
      const yoke::i32 difference = screen::channel_of(to, channel) - screen::channel_of(from, channel);
      total += difference * difference;
    }
    return total;
  }

  /// The squared distance of `to` from what the edge makes of `from`.
  template <class Edge>
  [[nodiscard]] yoke::i32 misfit(const Edge& own) const {
    const std::array<yoke::i32, 3> offsets{own.red_offset, own.green_offset, own.blue_offset};
    yoke::i32 total;
    for (int channel = 0; const yoke::i32& offset : offsets) {
      const yoke::i32 expected = (offset + own.slope * screen::channel_of(from, channel) + 128) >> 8;
      const yoke::i32 difference = screen::channel_of(to, channel++) - expected;
      total += difference * difference;
    }
    return total;
  }

  yoke::u32 from;
  yoke::u32 to;
};

}  // namespace

outlines::outlines(std::span<const fragment> fragments, int tolerance) {
  std::vector<edge> all;
  std::vector<int> starts{0};
  for (const fragment& wanted : fragments) {
    std::vector<edge> own;
    if (wanted.least_alpha < 255 && one_colour_matches(wanted, tolerance)) {
      own = edges_of(wanted);
      if (own.empty() && wanted.most_alpha < 255 && one_colour_matches(wanted, 0))
        throw std::runtime_error(fmt::format(
            "The fragment {:?} has no opaque pixel and no edge, so it would match nearly everywhere.", wanted.name));
    }
    const auto span_of = [&](int edge::* coordinate) {
      const auto [least, most] = std::ranges::minmax(own, {}, coordinate);
      return most.*coordinate - least.*coordinate + 1;
    };
    extents_.push_back(own.empty() ? extent() : extent{span_of(&edge::to_x), span_of(&edge::to_y)});
    all.insert(all.end(), own.begin(), own.end());
    starts.push_back(static_cast<int>(all.size()));
  }
  edges_ = yoke::buffer<edge>(all);
  starts_ = yoke::buffer<int>(starts);
}

yoke::boolean outlines::shows(const screen& frame, const yoke::i64& number, const yoke::i64& x,
                              const yoke::i64& y) const {
  const yoke::i32 count = starts_[number + 1] - starts_[number];
  yoke::i32 seen;
  yoke::i32 tried;
  yoke::i32 explained;
  yoke::for_(starts_[number], starts_[number + 1], [&](auto k) {
    const auto& own = edges_[k];
    const step found(frame, own, x, y);
    tried += 1;
    // Flat areas are where most of this work is, and they need no arithmetic.
    yoke::if_(found.from != found.to, [&] {
      const yoke::i32 size = found.size();
      const yoke::i32 misfit = found.misfit(own);
      seen += yoke::cast<int>(size > misfit + noise_floor);
      explained += size - 2 * misfit;
    });
    yoke::if_(tried - seen >= hopeless + 3 * seen, [] { yoke::break_(); });
  });
  return count == 0 || (tried == count && 2 * seen > count && explained > 0);
}

std::vector<int> outlines::flaws(const screen& frame, std::span<const match> matches) const {
  std::vector<int> totals(matches.size());
  const yoke::view places{matches};
  const yoke::view out{totals};
  const auto judge = [&](auto m) {
    const auto& place = places[m];
    yoke::i32 total;
    yoke::for_(starts_[place.fragment], starts_[place.fragment + 1], [&](auto k) {
      const auto& own = edges_[k];
      const step found(frame, own, place.x, place.y);
      const yoke::i32 misfit = found.misfit(own);
      total += select(found.size() > misfit + noise_floor, yoke::cast<int>(misfit > noise_floor), 2);
    });
    out[m] = total;
  };
  yoke::parallel_for(matches.size(), judge, {.name = "flaws"});
  return totals;
}

void outlines::drop_echoes(const screen& frame, std::vector<match>& matches) const {
  if (matches.size() < 2) return;
  const std::vector<int> flawed = flaws(frame, matches);
  const extent size = extents_[matches[0].fragment];
  const auto place_of = [](const match& each) { return std::pair(each.y, each.x); };
  const auto is_echo = [&](const match& own, int own_flaws) {
    for (std::int64_t y = own.y - size.height / 2; y <= own.y + size.height / 2; ++y) {
      auto near = std::ranges::lower_bound(matches, std::pair(y, own.x - size.width / 2), {}, place_of);
      for (; near != matches.end() && near->y == y && near->x <= own.x + size.width / 2; ++near) {
        if (flawed[static_cast<std::size_t>(near - matches.begin())] < own_flaws) return true;
      }
    }
    return false;
  };
  std::vector<match> kept;
  for (std::size_t k = 0; k < matches.size(); ++k) {
    if (!is_echo(matches[k], flawed[k])) kept.push_back(matches[k]);
  }
  matches = std::move(kept);
}

}  // namespace find
