// Under mpirun: launches shared between ranks, beside each rank alone and beside a stencil written with MPI by hand.

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <yoke/mpi.hpp>

#include "one_core_each.hpp"
#include "suite/kernels.hpp"
#include "suite/race.hpp"

namespace {

void print_row(const std::string& row) {
  if (yoke::this_rank() == 0) fmt::print("{}\n", row);
}

/// Each round's seconds on the slowest rank.
std::vector<suite::timings> race_in_step(std::vector<std::function<void()>> rivals, int rounds) {
  for (auto& rival : rivals) rival = [run = rival] { run(), MPI_Barrier(MPI_COMM_WORLD); };
  suite::race(rivals, 8);
  return suite::race(rivals, rounds);
}

/// The ideal is the sum of the ranks' speeds while each runs the whole launch by itself, all at once.
template <class Problem>
void race_kernel(std::string_view name, double size) {
  Problem shared(size);
  Problem own = shared;
  const yoke::options on_host{.devices = "host"};
  suite::timings alone;
  const auto run_alone = [&] {
    std::thread([&] { alone.push_back(suite::solve(own, on_host).shares.at(0).seconds); }).join();
  };
  constexpr int rounds = 21;
  const suite::timings together = race_in_step({[&] { suite::solve(shared, on_host); }, run_alone}, rounds)[0];
  if (shared.result() != own.result()) throw std::runtime_error("the results differ");
  std::vector<double> rates;
  for (const double seconds : std::span(alone).last(rounds)) rates.push_back(1 / seconds);
  MPI_Allreduce(MPI_IN_PLACE, rates.data(), rounds, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  for (std::size_t k = 0; k < rates.size(); ++k) rates[k] = 1 / rates[k] / together[k];
  print_row(fmt::format("| {} | {:.1f} | {:.1f} | {:.2f} |", name, 1e3 * suite::median(together),
                        1e3 * suite::median(alone), suite::median(rates)));
}

/// Each rank has its rows, with a row of halo above and below.
class stencil_by_hand {
 public:
  explicit stencil_by_hand(int side)
      : pitch_(side + 2), rows_(side / yoke::rank_count()), now_(static_cast<std::size_t>((rows_ + 2) * pitch_)) {
    for (std::int64_t k = 0; float& cell : now_)
      cell = static_cast<float>((yoke::this_rank() * rows_ * pitch_ + k++) % 251);
    next_ = now_;
  }

  void step() {
    const int above = yoke::this_rank() == 0 ? MPI_PROC_NULL : yoke::this_rank() - 1;
    const int below = yoke::this_rank() + 1 == yoke::rank_count() ? MPI_PROC_NULL : yoke::this_rank() + 1;
    const auto shift = [&](std::int64_t sent, int to, std::int64_t received, int from) {
      MPI_Sendrecv(now_.data() + sent * pitch_, static_cast<int>(pitch_), MPI_FLOAT, to, 0,
                   now_.data() + received * pitch_, static_cast<int>(pitch_), MPI_FLOAT, from, 0, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
    };
    shift(1, above, rows_ + 1, below);
    shift(rows_, below, 0, above);
    for (std::int64_t row = 1; row <= rows_; ++row) {
      const float* __restrict in = now_.data() + row * pitch_;
      float* __restrict out = next_.data() + row * pitch_;
      for (std::int64_t col = 1; col < pitch_ - 1; ++col)
        out[col] = 0.25F * (in[col - pitch_] + in[col + pitch_] + in[col - 1] + in[col + 1]);
    }
    std::swap(now_, next_);
  }

  [[nodiscard]] bool agrees_with(const yoke::buffer<float>& grid) const {
    const auto own =
        std::span(now_).subspan(static_cast<std::size_t>(pitch_), static_cast<std::size_t>(rows_ * pitch_));
    return std::ranges::equal(
        own, grid.read_span(static_cast<std::size_t>((yoke::this_rank() * rows_ + 1) * pitch_), own.size()));
  }

 private:
  std::int64_t pitch_;
  std::int64_t rows_;
  std::vector<float> now_;
  std::vector<float> next_;
};

void race_stencil(int side, int steps) {
  const std::int64_t pitch = side + 2;
  yoke::buffer<float> now(pitch * pitch);
  yoke::buffer<float> next(now.size());
  yoke::parallel_for(now.size(), [&](auto i) { next[i] = now[i] = yoke::cast<float>(i % 251); });
  const yoke::kernel relax{
      [pitch](const yoke::i64& row, const yoke::i64& col, yoke::span<const float> in, yoke::span<float> out) {
        const yoke::i64 at = (row + 1) * pitch + col + 1;
        out[at] = 0.25F * (in[at - pitch] + in[at + pitch] + in[at - 1] + in[at + 1]);
      }};
  stencil_by_hand peer(side);
  const auto own_steps = [&] {
    for (int k = 0; k < steps; ++k, std::swap(now, next))
      yoke::parallel_for(yoke::range2{side, side}, relax(now, next), {.devices = "host"});
  };
  const auto peer_steps = [&] {
    for (int k = 0; k < steps; ++k) peer.step();
  };
  const std::vector<suite::timings> seconds = race_in_step({own_steps, peer_steps}, 21);
  if (!peer.agrees_with(now)) throw std::runtime_error("the stencils differ");
  std::vector<double> ratios = seconds[0];
  for (std::size_t k = 0; k < ratios.size(); ++k) ratios[k] /= seconds[1][k];
  print_row(fmt::format("| {}² | {:.1f} | {:.1f} | {:.2f} |", side, 1e6 * suite::median(seconds[0]) / steps,
                        1e6 * suite::median(seconds[1]) / steps, suite::median(ratios)));
}

int run_races(int /*argc*/, char** /*argv*/) {
  const yoke::mpi::session job;
  job.run([] {
    print_row("| Kernel | Shared (ms) | One rank (ms) | Of the ideal |\n|---|---|---|---|");
    race_kernel<suite::mandelbrot>("Mandelbrot", 2);
    race_kernel<suite::nbody>("N-body", 8);
    race_kernel<suite::matmul>("Matrix product", 2);
    race_kernel<suite::black_scholes>("Black-Scholes", 2);
    print_row("\n| Stencil | Yoke (µs a step) | By hand | Yoke / by hand |\n|---|---|---|---|");
    for (const int side : {8192, 2048, 512, 48}) race_stencil(side, std::clamp(40'000'000 / side / side, 4, 1000));
  });
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run_races, argc, argv); }
