#include "interpreter/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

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
  machine(const function& kernel, const bindings& bound, const box& items, const origin& source, races checking)
      : kernel_(expand_maths(kernel)),
        shape_(kernel_),
        bound_(bound),
        items_(members_of(kernel, items)),
        source_(source),
        results_(kernel_.size()),
        private_(kernel_.arrays.size()),
        watched_(written_arrays(kernel_)) {
    std::int64_t cell_bytes = 8;
    for (std::size_t k = 0; k < watched_.size(); ++k) {
      if (kernel_.arrays[k].of_team) private_[k].resize(static_cast<std::size_t>(kernel_.team));
      watched_[k] =
          watched_[k] && checking == races::report && !kernel_.arrays[k].is_private() && !bound.arrays[k].vouched_racy;
      if (!watched_[k]) continue;
      const detail::memory& array = bound.arrays[k];
      cell_bytes = std::gcd(std::gcd(cell_bytes, address_of(array)), std::gcd(array.stride, size_of(array.type)));
    }
    detector_ = race_detector(cell_bytes);
  }

  void run() {
    const standard_float_mode mode;
    for (position_ = 0; position_ < items_.items(); ++position_) {
      item_ = items_.item_at(position_);
      for (id at = 0; at < kernel_.size();) at = step(at);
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
      case op::atomic_add:
      case op::atomic_min:
      case op::atomic_max: result = update(locate(at), effect_of(in.code), in.type, value(in.b)); break;
      case op::clear:
        private_[in.immediate].assign(static_cast<std::size_t>(count_of(kernel_, bound_, in.immediate)), 0);
        break;
      case op::variable:
      case op::get: result = value(in.a); break;
      case op::set: results_[in.a] = value(in.b); break;
      case op::if_begin: return value(in.a) != 0 ? at + 1 : shape_.middle(at) + 1;
      case op::else_begin: return shape_.end(shape_.parent(at));
      case op::loop_test: return value(in.a) != 0 ? at + 1 : shape_.end(shape_.parent(at)) + 1;
      case op::loop_end: return shape_.parent(at);
      case op::break_loop: return shape_.end(shape_.loop_of(at)) + 1;
      case op::continue_loop: return shape_.middle(shape_.loop_of(at));
      case op::finish: return kernel_.size();
      case op::if_end:
      case op::loop_begin:
      case op::loop_next: break;
      default: result = evaluate(in.code, in.type, kernel_[in.a].type, value(in.a), value(in.b), value(in.c));
    }
    return at + 1;
  }

  void* locate(id at) {
    const instruction& in = kernel_[at];
    const auto element = static_cast<std::int64_t>(value(in.a));
    const std::optional<point> item = source_.has_own_items ? std::nullopt : std::optional(item_);
    if (const instruction& index = kernel_[in.a]; index.code == op::column && value(index.b) >= value(index.c)) {
      const auto column = static_cast<std::int64_t>(value(index.b));
      throw_out_of_bounds(kernel_, bound_, source_, {in, column, value(index.c), item, kernel_.rank});
    }
    if (element < 0 || element >= count_of(kernel_, bound_, in.immediate))
      throw_out_of_bounds(kernel_, bound_, source_, {in, element, {}, item, kernel_.rank});
    if (kernel_.array_of(at).is_private()) return &private_[in.immediate][value(in.a)];

    const detail::memory& array = bound_.arrays[in.immediate];
    const std::int64_t offset = element * array.stride;
    std::byte* const place = static_cast<std::byte*>(array.data) + offset;
    if (watched_[in.immediate]) {
      const bool repeats = in.code == op::store && std::memcmp(place, &results_[in.b], size_of(in.type)) == 0;
      const auto other =
          detector_.note(address_of(array) + offset, size_of(in.type), in.code, repeats, {position_, at});
      if (other) throw_race(kernel_, bound_, source_, element, {at, item_}, {other->at, items_.item_at(other->item)});
    }
    return place;
  }

  const function kernel_;
  const outline shape_;
  const bindings& bound_;
  const box items_;
  const origin& source_;
  std::vector<std::uint64_t> results_;
  std::vector<std::vector<std::uint64_t>> private_;
  std::vector<bool> watched_;
  race_detector detector_{1};
  std::int64_t position_ = 0;
  point item_{};
};

}  // namespace

void interpret(const function& kernel, const bindings& bound, const box& items, const origin& source, races checking) {
  machine(kernel, bound, items, source, checking).run();
}

}  // namespace yoke::ir
