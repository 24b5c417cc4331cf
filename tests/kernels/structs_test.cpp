#include "support/support.hpp"

namespace yoke::testing {
namespace {

using float3 = vec<float, 3>;

struct particle {
  float3 place, speed;
  float mass;

  bool operator==(const particle&) const = default;
};
YOKE_STRUCT(particle, place, speed, mass);

enum class shade : std::uint8_t { red, green };

struct link {
  std::int16_t to = -1;
  bool is_open = true;

  bool operator==(const link&) const = default;
};
YOKE_STRUCT(link, to, is_open);

/// It has padding, and arrays of both spellings.
struct room {
  shade paint;
  std::int64_t number;
  std::array<link, 3> doors;
  int tiles[2][20];  // NOLINT(modernize-avoid-c-arrays)

  bool operator==(const room&) const = default;
};
YOKE_STRUCT(room, paint, number, doors, tiles);

std::vector<particle> some_particles(std::int64_t count) {
  return tabulate<particle>(count, [](auto k) {
    const auto x = static_cast<float>(k);
    return particle{{x, 0.1F * x, 3.0F}, {1.0F, -x, 0.7F}, x + 1};
  });
}

YOKE_SUITE_ON_EVERY_EXECUTOR(structs);

TEST_P(structs, elements_are_updated_copied_and_chosen_as_in_plain_cpp) {
  const std::vector<particle> before = some_particles(100);
  std::vector<particle> moved = before;
  buffer<particle> chosen(100);
  const view from{before};
  const view p{moved};
  const particle spare{{1, 2, 3}, {4, 5, 6}, 7};
  parallel_for(100, [&](auto i) {
    auto copy = p[i];
    copy.mass = 0;
    p[i].place += 0.25F * p[i].speed;
    // The last item's read would be out of bounds.
    chosen[i] = select(i % 3 != 0, from[i + 1], spare);
  });
  const std::vector<particle> got = chosen.to_vector();
  for (std::size_t k = 0; k < before.size(); ++k) {
    const auto& [place, speed, mass] = before[k];
    ASSERT_EQ(moved[k], (particle{place + 0.25F * speed, speed, mass})) << k;
    ASSERT_EQ(got[k], k % 3 != 0 ? before[k + 1] : spare) << k;
  }
}

TEST_P(structs, members_nest_and_their_arrays_take_traced_indices) {
  std::vector<room> rooms(37);
  const view2 plan{rooms, 4, 8, 9};
  parallel_for(range2{4, 8}, [&](auto row, auto col) {
    var<room> fresh;
    fresh.paint = shade::green;
    fresh.number = row * 9 + col;
    fresh.doors[col % 3] = {row, false};
    fresh.tiles[row % 2][col] = 5;
    plan(row, col) = fresh;
    plan(row, col).tiles[1][col + row] += 2;
    for (auto& door : plan(row, col).doors) door.to += 10;
  });
  std::vector<room> expected(37);
  for (std::size_t k = 0; k < 36; ++k) {
    const std::size_t row = k / 9;
    const std::size_t col = k % 9;
    if (col == 8) continue;
    expected[k].paint = shade::green;
    expected[k].number = static_cast<std::int64_t>(k);
    expected[k].doors[col % 3] = {static_cast<std::int16_t>(row), false};
    expected[k].tiles[row % 2][col] = 5;
    expected[k].tiles[1][col + row] += 2;
    for (link& door : expected[k].doors) door.to += 10;
  }
  EXPECT_EQ(rooms, expected);
}

TEST_P(structs, tables_and_private_arrays_hold_them) {
  const table<link> chain{{2, true}, {0, false}, {1, true}};
  buffer<link> out(30);
  parallel_for(30, [&](auto i) {
    array<link, 4> visited;
    var<link> at = chain[i % 3];
    for_(0, 4, [&](auto k) {
      visited[k] = at;
      at = chain[at.to];
    });
    std::swap(visited[0], visited[i % 4]);
    out[i] = select(visited[0].is_open, [&] { return visited[0]; }, [&] { return link{7, false}; });
  });
  EXPECT_EQ(out.to_vector(), tabulate<link>(30, [](auto k) {
              const auto at = (k + 2 * (k % 4)) % 3;
              return at == 1 ? link{7, false} : link{static_cast<std::int16_t>((at + 2) % 3), true};
            }));
}

TEST_P(structs, a_kernel_takes_them_as_values_and_in_spans) {
  const kernel push{[](i64 i, var<link> by, span<particle> p, vec<f32, 3> force, span<room> rooms) {
    p[i].speed += force * by.to;
    rooms[rooms.size() - 1 - i].doors[i % 3] = by;
  }};
  for (const std::int16_t count : {std::int16_t{5}, std::int16_t{40}}) {
    std::vector<particle> particles = some_particles(count);
    std::vector<room> rooms(particles.size());
    parallel_for(count, push(link{count, false}, particles, float3{0, 0, 1}, rooms));
    EXPECT_EQ(particles[4].speed, (float3{1, -4, 0.7F + count}));
    EXPECT_THAT(rooms.end()[-5].doors, ElementsAre(link{}, link{count, false}, link{}));
  }
}

TEST_P(structs, an_index_outside_the_array_or_a_member_is_an_error) {
  std::vector<room> rooms(10);
  const view r{rooms};
  const buffer places(counting(10, 1));
  const auto error = [](const auto& body) { return message_of<bounds_error>([&] { parallel_for(10, body); }); };
  const int line = __LINE__ + 1;
  const std::string past_the_end = error([&](auto i) { r[i + 1].number = 1; });
  EXPECT_THAT(past_the_end,
              HasSubstr(at_line(line) + ": the kernel writes element 10 of a view of 10 elements (at item 9)"));
  EXPECT_THAT(error([&](auto i) { r[i].doors[places[i]].to = 1; }),
              HasSubstr("writes index 3 along a dimension of 3 (at item 2)"));
  EXPECT_THAT(error([&](auto i) { r[places[i]].doors[0].to = 1; }), HasSubstr("index 10 along a dimension of 10"));
  EXPECT_THAT(error([&](auto i) { view2{r, 2, 5}(0, i).tiles[0][1] = 1; }),
              HasSubstr("index 5 along a dimension of 5"));
  EXPECT_THAT(error([&](auto i) { view2{r, 2, 5}(0, i).number = 1; }), HasSubstr("index 5 along a dimension of 5"));
  EXPECT_EQ(rooms[2].doors[2], link{});
  EXPECT_EQ(rooms[5].tiles[0][1], 0);
}

TEST_P(structs, geometry_gives_the_bits_of_plain_vecs) {
  const auto formula = [](const auto& p) {
    const auto turned = cross(normalize(p.place), -p.speed) / p.mass;
    return clamp(turned, -0.5F, 0.75F) * dot(p.place, p.speed) + sqrt(abs(p.speed)) - distance(p.place, turned);
  };
  const std::vector<particle> particles = some_particles(50);
  const view p{particles};
  buffer<float3> out(50);
  parallel_for(50, [&](auto i) { out[i] = formula(p[i]); });
  EXPECT_EQ(out.to_vector(), tabulate<float3>(50, [&](auto k) { return formula(particles.begin()[k]); }));
}

static_assert(cross(vec{1, 0, 0}, vec{0, 1, 0}) == vec{0, 0, 1});
static_assert(dot(vec{1, 2, 3, 4}, vec{5, 6, 7, 8}) == 70);
static_assert(min(vec{1, 5}, 3) == vec{1, 3} && max(vec{1, 5}, vec{2, 4}) != vec{2, 4});
static_assert(std::is_same_v<decltype(vec{1, 2} * 0.5), vec<double, 2>> && sizeof(float3) == 12);

TEST(struct_arrays, they_split_and_a_device_gets_only_its_elements) {
  const options halves{.devices = "host," + test_device(), .schedule = schedule::even};
  std::vector<room> rooms(1024);
  const view r{rooms};
  const report done = parallel_for(
      1024,
      [&](auto i) {
        r[i].number = i;
        for_(0, 3, [&](auto k) { r[i].doors[k].to += k; });
      },
      halves);
  ASSERT_EQ(shares_of(done), "host=512 " + test_device() + "=512") << to_string(done);
  EXPECT_LE(done.shares[1].bytes_to_device, 512 * sizeof(room));
  EXPECT_LE(done.shares[1].bytes_from_device, 512 * sizeof(room));
  EXPECT_EQ(rooms, tabulate<room>(1024, [](auto k) { return room{{}, k, {{{-1}, {0}, {1}}}, {}}; }));

  // Items read the places of all the others while they write their own speeds.
  buffer<particle> p(some_particles(1024));
  EXPECT_EQ(shares_of(parallel_for(
                1024, [&](auto i) { p[i].speed = p[1023 - i].place; }, halves)),
            "host=512 " + test_device() + "=512");
  EXPECT_EQ(p.to_vector()[1023].speed, (float3{0, 0, 3}));
}

TEST(struct_arrays, races_and_effects_in_an_operand_are_refused) {
  buffer<link> links(11);
  EXPECT_THROW(parallel_for(10, [&](auto i) { links[i] = links[i + 1]; }), race_error);
  const auto storing = [&](auto i) { links[i] = select(i > 3, links[i] = link{}, link{}); };
  EXPECT_THAT(message_of<usage_error>([&] { parallel_for(10, storing); }), HasSubstr("lambda"));
}

TEST(struct_values, their_leaves_rebuild_them) {
  room original{shade::green, -5, {{{1, false}, {-2}, {3}}}, {}};
  original.tiles[1][19] = -9;
  std::vector<std::uint64_t> bits;
  for (const detail::operand& leaf : detail::leaves_of(original)) bits.push_back(leaf.payload);
  EXPECT_EQ(bits.size(), 48);
  EXPECT_EQ(detail::plain_from<room>(bits), original);
  buffer<room> out(1);
  parallel_for(1, [&](auto i) { out[i] = detail::traced_from<room>(detail::leaves_of(var(original))); });
  EXPECT_THAT(out.to_vector(), ElementsAre(original));
}

}  // namespace
}  // namespace yoke::testing
