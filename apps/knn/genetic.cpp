#include "knn/genetic.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <set>

namespace knn {
namespace {

using yoke::cast;
using yoke::f32;
using yoke::for_;
using yoke::i32;
using yoke::i64;
using yoke::u32;

/// A word in which each bit is set with that chance. The gaps between them are drawn, since most chances are small.
u32 random_bits(yoke::random_stream& random, const f32& chance) {
  const f32 scale = 1.0F / log1p(-min(chance, 1.0F));
  u32 word;
  f32 at = select(chance > 0.0F, -1.0F, 32.0F);
  yoke::while_([&] { return at < 31.0F; },
               [&] {
                 at += 1.0F + floor(log(1.0F - random.uniform<float>()) * scale);
                 word |= select(at < 32.0F, 1U << cast<int>(at), 0U);
               });
  return word;
}

class search {
 public:
  search(const problem& task, const search_settings& settings, std::uint64_t seed)
      : task_(task),
        settings_(settings),
        seed_(seed),
        count_(settings.population),
        elite_(std::min(static_cast<int>(std::ceil(settings.elitism * count_ - 1e-9)), count_)),
        now_(task.genes, count_),
        next_(task.genes, count_),
        fitness_(count_),
        ranking_(count_),
        parents_(2 * count_) {}

  search_result run(const progress& done);

 private:
  /// Inside a kernel. Each step of each generation has its own streams.
  [[nodiscard]] yoke::random_stream stream(int step, const i64& generation, const i64& item) const {
    return {seed_, ((4 * generation + step) << 32) + item};
  }

  /// Inside a kernel: a member's number from an array. It is limited, so that its launch needs no guard, and no wait.
  [[nodiscard]] i32 as_member(const i32& number) const { return clamp(number, 0, count_ - 1); }

  /// Inside a kernel: the bits of a word that are genes.
  [[nodiscard]] u32 genes_in(const i64& word) const { return ~0U >> cast<int>(max(32 * word + 32 - task_.genes, 0)); }

  /// Inside a kernel. A mask of that size loses about `changes` genes, and gains as many.
  [[nodiscard]] u32 swapped(yoke::random_stream& random, const u32& word, const f32& changes, const f32& size) const {
    const u32 lost = random_bits(random, min(changes / size, 0.5F));
    const u32 gained = random_bits(random, min(changes / (static_cast<float>(task_.genes) - size), 0.5F));
    return word ^ ((word & lost) | (~word & gained));
  }

  void populate() {
    std::vector<std::uint32_t> parent(static_cast<std::size_t>(now_.words()));
    for (const std::size_t gene : task_.parent) parent[gene / 32] |= 1U << gene % 32;
    const auto size = static_cast<float>(task_.parent.size());
    // Masks that are too small have nothing to guide them.
    const auto density = static_cast<float>(
        std::max(settings_.density, 1.5 * (task_.least_size - 1) / static_cast<double>(task_.genes)));
    const auto make = [&](auto word, auto member) {
      yoke::random_stream random = stream(0, 0, word * count_ + member);
      const u32 own = yoke::view{parent}[word];
      const u32 made = task_.parent.empty() ? random_bits(random, density)
                                            : select(member == 0, own, swapped(random, own, size / 20 + 1, size));
      now_.bits[word * count_ + member] = made & genes_in(word);
    };
    yoke::parallel_for(yoke::range2{now_.words(), count_}, make, {.name = "populate"});
  }

  /// Scores the members from `first` on, and ranks all.
  void judge(int first) {
    const auto measure = [&](auto member) {
      i32 size;
      for_(0, now_.words(), [&](auto word) { size += popcount(now_.word(word, member)); });
      now_.sizes[member] = size;
    };
    yoke::parallel_for(count_, measure, {.name = "sizes"});
    if (first < count_) task_.score(now_, first);

    const auto alpha = static_cast<float>(settings_.alpha);
    const auto weigh = [&](auto member) {
      f32 accuracies;
      f32 sizes;
      for_(0, count_, [&](auto other) {
        accuracies += now_.accuracies[other];
        sizes += now_.sizes[other];
      });
      const f32 accuracy_part = select(accuracies > 0.0F, now_.accuracies[member] / (accuracies / count_), 0.0F);
      const f32 root = alpha * accuracy_part + (1 - alpha) * (sizes / count_) / now_.sizes[member];
      fitness_[member] = select(now_.sizes[member] < task_.least_size, 0.0F, root * root);
    };
    yoke::parallel_for(count_, weigh, {.name = "fitness"});

    // Among equals the smaller comes first, and then the younger, so that the search can drift along a plateau.
    const auto rank = [&](auto member) {
      const auto size_of = [&](const i64& of) {
        return select(now_.sizes[of] < task_.least_size, INT32_MAX, now_.sizes[of]);
      };
      i32 ahead;
      for_(0, count_, [&](auto other) {
        const auto wins_tie = size_of(other) < size_of(member) || (size_of(other) == size_of(member) && other > member);
        ahead += fitness_[other] > fitness_[member] || (fitness_[other] == fitness_[member] && wins_tie);
      });
      yoke::disjoint(ranking_)[as_member(ahead)] = member;
    };
    yoke::parallel_for(count_, rank, {.name = "rank"});
  }

  [[nodiscard]] champion fittest() const {
    const auto first = static_cast<std::size_t>(ranking_.read_span(0, 1)[0]);
    return {now_.accuracies.read_span(first, 1)[0], now_.sizes.read_span(first, 1)[0]};
  }

  [[nodiscard]] i32 draw_parent(yoke::random_stream& random) const {
    const auto anyone = [&] { return as_member(cast<int>(random.uniform<float>() * count_)); };
    const i32 one = anyone();
    if (settings_.selection == parent_choice::tournament) return ranking_[min(one, anyone())];
    f32 total;
    for_(0, count_, [&](auto member) { total += fitness_[member]; });
    const f32 mark = random.uniform<float>() * total;
    f32 passed;
    i32 drawn = one;
    for_(0, count_, [&](auto member) {
      drawn = select(passed <= mark && fitness_[member] > 0.0F, member, drawn);
      passed += fitness_[member];
    });
    return drawn;
  }

  // Philox makes these two long, so they are traced once and not in each generation.

  /// One of the elite is its own parent, and keeps its accuracy.
  [[nodiscard]] auto parents_kernel() {
    return yoke::kernel{
        [&](i64 child, i64 generation, yoke::span<const float> accuracies, yoke::span<float> inherited) {
          yoke::random_stream random = stream(1, generation, child);
          const i32 drawn = draw_parent(random);
          const i32 mother = as_member(select(child < elite_, ranking_[child], drawn));
          const i32 father = draw_parent(random);
          parents_[child] = mother;
          parents_[count_ + child] =
              select(random.uniform<float>() < static_cast<float>(settings_.crossover), father, mother);
          inherited[child] = accuracies[mother];
        }};
  }

  [[nodiscard]] auto breeding_kernel() {
    using words = yoke::span<const std::uint32_t>;
    return yoke::kernel{[&](i64 word, i64 child, i64 generation, words bits, yoke::span<const int> sizes,
                            yoke::span<std::uint32_t> bred) {
      const i32 mother = as_member(parents_[child]);
      u32 genes = bits[word * count_ + mother];
      yoke::if_(child >= elite_, [&] {
        yoke::random_stream random = stream(2, generation, word * count_ + child);
        genes ^= (genes ^ bits[word * count_ + as_member(parents_[count_ + child])]) & random.bits();
        const f32 size = sizes[mother];
        genes = settings_.mutation ? genes ^ random_bits(random, static_cast<float>(*settings_.mutation))
                                   : swapped(random, genes, max(size / 100, 1.0F), size);
      });
      bred[word * count_ + child] = genes & genes_in(word);
    }};
  }

  const problem& task_;
  const search_settings& settings_;
  std::uint64_t seed_;
  int count_;
  int elite_;
  population now_;
  population next_;
  yoke::buffer<float> fitness_;
  yoke::buffer<int> ranking_;  ///< The members, from the fittest on.
  yoke::buffer<int> parents_;  ///< Each child's mother, and then each one's father.
};

search_result search::run(const progress& done) {
  yoke::batch([&] {
    populate();
    judge(0);
  });
  const auto choose_parents = parents_kernel();
  const auto breed = breeding_kernel();
  search_result result;
  std::set<std::pair<float, int>> champions;
  for (int generation = 0, unchanged = 0;; ++generation) {
    const champion best = fittest();
    // Fitness is relative, so two masks can take turns.
    unchanged = champions.emplace(best.accuracy, best.size).second ? 0 : unchanged + 1;
    result.history.push_back(best);
    if (done) done((generation + 1.0) / (settings_.generations + 1.0));
    if (generation == settings_.generations || (settings_.patience > 0 && unchanged == settings_.patience)) break;
    yoke::batch([&] {
      yoke::parallel_for(count_, choose_parents(generation, now_.accuracies, next_.accuracies), {.name = "parents"});
      yoke::parallel_for(yoke::range2{now_.words(), count_}, breed(generation, now_.bits, now_.sizes, next_.bits),
                         {.name = "breed"});
      std::swap(now_, next_);
      judge(elite_);
    });
  }
  const int first = ranking_.read_span(0, 1)[0];
  result.mask = now_.masks(first, first + 1)[0];
  if (std::ssize(result.mask) < task_.least_size) result.mask = all_indices(static_cast<std::size_t>(task_.genes));
  return result;
}

}  // namespace

void search_settings::check() const {
  const auto require = [](const char* name, double value, double least, double most) {
    if (std::isnan(value) || value < least || value > most)
      throw std::invalid_argument(fmt::format("--{} is {}, and must be from {} to {}.", name, value, least, most));
  };
  require("population", population, 2, largest_population);
  require("generations", generations, 0, 1e8);
  require("patience", patience, 0, 1e8);
  require("alpha", alpha, 0, 1);
  require("crossover", crossover, 0, 1);
  require("mutation", mutation.value_or(0), 0, 1);
  require("elitism", elitism, 0, 1);
  require("density", density, 0, 1);
}

std::vector<indices> population::masks(std::int64_t first, std::int64_t last) const {
  const auto all = bits.read_span();
  std::vector<indices> result;
  for (std::int64_t member = first; member < last; ++member) {
    indices& mask = result.emplace_back();
    for (std::int64_t number = 0; number < words(); ++number) {
      for (std::uint32_t left = all[static_cast<std::size_t>(number * count + member)]; left != 0; left &= left - 1)
        mask.push_back(static_cast<std::size_t>(32 * number + std::countr_zero(left)));
    }
  }
  return result;
}

search_result evolve(const problem& task, const search_settings& settings, std::uint64_t seed, const progress& done) {
  settings.check();
  return search(task, settings, seed).run(done);
}

}  // namespace knn
