// The simulated driver itself: it is as unkind as it says, and notices each kind of breach.

#include "accelerator/with_simulated_gpu.hpp"

namespace yoke::testing {
namespace {

using devices::block;
using devices::fence;
using devices::fence_state;
using devices::stream;

class strict_driver : public ::testing::Test {
 protected:
  static constexpr std::size_t size = 64;

  void SetUp() override { std::ranges::fill(pinned.bytes, std::byte{1}); }
  void TearDown() override {
    for (const stream each : {stream::uploads, stream::kernels, stream::downloads}) context->drain(each);
  }

  fence upload(const fence* after = nullptr) {
    return context->upload(stream::uploads, pinned.bytes.data(), memory, 0, {size}, after);
  }
  fence download(const fence* after) {
    return context->download(stream::downloads, memory, 0, &pinned.bytes[size], {size}, after);
  }
  [[nodiscard]] std::span<std::byte> arrived() const { return pinned.bytes.subspan(size); }

  std::vector<std::string> breaches;
  simulated_gpu gpu{.model = ready_gpu(), .on_breach = [this](const std::string& what) { breaches.push_back(what); }};
  std::unique_ptr<devices::driver> context = connect_to(gpu);
  devices::pinned_block pinned = context->allocate_pinned(2 * size);
  block memory = context->allocate(size);
};

TEST_F(strict_driver, results_show_only_after_a_wait_even_if_the_command_has_ended) {
  const fence up = upload();
  const fence down = download(&up);
  while (!context->has_ended(down)) nap();
  EXPECT_THAT(arrived(), Each(Not(std::byte{1})));
  EXPECT_EQ(context->wait(down).state, fence_state::done);
  EXPECT_THAT(arrived(), Each(std::byte{1}));
  EXPECT_THAT(breaches, IsEmpty());
}

TEST_F(strict_driver, commands_in_no_order_must_not_share_bytes) {
  upload();
  download(nullptr);
  EXPECT_THAT(breaches, ElementsAre("an upload and a download touch the same bytes in no order"));
}

TEST_F(strict_driver, the_host_must_not_change_or_free_what_a_command_uses) {
  const fence first = upload();
  pinned.bytes[3] = std::byte{2};
  context->wait(first);
  EXPECT_THAT(breaches, ElementsAre(HasSubstr("the host changed")));
  gpu.mishaps.push_back({0, mishap::never_ran});
  gpu.model.traits.failures_take_the_context = false;
  const fence second = upload();
  memory = {};
  context->times_of(second);
  EXPECT_THAT(breaches, ElementsAre(::testing::_, HasSubstr("freed while"), HasSubstr("times are read before")));
}

TEST_F(strict_driver, wrappings_must_not_overlap) {
  gpu.model.traits.has_host_memory = true;
  const fenced_memory pages(8192, fenced_memory::fence::before);
  const block whole = context->wrap(pages.as<std::byte>(), true);
  EXPECT_THAT(breaches, IsEmpty());
  context->wrap(pages.as<std::byte>().subspan(4096), true);
  EXPECT_THAT(breaches, ElementsAre(HasSubstr("wrap the same memory")));
}

TEST_F(strict_driver, a_pageable_copy_blocks_and_a_pinned_one_does_not) {
  gpu.model.pinned_rate = size / 0.5;
  gpu.model.pageable_rate = size / 0.01;
  const std::vector<std::byte> pageable(size);
  const fence blocking = context->upload(stream::uploads, pageable.data(), memory, 0, {size}, nullptr);
  EXPECT_TRUE(context->has_ended(blocking));
  context->wait(blocking);
  const stopped_clock stopped;
  EXPECT_FALSE(context->has_ended(upload()));
  stopped_clock::advance(1);
}

TEST_F(strict_driver, a_failed_command_holds_no_other_back_and_memory_runs_out_late) {
  gpu.model.runs_out_late = true;
  gpu.taken_by_others = gpu.model.memory_bytes;
  const fence up = upload();
  gpu.taken_by_others = 0;
  EXPECT_EQ(context->wait(download(&up)).state, fence_state::done);
  EXPECT_THAT(arrived(), Each(Not(std::byte{1})));
  EXPECT_EQ(context->wait(up).state, fence_state::failed_unrun);
}

TEST_F(strict_driver, a_failure_takes_the_context) {
  gpu.mishaps.push_back({0, mishap::failure});
  const fence up = upload();
  EXPECT_EQ(context->wait(download(&up)).state, fence_state::lost);
  EXPECT_THROW(upload(), devices::driver_error);
}

}  // namespace
}  // namespace yoke::testing
