#include "interpreter/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "interpreter/onlooker.hpp"
#include "interpreter/race_detector.hpp"
#include "ir/accumulate.hpp"
#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

static_assert(std::endian::native == std::endian::little, "an element is read into the low bytes of its value");

class machine {
 public:
  machine(const function& kernel, const bindings& bound, const box& items, const origin& source, races checking,
          const onlooker* watching = nullptr)
      : kernel_(watching != nullptr ? kernel : expand_maths(kernel)),
        shape_(kernel_),
        bound_(bound),
        items_(items),
        source_(source),
        watching_(watching),
        results_(kernel_.size()),
        private_(kernel_.arrays.size()),
        watched_(written_arrays(kernel_)) {
    std::int64_t cell_bytes = 8;
    for (std::size_t k = 0; k < watched_.size(); ++k) {
      const array_info& info = kernel_.arrays[k];
      const bool can_race = info.is_private() ? info.of_team && !info.per_member : !bound.arrays[k].vouched_racy;
      watched_[k] = watched_[k] && checking == races::report && can_race;
      if (!watched_[k] || info.is_private()) continue;
      const detail::memory& array = bound.arrays[k];
      cell_bytes = std::gcd(std::gcd(cell_bytes, address_of(array)), std::gcd(array.stride, size_of(array.type)));
    }
    detector_ = race_detector(cell_bytes);
    phase_detector_ = race_detector(cell_bytes);
  }

  void run() {
    const standard_float_mode mode;
    for (position_ = 0; position_ < items_.items(); ++position_) {
      item_ = items_.item_at(position_);
      for (id at = 0; at < kernel_.size();) {
        const id done = std::exchange(at, step(at));
        if (watching_ != nullptr && !watching_->goes_on_after(done, results_)) return;
      }
    }
  }

 private:
  [[nodiscard]] std::uint64_t value(id at) const { return at == none ? 0 : results_[at]; }

  /// Runs an instruction and returns the next.
  id step(id at) {
    const instruction& in = kernel_[at];
    std::uint64_t& result = results_[at];
    switch (in.code) {
      case op::constant: result = in.immediate; break;
      case op::argument: result = bound_.values[in.immediate]; break;
      case op::index: result = static_cast<std::uint64_t>(item_[in.immediate]); break;
      case op::lookup: {
        const auto words = kernel_.tables[in.immediate];
        result = words[std::min(value(in.a), words.size() - 1)];
        break;
      }
      case op::load:
        result = 0;
        if (in.b == none || value(in.b) != 0) std::memcpy(&result, locate(at), size_of(in.type));
        result = wrap(in.type, result);
        break;
      case op::store: std::memcpy(locate(at), &results_[in.b], size_of(in.type)); break;
      case op::clear:
        private_[in.immediate].assign(static_cast<std::size_t>(count_of(kernel_, bound_, in.immediate)), 0);
        break;
      case op::variable:
      case op::expecting:
      case op::get: result = value(in.a); break;
      case op::set: results_[in.a] = value(in.b); break;
      case op::if_begin: return value(in.a) != 0 ? at + 1 : shape_.middle(at) + 1;
      case op::else_begin: return shape_.end(shape_.parent(at));
      case op::loop_begin:
        if (in.is_member_loop() && shape_.phase_of(at) == none)
          phase_detector_.forget_before(++phases_ * kernel_.team_size());
        break;
      case op::loop_test: return value(in.a) != 0 ? at + 1 : shape_.end(shape_.parent(at)) + 1;
      case op::loop_end: return shape_.parent(at) + 1;
      case op::break_loop: return shape_.end(shape_.loop_of(at)) + 1;
      case op::continue_loop: return shape_.middle(shape_.loop_of(at));
      case op::finish: return kernel_.size();
      case op::if_end:
      case op::loop_next: break;
      default: result = is_atomic(in.code) ? atomic(at) : compute(in);
    }
    return at + 1;
  }

  [[nodiscard]] std::uint64_t compute(const instruction& in) const {
    if (watching_ != nullptr) return watching_->compute(in, results_);
    return evaluate(in.code, in.type, kernel_[in.a].type, value(in.a), value(in.b), value(in.c));
  }

  std::uint64_t atomic(id at) {
    const instruction& in = kernel_[at];
    if (in.code == op::atomic_compare_exchange)
      return exchange(locate(at), in.type, value(in.b), value(kernel_[in.b].b));
    if (in.code == op::atomic_exchange) return exchange(locate(at), in.type, value(in.b), std::nullopt);
    return update(locate(at), effect_of(in.code), in.type, value(in.b));
  }

  [[nodiscard]] std::optional<point> member_at(id at) const {
    return member_of(kernel_, shape_, at, [&](id counter) { return value(counter); });
  }

  void* locate(id at) {
    const instruction& in = kernel_[at];
    const auto element = static_cast<std::int64_t>(value(in.a));
    const auto refuse = [&](std::int64_t index, std::optional<std::int64_t> columns) {
      const std::optional<point> item = source_.has_own_items ? std::nullopt : std::optional(item_);
      throw_out_of_bounds(kernel_, bound_, source_, {in, index, columns, item, kernel_.rank, member_at(at)});
    };
    if (const instruction& index = kernel_[in.a]; index.code == op::column && value(index.b) >= value(index.c))
      refuse(static_cast<std::int64_t>(value(index.b)), static_cast<std::int64_t>(value(index.c)));
    if (element < 0 || element >= count_of(kernel_, bound_, in.immediate)) refuse(element, std::nullopt);

    void* place = nullptr;
    if (kernel_.array_of(at).is_private()) {
      place = &private_[in.immediate][value(in.a)];
    } else {
      place = static_cast<std::byte*>(bound_.arrays[in.immediate].data) + element * bound_.arrays[in.immediate].stride;
    }
    if (watched_[in.immediate]) refuse_race(at, element, place);
    if (watching_ != nullptr) watching_->touches(at, place);
    return place;
  }

  void refuse_race(id at, std::int64_t element, const void* place) {
    const instruction& in = kernel_[at];
    const bool is_private = kernel_.array_of(at).is_private();
    const bool repeats = in.code == op::store && std::memcmp(place, &results_[in.b], size_of(in.type)) == 0;
    const auto note = [&](race_detector& detector, std::int64_t who) {
      const std::int64_t bytes = is_private ? std::int64_t{sizeof(std::uint64_t)} : size_of(in.type);
      return detector.note(reinterpret_cast<std::intptr_t>(place), bytes, in.code, repeats, {who, at});
    };
    if (const auto other = is_private ? std::nullopt : note(detector_, position_))
      throw_race(kernel_, bound_, source_, element, {at, item_}, {other->at, items_.item_at(other->item)});
    const std::optional<point> member = member_at(at);
    if (!member) return;
    const box team{.last = kernel_.members};
    if (const auto other = note(phase_detector_, phases_ * team.items() + team.position_of(*member))) {
      throw_race(kernel_, bound_, source_, element, {at, item_, member},
                 {other->at, item_, team.item_at(other->item % team.items())});
    }
  }

  const function kernel_;
  const outline shape_;
  const bindings& bound_;
  const box items_;
  const origin& source_;
  const onlooker* const watching_;
  std::vector<std::uint64_t> results_;
  std::vector<std::vector<std::uint64_t>> private_;
  std::vector<bool> watched_;
  race_detector detector_{1};
  race_detector phase_detector_{1};  ///< Its items are the members of each phase in turn.
  std::int64_t phases_ = 0;
  std::int64_t position_ = 0;
  point item_{};
};

}  // namespace

void interpret(const function& kernel, const bindings& bound, const box& items, const origin& source, races checking) {
  machine(kernel, bound, items, source, checking).run();
}

void interpret(const function& kernel, const bindings& bound, const point& item, const origin& source,
               const onlooker& watching) {
  machine(kernel, bound, {item, {item[0] + 1, item[1] + 1, item[2] + 1}}, source, races::report, &watching).run();
}

}  // namespace yoke::ir
