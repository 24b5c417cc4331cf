// Runs under mpirun, with any number of ranks. A failed expectation must not end a test, or the ranks would part.

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <yoke/mpi.hpp>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

struct mpi_environment : ::testing::Environment {
  void SetUp() override {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  void TearDown() override { MPI_Finalize(); }
};
const auto* const environment = ::testing::AddGlobalTestEnvironment(new mpi_environment);

class ranks : public ::testing::Test {
 protected:
  [[nodiscard]] static bool is_last() { return this_rank() == rank_count() - 1; }

  std::optional<mpi::session> job{std::in_place};
};

/// Runs `compute` alone, and then shared: on the host, and on each rank's devices with real copies.
template <class Compute>
void expect_as_on_one_machine(const Compute& compute) {
  decltype(compute()) alone;
  std::thread([&] { alone = compute(); }).join();
  for (const char* devices : {"auto", "all"}) {
    const scoped_variable setting("YOKE_DEVICES", devices);
    const scoped_variable split("YOKE_SCHEDULE", "even");
    EXPECT_TRUE(compute() == alone) << "on " << devices;
  }
}

TEST_F(ranks, each_runs_a_part_and_all_get_a_views_results) {
  for (const std::int64_t count : {0, 1, 3, 100'003}) {
    std::vector<std::int64_t> squares(static_cast<std::size_t>(count));
    const view out{squares};
    const report launch = parallel_for(range{-2, count - 2}, [&](auto i) { out[i + 2] = i * i; });
    EXPECT_EQ(squares, tabulate<std::int64_t>(count, [](auto k) { return (k - 2) * (k - 2); }));
    if (count < 1000 || rank_count() == 1) continue;
    const rank_share& own = launch.ranks.at(static_cast<std::size_t>(this_rank()));
    EXPECT_EQ(launch.shares.at(0).items, own.items);
    EXPECT_EQ(launch.shares.at(0).first, own.first);
    EXPECT_GT(own.items, 0);
    EXPECT_LT(own.items, count);
  }
}

TEST_F(ranks, all_name_the_lowest_item_that_any_finds_out_of_bounds) {
  std::vector places = counting(100'000, 0);
  places[99'000] = places[99'999] = -1;
  std::vector<int> out(places.size(), 7);
  const auto gather = [&](auto i) { view{out}[i] = view{places}[view{places}[i]]; };
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(out.size(), gather); }), HasSubstr("(at item 99000)"));
  EXPECT_EQ(out[98'999] + out[99'000], 98'999 + 7);
}

TEST_F(ranks, every_kind_of_write_gives_the_bits_of_one_machine) {
  expect_as_on_one_machine([] {
    constexpr int side = 131;
    buffer<int> grid(side * side);
    buffer<int> turned(grid.size());
    std::vector<int> scattered(grid.size(), -1);
    std::vector<int> counts(7, 100);
    std::vector<int> chained(5);
    const auto scatter = disjoint(view{scattered});
    const view histogram{counts};
    const view chain{chained};
    parallel_for(range3{1, side, side}, [&](auto, auto row, auto col) { grid[row * side + col] = row * 1000 + col; });
    parallel_for(range2{side, side}, [&](auto row, auto col) {
      const i64 at = row * side + col;
      turned[col * side + row] = grid[at];
      if_(at % 3 != 0, [&] { scatter[at * 7 % (side * side)] = grid[(at * at) % (side * side)]; });
      atomic_add(histogram[grid[at] % 7], 1);
    });
    parallel_for(5, [&](auto i) { chain[turned[i] / 1000] = grid[i + 9000]; });
    return std::vector{turned.to_vector(), scattered, counts, chained};
  });
}

TEST_F(ranks, reductions_algorithms_and_opencl_c_give_the_bits_of_one_machine) {
  const opencl_kernel add{
      "__kernel void add(__global const float* in, __global float* out) {"
      "  int i = get_global_id(0); out[i] = in[i] + in[max(i - 1, 0)] + i + get_global_size(0); }",
      "add"};
  expect_as_on_one_machine([&] {
    buffer<float> x(256 * 1024);
    buffer<float> y(x.size());
    parallel_for(x.size(), [&](auto i) { x[i] = cast<float>(i * 7919 % 10007) / 3; });
    parallel_for(x.size(), add(arg::in(x, arg::per_item(1, 1)), arg::out(y, arg::per_item())));
    const auto element = [&](auto i) { return y[i]; };
    std::vector<float> results{parallel_reduce(y.size(), sum, element),
                               static_cast<float>(parallel_reduce(y.size(), argmax, element).index)};
    inclusive_scan(y, y, sum, {.devices = "host"});
    sort_by_key(x, y, {.devices = "host"});
    results.push_back(parallel_reduce(y.size(), sum, element));
    return std::pair(results, y.to_vector());
  });
}

TEST_F(ranks, only_the_written_field_of_a_struct_travels) {
  struct record {
    std::int64_t own;
    int value;
  };
  std::vector<record> records(5000, {this_rank(), this_rank() * 3});
  const auto values = view{records}.field(&record::value);
  parallel_for(records.size(), [&](auto i) { values[i] = i % 4; });
  for (int k = 0; const record& each : records)
    EXPECT_EQ(std::pair(each.own, each.value), std::pair(std::int64_t{this_rank()}, k++ % 4));
}

TEST_F(ranks, a_stencil_exchanges_only_halos_and_touches_only_its_own_memory) {
  const auto peak_bytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024;
  };
  constexpr std::int64_t cols = 4096;
  constexpr std::int64_t rows = 8192;
  const std::int64_t before = peak_bytes();
  buffer<int> now(rows * cols);
  buffer<int> next(now.size());
  std::int64_t first = 0;
  for (int step = 0; step < 6; ++step, std::swap(now, next)) {
    const report launch = parallel_for(range2{rows - 2, cols}, [&](auto row, auto col) {
      next[(row + 1) * cols + col] = now[row * cols + col] + now[(row + 2) * cols + col] + 1;
    });
    if (rank_count() == 1) continue;
    // Rows also move when the shares follow the ranks' speeds.
    const rank_share& own = launch.ranks.at(static_cast<std::size_t>(this_rank()));
    EXPECT_TRUE(this_rank() > 0 || own.items != std::exchange(first, own.items) || own.bytes_received <= 2 * cols * 4);
    if (step == 0) {
      EXPECT_LT(peak_bytes() - before, 4 * own.items + (48 << 20));
    }
  }
  std::array<int, 1> middle{};
  now.read(rows / 2 * cols, middle);
  EXPECT_EQ(middle[0], 63);
}

TEST_F(ranks, a_captured_value_that_moves_a_read_moves_what_is_exchanged) {
  buffer<int> from(2000);
  buffer<int> to(1000);
  for (const int shift : {0, 1, 900, 1, 400}) {
    parallel_for(from.size(), [&](auto i) { from[i] = i * shift; });
    parallel_for(to.size(), [&](auto i) { to[i] = from[i + shift]; });
    EXPECT_EQ(to.to_vector(), tabulate<int>(1000, [&](auto k) { return (k + shift) * shift; }));
  }
}

TEST_F(ranks, one_may_read_a_buffer_alone_and_all_may_write_it) {
  buffer<int> numbers(100'000);
  const auto increment = [&] { parallel_for(numbers.size(), [&](auto i) { numbers[i] += 1; }); };
  increment();
  if (is_last()) {
    EXPECT_EQ(numbers.to_vector(), std::vector(100'000, 1));
  }
  numbers.write(5, std::vector{10});
  increment();
  numbers.write_span(99'999, 1)[0] += 20;
  EXPECT_EQ(parallel_reduce(numbers.size(), sum, [&](auto i) { return numbers[i]; }), 200'029);
  EXPECT_EQ(parallel_for_async(1, [&](auto i) { numbers[i] = 7; }).wait().ranks.size(),
            rank_count() == 1 ? 0 : rank_count());
  increment();
  if (rank_count() == 1) return;
  std::string refusal;
  std::thread([&] { refusal = message_of<usage_error>([&] { std::ignore = numbers.to_vector(); }); }).join();
  EXPECT_THAT(refusal, HasSubstr("are spread over the ranks"));
  const bool reads_late = this_rank() == 0;
  if (reads_late) {
    EXPECT_EQ(numbers.to_vector()[0], 8);
  }
  job.reset();
  if (!reads_late) {
    EXPECT_THAT(message_of<data_lost_error>([&] { std::ignore = numbers.to_vector(); }),
                HasSubstr("when the session ended"));
  }
}

TEST_F(ranks, input_that_only_some_have_is_refused_and_what_is_not_read_may_differ) {
  if (rank_count() == 1) GTEST_SKIP() << "it takes two";
  std::vector<float> table(6000, this_rank() == 0 ? 1.0F : 0.0F);
  std::vector<float> out(1000, static_cast<float>(this_rank()));
  const auto copy_column = [&](const auto& from) { parallel_for(1000, [&](auto i) { view{out}[i] = from[6 * i]; }); };
  const buffer<float> kept(table);
  EXPECT_THAT(message_of<rank_error>([&] { copy_column(view{table}); }), HasSubstr("the data that a kernel reads"));
  EXPECT_THAT(message_of<rank_error>([&] { copy_column(kept); }), HasSubstr("the data that a kernel reads"));
  for (std::size_t k = 0; k < table.size(); k += 6) table[k] = 2;
  copy_column(view{table});
  EXPECT_THAT(out, Each(2));
}

TEST_F(ranks, the_child_of_a_fork_launches_alone_and_ends_without_the_others) {
  std::vector<int> out(1000);
  if (const pid_t child = fork(); child == 0) {
    parallel_for(1000, [&](auto i) { view{out}[i] = 1; }, {.devices = "host"});
    job.reset();
    _exit(std::ranges::count(out, 1) == 1000 ? 0 : 1);
  } else {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

TEST_F(ranks, all_learn_of_a_disagreement_and_can_go_on) {
  if (rank_count() == 1) GTEST_SKIP() << "it takes two";
  const int odd = is_last() ? 1 : 0;
  buffer<int> same(100);
  buffer<int> other(100 + odd);
  const auto fill = [&](int count, buffer<int>& target, int value) {
    parallel_for(count, [&](auto i) { target[i] = value; });
  };
  const auto complaint = [](const auto& action) { return message_of<rank_error>(action); };
  EXPECT_THAT(complaint([&] { fill(99 + odd, same, 1); }),
              AllOf(HasSubstr("range"), HasSubstr("with 99 items"), HasSubstr("with 100 items")));
  EXPECT_THAT(complaint([&] { fill(odd, same, 1); }), HasSubstr("with 0 items"));
  EXPECT_THAT(complaint([&] { fill(100, other, 1); }), AllOf(HasSubstr("sizes"), HasSubstr("of 101 elements")));
  EXPECT_THAT(complaint([&] { fill(100, same, odd); }), HasSubstr("a value"));
  EXPECT_THAT(complaint([&] { odd == 1 ? void(parallel_for(100, [&](auto i) { same[i] = i; })) : fill(100, same, 1); }),
              HasSubstr("a launch's kernel"));
  fill(100, same, 5);
  EXPECT_THAT(complaint([&] { odd == 1 ? same.write(0, std::vector(100, 0)) : fill(100, same, 1); }),
              HasSubstr("writes elements 0 to 99"));
  EXPECT_EQ(same.to_vector(), std::vector(100, 5));
  if (odd == 1) return;
  EXPECT_THAT(complaint([&] { fill(100, same, 1); }), HasSubstr("has ended its session"));
}

TEST_F(ranks, an_exception_on_one_reaches_all) {
  const bool fails = is_last();
  const auto trip = [&] {
    if (fails) throw std::runtime_error("tripped");
  };
  buffer<int> numbers(1000);
  const auto fill = [&](auto i) { numbers[i] = 1; };
  const std::vector<std::function<void()>> actions{
      [&] { parallel_for(1000, [&](auto i) { trip(), fill(i); }); },
      [&] { parallel_for(1000, fill, {.progress = [&](auto, auto) { trip(); }}); },
      [&] { parallel_for(1000, [&](std::int64_t /*i*/) { trip(); }); },
      [&] { std::ignore = parallel_reduce(1000, sum, [&](auto i) { return trip(), i; }); },
      [&] { job->run([&] { trip(), parallel_for(1000, fill); }); },
      [&] { job->run(trip); }};
  const std::string start = fails ? "" : "rank " + std::to_string(rank_count() - 1) + " failed";
  for (const auto& action : actions)
    EXPECT_THAT(message_of<std::runtime_error>(action), AllOf(::testing::StartsWith(start), HasSubstr("tripped")));
  const std::stop_source stop;
  if (fails) stop.request_stop();
  EXPECT_THROW(parallel_for(1000, fill, {.stop = stop.get_token()}), cancelled_error);
  EXPECT_EQ(parallel_reduce(1000, sum, [](auto i) { return i; }), 499'500);
}

TEST_F(ranks, they_divide_the_machines_cores_and_devices) {
  std::array<unsigned, 3> own{host_threads(), 0, 0};
  buffer<int> numbers(100'000);
  for (const share& part :
       parallel_for(numbers.size(), [&](auto i) { numbers[i] = 1; }, {.devices = "opencl"}).shares) {
    if (part.device != "host") ++own.at(part.device == "opencl:0" ? 1 : 2);
  }
  std::array<unsigned, 3> all{};
  MPI_Allreduce(own.data(), all.data(), 3, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_LE(all[0], std::max(std::thread::hardware_concurrency(), static_cast<unsigned>(rank_count())));
  EXPECT_EQ(std::pair(all[1], all[2]), std::pair(1U, 1U));
}

// jobs_test.cpp gives each rank its cards, and says what it should get.
TEST_F(ranks, DISABLED_each_gets_its_cards) {
  const char* const expected = std::getenv("YOKE_TEST_CARDS");
  buffer<int> numbers(100'000);
  const auto devices_of = [&](const options& settings) {
    std::string used;
    for (const share& part : parallel_for(numbers.size(), [&](auto i) { numbers[i] = 1; }, settings).shares)
      used += part.device;
    return used;
  };
  EXPECT_EQ(devices_of({}), "host");
  EXPECT_EQ(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), nullptr) << "A short program loads no driver.";
  EXPECT_STREQ(devices_of({.devices = "cuda", .schedule = schedule::even}).c_str(), expected);
}

TEST_F(ranks, a_communicator_keeps_its_ranks_to_themselves) {
  EXPECT_THROW(mpi::session(), usage_error);
  const int half = this_rank() % 2;
  const int members = (rank_count() + 1 - half) / 2;
  job.reset();
  MPI_Comm some = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, half, 0, &some);
  job.emplace(some);
  EXPECT_EQ(rank_count(), members);
  EXPECT_EQ(parallel_reduce(100'000 + half, sum, [](auto) { return 1; }), 100'000 + half);
  MPI_Comm_free(&some);
}

}  // namespace
}  // namespace yoke::testing
