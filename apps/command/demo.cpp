#include <fmt/format.h>
#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <yoke/machine.hpp>
#include <yoke/profile.hpp>

#include "command/commands.hpp"
#include "nearest/nearest.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

struct labelled_images {
  nearest::images images;
  std::vector<std::uint8_t> labels;
};

fs::path find_file(const fs::path& folder, const std::string& name) {
  for (const fs::path& candidate : {folder / name, folder / (name + ".gz")}) {
    if (fs::exists(candidate)) return candidate;
  }
  throw std::runtime_error(fmt::format(
      "{0} has no {1} or {1}.gz.\nInstall Debian's dataset-fashion-mnist, or name another folder with --data.",
      folder.string(), name));
}

labelled_images read_set(const fs::path& folder, const std::string& prefix) {
  const yoke::scoped_timer timer("read images");
  const fs::path images = find_file(folder, prefix + "-images-idx3-ubyte");
  const fs::path labels = find_file(folder, prefix + "-labels-idx1-ubyte");
  labelled_images set{nearest::read_images(images), nearest::read_labels(labels)};
  if (std::ssize(set.labels) != set.images.count) {
    throw std::runtime_error(fmt::format("{} has {} images, but {} has {} labels.", images.string(), set.images.count,
                                         labels.string(), set.labels.size()));
  }
  return set;
}

/// Images of Fashion-MNIST's size. Each is noise over one of ten faint patterns, which is its label.
labelled_images generate_set(std::int64_t count, unsigned seed) {
  labelled_images set{{.count = count, .rows = 28, .cols = 28}, {}};
  std::mt19937 noise(seed);
  for (std::int64_t image = 0; image < count; ++image) {
    set.labels.push_back(static_cast<std::uint8_t>(noise() % 10));
    std::minstd_rand pattern(set.labels.back() + 1U);
    for (std::int64_t pixel = 0; pixel < set.images.pixels(); ++pixel)
      set.images.bytes.push_back(static_cast<std::uint8_t>(pattern() % 64 + noise() % 192));
  }
  return set;
}

/// The images to train on, and those to test.
std::pair<labelled_images, labelled_images> sets_for(const demo_settings& settings) {
  const fs::path folder = settings.folder.empty() ? "/usr/share/datasets/fashion-mnist" : settings.folder;
  if (!settings.folder.empty() || fs::exists(folder)) return {read_set(folder, "train"), read_set(folder, "t10k")};
  fmt::print("Fashion-MNIST is not installed, so the images are generated. --data names a folder of real ones.\n");
  return {generate_set(60'000, 1), generate_set(10'000, 2)};
}

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void print_result(std::string_view who, const std::vector<std::int64_t>& indices, const labelled_images& train,
                  const labelled_images& test, double seconds) {
  int right = 0;
  for (std::size_t k = 0; k < indices.size(); ++k) {
    if (train.labels[static_cast<std::size_t>(indices[k])] == test.labels[k]) ++right;
  }
  fmt::print("{:<13} {} of {} right ({:.1f}%), index sum {}, {:.3f} s\n", who, right, indices.size(),
             100.0 * right / static_cast<double>(indices.size()), std::reduce(indices.begin(), indices.end()), seconds);
}

void print_shares(const yoke::report& launch) {
  std::int64_t items = 0;
  for (const yoke::share& share : launch.shares) items += share.items;
  for (const yoke::share& share : launch.shares) {
    fmt::print("  {:<11} {:.1f}% of the search ({} items) in {:.3f} s\n", share.device,
               100 * static_cast<double>(share.items) / static_cast<double>(items), share.items, share.seconds);
  }
  for (const auto& [device, reason] : launch.left_out) fmt::print("  {:<11} left out: {}\n", device, reason);
  for (const std::string& note : launch.notes) fmt::print("  note: {}\n", note);
}

}  // namespace

void run_demo(const demo_settings& settings) {
  auto [train, test] = sets_for(settings);
  test.images.count = std::min(test.images.count, settings.queries);
  test.images.bytes.resize(static_cast<std::size_t>(test.images.count * test.images.pixels()));
  fmt::print("The nearest of {} training images to each of {} test images, with {} host threads\n\n",
             train.images.count, test.images.count, yoke::host_threads());

  auto start = std::chrono::steady_clock::now();
  const nearest::neighbours found = nearest::find_with_yoke(train.images, test.images);
  const double yoke_seconds = seconds_since(start);
  print_result("Yoke", found.indices, train, test, yoke_seconds);
  print_shares(found.search);

  const tbb::global_control same_threads(tbb::global_control::max_allowed_parallelism, yoke::host_threads());
  start = std::chrono::steady_clock::now();
  const std::vector<std::int64_t> expected = nearest::find_with_plain_loop(train.images, test.images);
  const double plain_seconds = seconds_since(start);
  print_result("plain oneTBB", expected, train, test, plain_seconds);

  if (found.indices != expected) throw std::runtime_error("Yoke and the plain loop found different neighbours.");
  fmt::print("\nBoth found the same neighbours. Yoke ran at {:.2f} times the plain loop's speed, compiling included.\n",
             plain_seconds / yoke_seconds);
}

}  // namespace command
