// Random kernels of teams, each run as plain C++ loops and as a traced kernel. In a phase the members read one of two
// shared arrays and of two rows of the team's output, and write or update the other, so none has a race.

#include "fuzz/device_under_test.hpp"
#include "fuzz/trial.hpp"

namespace yoke::fuzz_of_teams {
namespace {

using fuzz::seeds;
using word = std::uint32_t;

constexpr std::int64_t team_count = 5;
constexpr std::int64_t shared_words = 301;

struct team_step {
  enum class kind : std::uint8_t { phase, assign, store, update, reduce, scan, branch, loop, leave };

  kind what;
  std::array<word, 6> choices;
  std::vector<team_step> inner{};
};

std::vector<team_step> random_steps(std::mt19937& random, int depth, bool is_in_loop) {
  using enum team_step::kind;
  constexpr std::array kinds{phase, phase, phase, assign, store, update, reduce, scan, leave, branch, loop};
  std::vector<team_step> steps(1 + random() % (depth == 0 ? 6 : 3));
  for (team_step& step : steps) {
    step.what = kinds.at(random() % (kinds.size() - (depth < 2 ? 0 : 2)));
    std::ranges::generate(step.choices, std::ref(random));
    if (step.what == leave) step.choices[5] = is_in_loop ? step.choices[5] % 3 : 0;
    if (step.what == branch || step.what == loop)
      step.inner = random_steps(random, depth + 1, is_in_loop || step.what == loop);
  }
  return steps;
}

/// A phase's body. `own` is the member's variable, and `update` adds to a shared element.
template <class Word, class State, class When, class Update>
void do_member(const team_step& step, State& s, const Word& member, Word& own, const When& when, const Update& update) {
  const auto& c = step.choices;
  const word read = c[0] % 2;
  Word value = (own ^ s.shared(read, (member * c[1] + s.common) % shared_words)) * (c[2] | 1) +
               s.out(read, (member + c[1]) % s.members) + member;
  if (c[3] % 2 == 0) {
    s.repeat(c[4] % 3 == 0 ? Word(value % 3) : Word(20), [&](const Word& pass) {
      value = (value + s.shared(read, pass)) * 3 + (value >> 7 ^ s.out(read, member));
    });
  }
  when((value >> 9) % 4 >= c[3] % 3, [&] {
    if (c[4] % 2 == 0) own = value;
    if (c[5] % 4 == 0) s.shared(1 - read, (member + c[2] % 99) % shared_words) = value;
    if (c[5] % 4 == 1) update(s.shared(1 - read, value % 7), value);
    if (c[5] % 4 >= 2) s.out(1 - read, s.members - 1 - member) = value;
  });
}

struct plain_team {
  enum class jump : std::uint8_t { none, finish, break_loop, continue_loop };

  word& shared(word array, std::int64_t at) { return arrays.at(array).at(static_cast<std::size_t>(at)); }
  [[nodiscard]] word& out(word row, std::int64_t at) const { return rows[std::int64_t{row} * members + at]; }

  template <class Body>
  static void repeat(word passes, const Body& body) {
    for (word pass = 0; pass < passes; ++pass) body(pass);
  }

  jump run(const std::vector<team_step>& steps) {
    for (const team_step& step : steps) {
      if (const jump taken = run(step); taken != jump::none) return taken;
    }
    return jump::none;
  }

  jump run(const team_step& step) {
    using enum team_step::kind;
    const auto& c = step.choices;
    const auto when = [](bool condition, const auto& body) {
      if (condition) body();
    };
    switch (step.what) {
      case phase:
        for (word member = 0; member < members; ++member)
          do_member(step, *this, member, own[member], when, [](word& element, word value) { element += value; });
        break;
      case assign: common = common * 5 + shared(c[0] % 2, c[1] % 9) + out(c[2] % 2, c[3] % members); break;
      case store: (c[0] % 2 == 0 ? shared(c[1] % 2, common % 9) : out(c[1] % 2, common % members)) = common; break;
      case update: common ^= std::exchange(shared(c[0] % 2, c[1] % 9), shared(c[0] % 2, c[1] % 9) + common); break;
      case reduce: common += std::ranges::max(own); break;
      case scan: std::inclusive_scan(own.begin(), own.end(), own.begin()); break;
      case branch: return common % 3 != c[0] % 3 ? run(step.inner) : jump::none;
      case leave: return common % 4 == c[0] % 4 ? static_cast<jump>(1 + c[5]) : jump::none;
      case loop:
        for (word passes = common % 4; passes-- > 0;) {
          const jump taken = run(step.inner);
          if (taken == jump::finish) return taken;
          if (taken == jump::break_loop) break;
        }
    }
    return jump::none;
  }

  word members;
  word* rows;
  word common;
  std::vector<word> own = std::vector<word>(members, common);
  std::array<std::array<word, shared_words>, 2> arrays{};
};

struct traced_team {
  u32& shared(word array, const i64& at) { return arrays.at(array)[at]; }
  [[nodiscard]] u32& out(word row, const i64& at) const { return rows[(2 * number + row) * members + at]; }

  template <class Body>
  static void repeat(const u32& passes, const Body& body) {
    for_(0, passes, body);
  }

  void run(const std::vector<team_step>& steps) {
    for (const team_step& step : steps) run(step);
  }

  void run(const team_step& step) {
    using enum team_step::kind;
    const auto& c = step.choices;
    const auto when = [](const boolean& condition, const auto& body) { if_(condition, body); };
    const auto as_member = [&](const auto&...) {
      do_member<u32>(step, *this, all.member_number(), own, when,
                     [](u32& element, const u32& value) { atomic_add(element, value); });
    };
    switch (step.what) {
      case phase: return all.each(as_member);
      case assign: common = common * 5 + shared(c[0] % 2, c[1] % 9) + out(c[2] % 2, c[3] % members); return;
      case store: (c[0] % 2 == 0 ? shared(c[1] % 2, common % 9) : out(c[1] % 2, common % members)) = common; return;
      case update: common ^= atomic_add(shared(c[0] % 2, c[1] % 9), common); return;
      case reduce: common += all.reduce(max, own); return;
      case scan: all.inclusive_scan(own, sum); return;
      case branch: if_(common % 3 != c[0] % 3, [&] { run(step.inner); }); return;
      case leave:
        if_(common % 4 == c[0] % 4, [&] { (c[5] == 0 ? return_ : c[5] == 1 ? break_ : continue_)({}); });
        return;
      case loop: for_(0, common % 4, [&](const u32& /*pass*/) { run(step.inner); });
    }
  }

  team<3> all;
  word members;
  view<word> rows;
  i64 number;
  u32 common = number * 77 + 1;
  per_member<word> own = common;
  std::array<team_array<word, shared_words>, 2> arrays{};
};

class team_trial {
 public:
  explicit team_trial(std::uint64_t seed) : seed_(seed) {
    constexpr std::array<detail::team_extents, 9> shapes{
        {{1, 1, 1}, {1, 1, 7}, {1, 1, 32}, {1, 1, 64}, {1, 1, 300}, {1, 5, 8}, {1, 17, 17}, {2, 3, 16}, {3, 4, 1}}};
    std::mt19937 random(seed);
    const detail::team_extents shape = shapes.at(random() % shapes.size());
    const auto members = static_cast<word>(shape[0] * shape[1] * shape[2]);
    std::vector<team_step> steps = random_steps(random, 0, false);
    steps.push_back({team_step::kind::phase, {0, 1, 2, 0, 0, 2}});
    found_ = testing::tabulate<word>(team_count * 2 * members, [&](auto) { return random(); });
    expected_ = found_;
    for (word number = 0; number < team_count; ++number)
      plain_team{members, &expected_[std::size_t{2} * number * members], number * 77 + 1}.run(steps);

    recorded_ = ir::record_trace([&] {
      const i64 number(detail::record_index());
      detail::record_team(shape, {});
      traced_team{team<3>(shape), members, found_, number}.run(steps);
    });
    ir::launch_layout layout;
    ir::find_layout(layout, 1, range, recorded_.arrays);
    kernel = ir::to_function(recorded_, {}, layout, {});
    for (const detail::memory& array : recorded_.arrays)
      recorded_.values.push_back(static_cast<std::uint64_t>(array.count));
    if (seed % 3 == 0) guard_every_access();
    bound = {recorded_.values, recorded_.arrays};
  }

  /// In two chunks, each of which is given only its own regions.
  void run(devices::executable& code) const {
    for (const auto& [from, to] : {ir::interval{0, 2}, ir::interval{2, team_count}}) {
      const ir::footprint regions = ir::find_footprint(kernel, ir::outline(kernel), bound, range, from, to);
      code.run({bound, range, from, to, &regions});
    }
  }

  [[nodiscard]] ::testing::AssertionResult is_right() const {
    if (found_ == expected_) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "seed " << seed_ << "\n" << ir::to_string(kernel);
  }

  const ir::box range{.last = {1, 1, team_count}};
  ir::function kernel;
  ir::bindings bound;

 private:
  void guard_every_access() {
    std::vector<bool> wanted(kernel.size());
    for (ir::id at = 0; at < kernel.size(); ++at)
      wanted[at] = ir::is_access(kernel[at].code) && !kernel.array_of(at).per_member && !kernel.array_of(at).is_scratch;
    kernel = ir::guard_accesses(kernel, wanted, false);
    faults_.bind(kernel, range, {}, recorded_.values, recorded_.arrays);
  }

  std::uint64_t seed_;
  std::vector<word> found_;
  std::vector<word> expected_;
  ir::trace recorded_;
  ir::fault_record faults_;
};

TEST(random_teams, the_interpreter_agrees_with_plain_loops_and_finds_no_race) {
  for (const std::uint64_t seed : seeds(150)) {
    const team_trial t(seed);
    const ir::outline shape(t.kernel);
    const ir::origin source;
    ASSERT_NO_THROW(ir::refuse_races_in_phases({t.kernel, shape, t.bound, t.range, source, {}})) << "seed " << seed;
    ASSERT_NO_THROW(ir::interpret(t.kernel, t.bound, t.range, source, ir::races::report)) << "seed " << seed;
    ASSERT_TRUE(t.is_right());
  }
}

TEST(random_teams, so_does_simd_code) {
  for (const std::uint64_t seed : seeds(20)) {
    const team_trial t(seed);
    t.run(*fuzz::compile_with_any_plan(t.kernel, seed, simd::this_cpu()));
    ASSERT_TRUE(t.is_right());
  }
}

TEST(random_teams, so_does_a_device) {
  for (const std::uint64_t seed : seeds(6)) {
    const team_trial t(seed);
    t.run(*fuzz::device_under_test().compile(t.kernel, {}));
    ASSERT_TRUE(t.is_right());
  }
}

}  // namespace
}  // namespace yoke::fuzz_of_teams
