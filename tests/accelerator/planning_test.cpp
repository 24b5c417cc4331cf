// Plans are values, so these tests have no device.

#include "api/launching.hpp"
#include "planning/launch_plan.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

using devices::place;
using runtime::stay;

constexpr std::uint64_t plenty = std::uint64_t{1} << 40;

const device_info large_gpu{.type = device_type::gpu,
                            .units = std::vector<compute_unit>(132),
                            .largest_work_group = 1024,
                            .largest_work_group_extents = {1024, 1024, 64}};

/// A launch up to the point where it would run.
class traced_launch {
 public:
  template <class Body>
  traced_launch(std::int64_t items, const Body& body)
      : call_(runtime::open_launch(range(0, items).space(), given_, {})) {
    space_.recorded = ir::record_trace([&] { body(i64(detail::record_parameter(ir::scalar::i64))); });
    runtime::program shaped(space_.recorded);
    code_ = runtime::bind(shaped, space_, call_);
    buffers_.resize(code_->kernel.arrays.size());
  }

  /// The alias set that has this element.
  [[nodiscard]] std::size_t alias_of(const void* first) const {
    return static_cast<std::size_t>(std::ranges::find(call_.bound.arrays, first, &detail::memory::data) -
                                    call_.bound.arrays.begin());
  }
  void treat_as_buffer(std::span<const int> elements) {
    buffers_[alias_of(elements.data())].bytes = bytes_of(elements);
  }

  [[nodiscard]] std::optional<runtime::launch_plan> whole(const runtime::device_limits& limits) const {
    return plan_launch(*code_, call_, buffers_, limits, {large_gpu, code_->kernel, 1024});
  }
  [[nodiscard]] runtime::memory_plan memory(const runtime::device_limits& limits) const {
    return plan_memory(*code_, call_, runtime::survey(*code_, call_, 1), buffers_, limits);
  }
  [[nodiscard]] const ir::function& kernel() const { return code_->kernel; }

  static ir::interval bytes_of(std::span<const int> elements) {
    const auto first = reinterpret_cast<std::intptr_t>(elements.data());
    return {first, first + static_cast<std::int64_t>(elements.size_bytes())};
  }

 private:
  options given_;
  runtime::workspace space_;
  runtime::launch call_;
  std::shared_ptr<runtime::kernel_state> code_;
  std::vector<runtime::buffer_facts> buffers_;
};

TEST(planning, a_view_gets_a_window_of_just_what_is_touched_and_a_buffer_stays) {
  std::vector<int> in(2000);
  std::vector<int> out(2000);
  traced_launch launch(1000, [&](auto i) { view{out}[i + 10] = view{in}[i] + view{in}[i + 2]; });
  launch.treat_as_buffer(out);
  const runtime::launch_plan plan = launch.whole({.budget = plenty, .largest_block = plenty}).value();

  const devices::transfer_plan& read = plan.chunk.transfers[launch.alias_of(in.data())];
  EXPECT_EQ(read.where, place::window);
  EXPECT_EQ(ir::intervals_around(read.uploads), traced_launch::bytes_of(std::span(in).first(1002)));
  EXPECT_THAT(read.downloads, IsEmpty());
  const devices::transfer_plan& written = plan.chunk.transfers[launch.alias_of(out.data())];
  EXPECT_EQ(written.where, place::resident);
  EXPECT_TRUE(written.needed.empty());
  EXPECT_EQ(written.written, traced_launch::bytes_of(std::span(out).subspan(10, 1000)));
  ASSERT_EQ(plan.chunk.commands.size(), 1);
  EXPECT_EQ(plan.chunk.commands[0].items.items(), 1000);
}

TEST(planning, with_little_memory_a_common_table_stays_and_three_chunks_of_the_rest_fit) {
  std::vector<int> table(10'000);
  std::vector<int> keys(1'000'000);
  traced_launch launch(std::ssize(keys), [&](auto i) { view{keys}[i] = view{table}[view{keys}[i]]; });
  launch.treat_as_buffer(keys);
  const runtime::device_limits limits{.budget = 1'000'000, .largest_block = 500'000};
  EXPECT_FALSE(launch.whole(limits));
  const runtime::memory_plan plan = launch.memory(limits);
  EXPECT_EQ(plan.aliases[launch.alias_of(table.data())].how_long, stay::for_the_launch);
  EXPECT_EQ(plan.aliases[launch.alias_of(keys.data())].how_long, stay::for_a_chunk);
  EXPECT_EQ(plan.depth, 3);
  EXPECT_THAT(plan.most_items * 3 * 4 + 40'000, AllOf(::testing::Le(1'000'000), ::testing::Gt(500'000)));
}

TEST(planning, intervals_that_share_a_page_share_a_wrapping) {
  using ir::interval;
  EXPECT_THAT(runtime::plan_wrappings({{20'000, 20'001}, {4100, 5000}, {}, {5004, 9000}}),
              ElementsAre(interval{4096, 9024}, interval{16'384, 20'032}));
}

TEST(planning, the_commands_cover_a_range_of_any_length_within_a_gpus_limits) {
  std::vector<int> out(1);
  const traced_launch launch(1, [&](auto i) { view{out}[i] = 1; });
  const devices::launch_shapes shapes(large_gpu, launch.kernel(), 1024);
  for (const ir::box range : {ir::box{.last = {1, 1, 5'000'000'000}}, ir::box{.last = {1, 20'000'000, 3}}}) {
    std::int64_t items = 0;
    for (const devices::launch_shape& command : shapes.commands_for(range, {1, range.items()})) {
      items += command.items.items();
      EXPECT_LT(command.items.extent(2), std::int64_t{1} << 31);
      EXPECT_LT(command.items.extent(1) / command.group[1], 65'535);
    }
    EXPECT_EQ(items, range.items() - 1);
  }
}

}  // namespace
}  // namespace yoke::testing
