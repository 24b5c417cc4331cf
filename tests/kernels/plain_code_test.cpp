// Plain C++ in a kernel runs while it is traced. That is refused where C++ would give something else.

#include <atomic>
#include <memory>
#include <optional>
#include <random>
#include <thread>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

class plain_code : public ::testing::Test {
 protected:
  template <class Body>
  static std::string refusal_of(Body body) {
    return message_of<usage_error>([&] { parallel_for(8, body); });
  }
  static auto is_about_plain() { return AllOf(HasSubstr("plain C++ variable"), HasSubstr("traced variable")); }

  buffer<int> cells_{8};
};

TEST_F(plain_code, a_local_that_a_branch_changes_is_refused_with_the_branchs_line) {
  const int line = __LINE__ + 3;
  const std::string message = refusal_of([&](auto i) {
    int chosen = 0;
    if_(i > 3, [&] { chosen = 1; });
    cells_[i] = chosen;
  });
  EXPECT_THAT(message, AllOf(HasSubstr(at_line(line) + ": the kernel changes a plain C++ variable under if_."),
                             HasSubstr("yoke::i32")));
  EXPECT_THAT(cells_.to_vector(), Each(0));
}

TEST_F(plain_code, so_is_one_that_any_other_body_or_repeated_condition_changes) {
  const auto changing = [&](const auto& construct) {
    return refusal_of([&](auto i) {
      std::array<double, 3> totals{};
      construct(i, [&] { totals[2] += 0.5; });
      cells_[i] = totals[2];
    });
  };
  const auto nothing = [] {};
  EXPECT_THAT(changing([](const i64& i, auto act) { for_(0, i, [&](auto) { act(); }); }), HasSubstr("under for_"));
  EXPECT_THAT(changing([&](const i64& i, auto act) { if_(i > 0, nothing).else_(act); }), HasSubstr("under else_"));
  EXPECT_THAT(changing([&](const i64& i, auto act) { if_(i > 0, nothing).else_if_(i < 0, act); }),
              HasSubstr("under else_if_"));
  EXPECT_THAT(changing([](const i64& i, auto act) { while_([&] { return i < 0; }, act); }), HasSubstr("under while_"));
  const auto tested = [](const i64& i, auto act) {
    return [&i, act] {
      act();
      return i < 0;
    };
  };
  EXPECT_THAT(changing([&](const i64& i, auto act) { while_(tested(i, act), nothing); }), HasSubstr("under while_"));
  EXPECT_THAT(changing([&](const i64& i, auto act) { std::ignore = i > 0 && tested(i, act); }), HasSubstr("under &&"));
}

TEST_F(plain_code, so_is_a_local_of_an_outer_body_and_a_choice_between_views) {
  EXPECT_THAT(refusal_of([&](auto i) {
                for_(0, 2, [&](auto k) {
                  bool is_odd = false;
                  if_(k == 1, [&] { is_odd = true; });
                  cells_[i] += is_odd;
                });
              }),
              is_about_plain());
  buffer<int> others(8);
  EXPECT_THAT(refusal_of([&](auto i) {
                view<int> target = cells_;
                if_(i > 3, [&] { target = others; });
                target[i] = 1;
              }),
              is_about_plain());
}

TEST_F(plain_code, a_captured_variable_that_some_items_would_set_is_refused) {
  bool found = false;
  EXPECT_THAT(refusal_of([&](auto i) { if_(cells_[i] > 0, [&] { found = true; }); }), is_about_plain());
  struct {
    double low = 0, high = 0;
  } seen;
  const auto note = [&] { seen.high = 1; };
  EXPECT_THAT(refusal_of([&](auto i) { if_(cells_[i] > 0, [&] { note(); }); }), is_about_plain());
  bool went_on = false;
  EXPECT_THAT(refusal_of([&](auto i) {
                if_(cells_[i] == 0, [] { return_(); });
                went_on = true;
              }),
              HasSubstr("the condition of return_"));
}

TEST_F(plain_code, a_captured_counter_is_refused_wherever_it_lives_and_whatever_launches) {
  int calls = 0;
  float total = 0;
  const auto on_heap = std::make_unique<std::array<int, 4>>();
  std::vector<int> log;
  EXPECT_THAT(refusal_of([&](auto) { ++calls; }), is_about_plain());
  EXPECT_THAT(refusal_of([&](auto) { total += 0.25F; }), is_about_plain());
  EXPECT_THAT(refusal_of([&](auto) { ++(*on_heap)[3]; }), is_about_plain());
  EXPECT_THAT(refusal_of([&](auto) { log.push_back(1); }), is_about_plain());
  EXPECT_THAT(refusal_of([own = 0](auto) mutable { std::ignore = ++own; }), is_about_plain());
  EXPECT_THAT(message_of<usage_error>([&] { parallel_for_async(8, [&](auto) { ++calls; }); }), is_about_plain());
  EXPECT_THAT(message_of<usage_error>([&] { return kernel{[&](const i64&) { ++calls; }}; }), is_about_plain());
  EXPECT_THAT(message_of<usage_error>([&] { return parallel_reduce(8, sum, [&](auto) { return ++calls * 0; }); }),
              is_about_plain());
}

TEST_F(plain_code, a_value_that_would_differ_for_each_item_is_refused_wherever_it_comes_from) {
  static std::minstd_rand numbers;  // NOLINT(bugprone-random-generator-seed): any numbers will do.
  EXPECT_THAT(refusal_of([&](auto i) { cells_[i] = numbers(); }), HasSubstr("traced again"));
  static int calls = 0;
  EXPECT_THAT(refusal_of([&](auto i) { cells_[i] = table<int>{1, ++calls}[i % 2]; }), HasSubstr("traced again"));
}

TEST_F(plain_code, a_helpers_own_counters_and_a_table_that_is_filled_are_right_as_they_are) {
  const auto polynomial = [](const i32& x) {
    std::vector<int> weights;
    for (int k = 1; k <= 3; ++k) weights.push_back(k);
    std::vector<i32> powers{1};
    for (std::size_t k = 1; k < weights.size(); ++k) powers.push_back(powers.back() * x);
    i32 result;
    for (std::size_t k = 0; k < weights.size(); ++k) if_(x > 0, [&] { result += weights[k] * powers[k]; });
    return result;
  };
  std::array<int, 2> steps{};
  std::optional<table<int>> made_once;
  for (int launch = 0; launch < 2; ++launch) {
    parallel_for(8, [&](auto i) {
      std::iota(steps.begin(), steps.end(), 10);
      if (!made_once) made_once.emplace(steps);
      for_(0, 2, [&](auto k) { cells_[i] += polynomial(i) + (*made_once)[k]; });
    });
  }
  EXPECT_EQ(cells_.to_vector(),
            tabulate<int>(8, [](auto x) { return 42 + (x > 0 ? 4 * (1 + 2 * x + 3 * x * x) : 0); }));
}

TEST_F(plain_code, so_is_a_vector_that_a_body_fills_at_its_first_use_but_not_one_that_it_adds_to) {
  std::vector<int> squares;
  const auto square_of = [&](const i64& k) {
    if (squares.empty()) squares = {0, 1, 4};
    return view{squares}[k];
  };
  parallel_for(8, [&](auto i) { for_(0, 3, [&](auto k) { cells_[i] += square_of(k); }); });
  EXPECT_THAT(cells_.to_vector(), Each(5));
  std::vector<int> hits;
  EXPECT_THAT(refusal_of([&](auto i) { if_(i > 3, [&] { hits.push_back(1); }); }), is_about_plain());
}

TEST_F(plain_code, while_tracing_vouches_for_its_own_changes_and_no_others) {
  int traces = 0;
  parallel_for(8, [&](auto i) {
    int next = 5;
    bool is_inside = false;
    for_(0, 2, [&](auto) {
      is_inside = true;
      if_(i > 3, [&] { while_tracing([&] { ++next, ++traces; }); });
      is_inside = false;
    });
    cells_[i] = next + is_inside;
  });
  EXPECT_EQ(traces, 1);
  EXPECT_THAT(cells_.to_vector(), Each(6));
  EXPECT_THAT(refusal_of([&](auto i) {
                int next = 5;
                if_(i > 3, [&] {
                  ++next;
                  while_tracing([] {});
                });
                cells_[i] = next;
              }),
              is_about_plain());
}

TEST_F(plain_code, another_threads_counter_beside_a_captured_variable_is_not_blamed_on_the_kernel) {
  struct {
    int limit = 4;
    std::atomic<int> ticks = 0;
  } shared;
  const std::jthread ticking([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) ++shared.ticks;
  });
  while (shared.ticks == 0) nap();
  parallel_for(8, [&](auto i) { for_(0, 2, [&](auto) { if_(i < shared.limit, [&] { cells_[i] += 1; }); }); });
  EXPECT_THAT(cells_.to_vector(), ElementsAre(2, 2, 2, 2, 0, 0, 0, 0));
}

TEST_F(plain_code, nor_is_what_yoke_notes_in_a_local_buffer_that_a_kernel_first_uses_in_a_branch) {
  buffer<int> marks(4);
  const kernel mark{[&](const i64& i) { if_(i < 2, [&] { marks[i] = 1; }); }};
  parallel_for(4, mark());
  EXPECT_THAT(marks.to_vector(), ElementsAre(1, 1, 0, 0));
}

// Spare bytes beside a captured variable often hold such addresses, and tracing itself then uses those blocks.
TEST_F(plain_code, nor_is_the_reuse_of_freed_memory_whose_address_lies_beside_one) {
  std::mt19937 random(1);
  const buffer<int> others(8);
  std::vector<std::vector<char>> kept(200);
  for (std::uint64_t round = 0; round < effort("YOKE_TEST_SEEDS", 100); ++round) {
    std::array<std::uintptr_t, 48> stale{};
    for (std::vector<char>& block : kept) block = std::vector<char>(8 + random() % 600);
    std::vector<std::vector<char>> freed(stale.size());
    for (std::size_t k = 0; k < stale.size(); ++k) {
      freed[k].resize(16 + 16 * (random() % 24));
      stale[k] = reinterpret_cast<std::uintptr_t>(freed[k].data());
    }
    freed.clear();
    const auto body = [this, &others, stale, length = 1 + random() % 12](const i64& i) {
      std::ignore = stale;
      std::vector<i32> terms(length, others[i]);
      for_(0, 2, [&](auto) { if_(i < 4, [&] { cells_[i] += terms.back(); }); });
    };
    EXPECT_NO_THROW(kernel{body}) << round;
  }
}

template <class Body>
concept is_a_body_of_if = requires(boolean condition, Body body) { if_(condition, body); };
template <class Body>
concept is_a_body_of_else = requires(branch first, Body body) { first.else_(body); };
template <class Body>
concept is_a_body_of_for = requires(Body body) { for_(0, 2, body); };

TEST_F(plain_code, a_body_that_returns_a_value_is_no_body) {
  const auto returns = [](auto...) { return 1; };
  const auto acts = [](auto...) {};
  EXPECT_TRUE(is_a_body_of_if<decltype(acts)> && is_a_body_of_else<decltype(acts)> && is_a_body_of_for<decltype(acts)>);
  EXPECT_FALSE(is_a_body_of_if<decltype(returns)> || is_a_body_of_else<decltype(returns)> ||
               is_a_body_of_for<decltype(returns)>);
}

}  // namespace
}  // namespace yoke::testing
