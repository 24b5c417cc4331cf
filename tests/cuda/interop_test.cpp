// Buffers in the hands of the program's own CUDA code, which here calls the driver directly.

#include "cuda/on_stand_in.hpp"

namespace yoke::testing {
namespace {

using stand_in::device_address;

device_address address_of(const int* elements) { return reinterpret_cast<device_address>(elements); }

/// An allocation of the program's, and a stream for it.
class programs_array {
 public:
  explicit programs_array(const std::vector<int>& values, int device = 0) : context_(device), count_(values.size()) {
    stand_in::cuStreamCreate(&stream, 0);
    stand_in::cuMemAlloc_v2(&first, bytes());
    stand_in::cuMemcpyHtoDAsync_v2(first, values.data(), bytes(), stream);
  }
  ~programs_array() {
    stand_in::cuStreamDestroy_v2(stream);
    stand_in::cuMemFree_v2(first);
  }
  programs_array(const programs_array&) = delete;
  programs_array& operator=(const programs_array&) = delete;

  [[nodiscard]] std::size_t bytes() const { return count_ * sizeof(int); }
  [[nodiscard]] int* data() const { return std::bit_cast<int*>(first); }
  [[nodiscard]] std::vector<int> values() const {
    std::vector<int> copy(count_);
    stand_in::cuMemcpyDtoHAsync_v2(copy.data(), first, bytes(), stream);
    return copy;
  }

  device_address first = 0;
  CUstream_st* stream = nullptr;

 private:
  programs_context context_;
  std::size_t count_;
};

std::uint64_t bytes_over_the_link() { return control().bytes_uploaded + control().bytes_downloaded; }

TEST(interop, a_span_lends_the_cards_own_copy_and_its_end_waits_for_any_stream) {
  if (!on_stand_in()) return;
  const programs_array sevens(std::vector(1000, 7));
  const programs_array seen(std::vector(1000, 0));
  buffer<int> values(1000);
  increment(values);
  const std::uint64_t before = bytes_over_the_link();
  {
    const device_span<const int> lent = values.read_span_on("cuda:0");
    EXPECT_EQ(lent.size(), 1000);
    stand_in::cuMemcpyDtoDAsync_v2(seen.first, address_of(lent.data()), seen.bytes(), lent.stream());
  }
  {
    const device_span<int> lent = values.write_span_on("cuda:0");
    stand_in::cuMemcpyDtoDAsync_v2(address_of(lent.data()), sevens.first, 2000, sevens.stream);
  }
  increment(values);
  EXPECT_EQ(bytes_over_the_link(), before);
  EXPECT_THAT(seen.values(), Each(1));
  EXPECT_EQ(values.to_vector(), tabulate<int>(1000, [](auto k) { return k < 500 ? 8 : 2; }));
}

TEST(interop, a_span_gathers_the_latest_values_from_wherever_they_are) {
  if (!on_stand_in("cards=2")) return;
  const programs_array seen(std::vector(900, 0));
  buffer<int> values(counting<int>(900));
  increment(values, {.devices = "host,cuda:1,opencl:0", .schedule = schedule::even});
  parallel_for_async(900, [&](auto i) { values[i] += 1; }, {.devices = "host,cuda:1", .schedule = schedule::even});
  stand_in::cuMemcpyDtoDAsync_v2(seen.first, address_of(values.read_span_on("cuda:0").data()), seen.bytes(),
                                 seen.stream);
  EXPECT_EQ(seen.values(), counting<int>(900, 2));
}

TEST(interop, what_would_race_with_a_span_is_refused_with_its_line) {
  if (!on_stand_in()) return;
  buffer<int> values(1000);
  const auto expect_refused = [](int line, const auto& action) {
    EXPECT_THAT(message_of<usage_error>(action), HasSubstr("the span from " + at_line(line)));
  };
  {
    const auto lent = values.write_span_on("cuda:0");
    const int line = __LINE__ - 1;
    expect_refused(line, [&] { increment(values); });
    expect_refused(line, [&] { return values.to_vector(); });
    expect_refused(line, [&] { return values.read_span_on("cuda:0"); });
  }
  {
    const auto lent = values.read_span_on("cuda:0");
    expect_refused(__LINE__ - 1, [&] { values.write(0, std::vector{1}); });
    EXPECT_EQ(values.read_span_on("cuda:0").data(), lent.data());
    EXPECT_EQ(parallel_reduce(1000, sum, [&](auto i) { return values[i] + 1; }, on_card), 1000);
  }
  const auto on_host = values.write_span();
  expect_refused(__LINE__ - 1, [&] { return values.read_span_on("cuda:0"); });
  EXPECT_THAT(message_of<usage_error>([&] { return values.read_span_on("opencl:0"); }),
              HasSubstr("Use one of these: cuda:0."));
}

TEST(interop, a_lent_copy_stays_while_others_make_room_and_makes_room_itself) {
  if (!on_stand_in("megabytes=2")) return;
  buffer<int> first(300'000);
  buffer<int> second(300'000);
  increment(first);
  const programs_array seen(std::vector(10, 0));
  const auto lent = second.write_span_on("cuda:0");
  increment(first);
  stand_in::cuMemcpyDtoDAsync_v2(seen.first, address_of(lent.data()), seen.bytes(), seen.stream);
  EXPECT_THAT(seen.values(), Each(0));
  EXPECT_EQ(std::ranges::count(first.to_vector(), 2), 300'000);
}

TEST(interop, a_failure_of_the_programs_own_kernel_loses_what_it_could_write) {
  if (!on_stand_in()) return;
  buffer<int> read(counting<int>(10));
  buffer<int> written(10);
  {
    const auto source = read.read_span_on("cuda:0");
    const auto target = written.write_span_on("cuda:0");
    control().arm(1, stand_in::fault::sticky);
  }
  EXPECT_EQ(read.to_vector(), counting<int>(10));
  EXPECT_THAT(message_of<data_lost_error>([&] { return written.to_vector(); }), HasSubstr("elements 0 to 9"));
}

TEST(interop, wrapped_memory_is_used_in_place_and_has_the_latest_values_at_the_end) {
  if (!on_stand_in()) return;
  const programs_array own(counting<int>(1000));
  buffer<int> warm(1);
  increment(warm);
  {
    const std::uint64_t before = bytes_over_the_link();
    const std::int64_t allocations = control().allocations;
    auto values = buffer<int>::wrap("cuda:0", own.data() + 100, 800);
    increment(values);
    EXPECT_EQ(values.read_span_on("cuda:0").data(), own.data() + 100);
    EXPECT_EQ(bytes_over_the_link(), before);
    EXPECT_EQ(control().allocations, allocations);
    increment(values, {.devices = "host,cuda:0,opencl:0", .schedule = schedule::even});
  }
  EXPECT_EQ(own.values(), tabulate<int>(1000, [](auto k) { return k >= 100 && k < 900 ? k + 2 : k; }));
}

TEST(interop, wrapped_memory_stays_in_place_however_much_of_the_card_it_takes) {
  if (!on_stand_in("megabytes=2")) return;
  const programs_array own(std::vector(400'000, 0));
  auto values = buffer<int>::wrap("cuda:0", own.data(), 400'000);
  buffer<int> others(200'000);
  EXPECT_THAT(increment(others).notes, IsEmpty());
  const std::uint64_t before = bytes_over_the_link();
  EXPECT_EQ(shares_of(increment(values)), "cuda:0=400000");
  EXPECT_EQ(bytes_over_the_link(), before);
  EXPECT_EQ(std::ranges::count(values.to_vector(), 1), 400'000);
}

TEST(interop, a_progress_function_may_wrap_memory_and_is_refused_a_span) {
  if (!on_stand_in()) return;
  const programs_array own(std::vector(10, 0));
  const buffer<int> other(10);
  const auto meanwhile = [&](std::int64_t, std::int64_t) {
    buffer<int>::wrap("cuda:0", own.data(), 10).write(0, std::vector(10, 3));
    EXPECT_THAT(message_of<usage_error>([&] { return other.read_span_on("cuda:0"); }), HasSubstr("progress function"));
  };
  buffer<int> values(1000);
  increment(values, {.devices = "cuda:0", .progress = meanwhile});
  EXPECT_THAT(own.values(), Each(3));
}

TEST(interop, wrapped_memory_outlives_failures_of_the_card) {
  if (!on_stand_in()) return;
  const programs_array own(std::vector(1000, 0));
  {
    auto values = buffer<int>::wrap("cuda:0", own.data(), 1000);
    for (int failure = 0; failure < 3; ++failure) {
      control().arm(1, stand_in::fault::refusal, "cuLaunchKernel");
      EXPECT_EQ(shares_of(increment(values)), "host=1000");
    }
    EXPECT_EQ(shares_of(increment(values)), "cuda:0=1000");
  }
  EXPECT_THAT(own.values(), Each(4));
}

TEST(interop, memory_that_cannot_be_wrapped_is_refused_with_the_cause) {
  if (!on_stand_in("cards=2")) return;
  const programs_array own(std::vector(100, 0), 1);
  std::vector<int> on_host(100);
  const auto refusal = [](const char* device, int* elements, std::size_t count) {
    return message_of<usage_error>([&] { return buffer<int>::wrap(device, elements, count); });
  };
  EXPECT_THAT(refusal("cuda:0", on_host.data(), 100), HasSubstr("not a card's memory"));
  EXPECT_THAT(refusal("cuda:0", own.data(), 100), HasSubstr("the memory of cuda:1"));
  EXPECT_THAT(refusal("cuda:1", own.data() + 1, 100), HasSubstr("ends after 396 of those 400 bytes"));
  EXPECT_THAT(refusal("cuda:1", std::bit_cast<int*>(own.first + 1), 1), HasSubstr("not aligned"));
  EXPECT_THAT(refusal("host", own.data(), 100), HasSubstr("Use one of these: cuda:0, cuda:1."));
}

}  // namespace
}  // namespace yoke::testing
