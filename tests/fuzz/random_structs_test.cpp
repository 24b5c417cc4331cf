// Random statements on structs in every kind of place. The same text runs as a kernel and as plain C++.

#include <random>

#include "support/support.hpp"

namespace yoke::fuzz_of_structs {
namespace {

struct corner {
  std::uint8_t flags;
  vec<std::uint32_t, 2> at;

  bool operator==(const corner&) const = default;
};
YOKE_STRUCT(corner, flags, at);

struct shape {
  std::uint16_t key;
  std::array<corner, 2> corners;
  std::uint64_t sum;

  bool operator==(const shape&) const = default;
};
YOKE_STRUCT(shape, key, corners, sum);

enum class action : std::uint8_t { copy, choose, swap, copy_corner, move_corner, mix, count };

/// `target` is one of the first three places of `run`, and the others may be any of the five.
struct statement {
  action what;
  std::size_t target, first, second;
  bool is_conditional;
};

constexpr std::int64_t items = 48;

template <class Body>
void when(bool condition, const Body& body) {
  if (condition) body();
}
template <class Body>
void when(const boolean& condition, const Body& body) {
  if_(condition, body);
}
shape choose(bool condition, const shape& a, const shape& b) { return condition ? a : b; }
var<shape> choose(const boolean& condition, const var<shape>& a, const var<shape>& b) {
  return select(condition, a, b);
}

template <class Shape>
void perform(action what, Shape& target, const Shape& a, const Shape& b, Shape& local) {
  switch (what) {
    case action::copy: target = a; break;
    case action::choose: target = choose(a.sum < b.sum, a, b); break;
    case action::swap: std::swap(target, local); break;
    case action::copy_corner: target.corners[a.key % 2U] = b.corners[b.sum % 2U]; break;
    case action::move_corner: target.corners[b.key % 2U].at += a.corners[0].at * b.corners[a.sum % 2U].flags; break;
    default: target.sum += dot(a.corners[1].at, b.corners[0].at); target.key ^= a.corners[b.key % 2U].flags;
  }
}

template <class Shape, class Scratch, class Input, class Constants>
void run(const std::vector<statement>& program, Shape& own, const Input& input, const Constants& constants) {
  Shape local = input[own.key % 5U];
  Scratch scratch{};
  for (const statement& next : program) {
    const std::array<Shape*, 3> targets{&own, &local, &scratch[local.key % 3U]};
    const std::array<const Shape*, 5> sources{targets[0], targets[1], targets[2], &input[own.sum % input.size()],
                                              &constants[local.sum % 4U]};
    const auto body = [&] {
      perform(next.what, *targets[next.target], *sources[next.first], *sources[next.second], local);
    };
    if (next.is_conditional) {
      when(sources[next.first]->key % 3U != 0U, body);
    } else {
      body();
    }
  }
  own.sum += local.sum + local.corners[own.key % 2U].at.y + scratch[own.key % 3U].corners[1].flags;
}

void expect_plain_results(std::uint64_t usually) {
  const std::uint64_t first = testing::effort("YOKE_TEST_FIRST_SEED", 1);
  for (const std::uint64_t seed : testing::counting(testing::effort("YOKE_TEST_SEEDS", usually), first)) {
    std::mt19937_64 random(seed);
    const auto program = testing::tabulate<statement>(8, [&](auto) {
      return statement{static_cast<action>(random() % static_cast<unsigned>(action::count)), random() % 3, random() % 5,
                       random() % 5, random() % 3 == 0};
    });
    const auto any_shape = [&](auto) {
      std::array<std::uint64_t, detail::leaf_count<shape>> bits{};
      for (std::uint64_t& leaf : bits) leaf = random();
      return detail::plain_from<shape>(bits);
    };
    const auto input = testing::tabulate<shape>(items, any_shape);
    const auto constants = testing::tabulate<shape>(4, any_shape);
    auto expected = testing::tabulate<shape>(items, any_shape);
    buffer<shape> got(expected);
    for (shape& own : expected) run<shape, std::array<shape, 3>>(program, own, input, constants);
    const table constant_table(constants);
    parallel_for(items,
                 [&](auto i) { run<var<shape>, array<shape, 3>>(program, got[i], view{input}, constant_table); });
    ASSERT_EQ(got.to_vector(), expected) << "seed " << seed;
  }
}

YOKE_SUITE_ON_EVERY_EXECUTOR(random_structs);

TEST_P(random_structs, they_give_what_plain_cpp_does) { expect_plain_results(GetParam() == "check" ? 100 : 2); }

}  // namespace
}  // namespace yoke::fuzz_of_structs
