#include "mine/verify.hpp"

#include <fcntl.h>

#include <algorithm>
#include <random>

namespace mine {
namespace {

/// Rising positions in a plot. They come in runs, since a run costs a disk as many seeks as one nonce does.
class sampler {
 public:
  sampler(std::uint64_t nonces, std::uint64_t wanted, std::uint64_t seed)
      : nonces_(nonces), run_(std::clamp<std::uint64_t>(wanted / 4, 1, 16)), left_(wanted), random_(seed) {}

  std::uint64_t next() {
    if (left_in_run_ == 0) {
      left_in_run_ = std::min(left_, run_);
      const std::uint64_t runs = (left_ + run_ - 1) / run_;
      const std::uint64_t spare = nonces_ - position_ - left_;
      position_ += runs == 1 ? spare : random_() % (2 * spare / runs + 1);
    }
    --left_in_run_;
    --left_;
    return position_++;
  }

 private:
  std::uint64_t nonces_;
  std::uint64_t run_;
  std::uint64_t left_;
  std::mt19937_64 random_;
  std::uint64_t position_ = 0;
  std::uint64_t left_in_run_ = 0;
};

/// What differs in each of the maker's nonces.
std::vector<verdict::damage> compare(const plot& subject, std::span<const std::uint64_t> numbers,
                                     const nonce_maker& made) {
  const plot_file file(subject.path, subject.nonces, O_RDONLY);
  std::vector<verdict::damage> found(numbers.size());
  std::vector<scoop> stored(numbers.size());
  for (std::size_t row = 0; row < scoops_in_nonce; ++row) {
    for (std::size_t from = 0, to = 1; from < numbers.size(); from = to++) {
      while (to < numbers.size() && numbers[to] == numbers[to - 1] + 1) ++to;
      file.read(row, numbers[from] - subject.nonces.start, std::span(stored).subspan(from, to - from));
    }
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      if (stored[k] != made.row(row)[k] && found[k].scoops++ == 0) found[k] = {numbers[k], row, 1};
    }
  }
  return found;
}

}  // namespace

verdict verify(const plot& subject, const verify_settings& settings) {
  const std::uint64_t wanted = std::min(settings.samples, subject.nonces.count);
  sampler positions(subject.nonces.count, wanted, settings.seed);
  nonce_maker maker(wanted, settings.memory);
  verdict result;
  for (std::vector<std::uint64_t> numbers; result.checked < wanted; result.checked += numbers.size()) {
    numbers.resize(std::min(maker.capacity(), wanted - result.checked));
    for (std::uint64_t& number : numbers) number = subject.nonces.start + positions.next();
    maker.hash(subject.nonces.account, numbers, [&](double part) {
      const double done = static_cast<double>(result.checked) + part * static_cast<double>(numbers.size());
      if (settings.progress) settings.progress(done / static_cast<double>(wanted));
    });
    maker.arrange();
    for (const verdict::damage& each : compare(subject, numbers, maker)) {
      if (each.scoops > 0 && result.damaged++ < verdict::most_listed) result.first_damaged.push_back(each);
    }
  }
  return result;
}

}  // namespace mine
