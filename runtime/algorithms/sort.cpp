#include <fmt/format.h>

#include <algorithm>
#include <yoke/detail/storage.hpp>

#include "algorithms/host_sort.hpp"
#include "algorithms/key_order.hpp"
#include "algorithms/sort_kernels.hpp"

namespace yoke::detail {
namespace {

using runtime::as_bits;
using runtime::records;

/// Buffers with room for some records.
class spare_records {
 public:
  spare_records(const records& like, site where)
      : keys_(like.count(), static_cast<std::size_t>(like.keys.element_size), where),
        values_(like.count(), static_cast<std::size_t>(like.values.element_size), where),
        all_(like) {
    all_.keys.data = static_cast<std::byte*>(keys_.data());
    all_.values.data = static_cast<std::byte*>(values_.data());
  }

  [[nodiscard]] const records& all() const { return all_; }

 private:
  storage keys_;
  storage values_;
  records all_;
};

std::string sort_source(const records& data, const char* kernels) {
  return runtime::key_order_source(data.keys.type) + runtime::opaque_type("value", data.values) + kernels;
}

/// A radix sort from the lowest byte, with two launches for each.
class device_sort {
 public:
  device_sort(const runtime::steps& call, const records& data)
      : call_(call),
        data_(data),
        source_(sort_source(data, runtime::radix_kernels)),
        tile_(std::clamp<std::int64_t>(runtime::tiles_for(data.count(), 1024 * digits) * digits, 4096, 1 << 20)),
        places_(static_cast<std::size_t>(runtime::tiles_for(data.count(), tile_) * digits)) {}

  /// The user's own memory would cross the link on every pass, so there a second spare takes its turns. It goes
  /// before the last pass, so the device never holds more than two copies.
  void run() {
    const spare_records first(data_, call_.source().where);
    std::optional<spare_records> second;
    if (!call_.stays_in_reach(data_.keys) || !call_.stays_in_reach(data_.values))
      second.emplace(data_, call_.source().where);
    const records* from = &data_;
    const std::int64_t passes = std::max<std::int64_t>(data_.keys.element_size, 2);
    for (std::int64_t pass = 0; pass < passes; ++pass) {
      if (pass + 1 == passes) second.reset();
      const records* to = pass % 2 == 0 ? &first.all() : second ? &second->all() : &data_;
      // An even number of passes ends in the user's arrays, so keys of one byte have theirs twice.
      const std::int64_t shift = 8 * (pass % data_.keys.element_size);
      count(*from, shift);
      scatter(*from, *to, shift);
      from = to;
    }
  }

 private:
  static constexpr std::int64_t digits = 256;

  /// Calls `visit(position, that digit's entry for the tile)`.
  template <class Visit>
  void for_keys_of(const records& of, std::int64_t tile, std::int64_t shift, std::int64_t* entries,
                   const Visit& visit) const {
    runtime::with_key_order(of.keys.type, [&](auto rank) {
      for (std::int64_t k = tile * tile_; k < std::min(of.count(), (tile + 1) * tile_); ++k)
        visit(k, entries[std::uint64_t{rank(of.keys.data, k)} >> shift & (digits - 1)]);
    });
  }

  void count(const records& of, std::int64_t shift) {
    const auto on_host = [&](std::int64_t tile) {
      std::int64_t* counts = places_.data() + tile * digits;
      std::fill_n(counts, digits, 0);
      for_keys_of(of, tile, shift, counts, [](std::int64_t, std::int64_t& seen) { ++seen; });
    };
    call_.run(
        source_, "count_digits", std::ssize(places_) / digits,
        {runtime::reads(as_bits(of.keys), tile_), runtime::writes(runtime::sequence_of(places_), digits),
         runtime::local_bytes(digits * 4), runtime::number(of.count()), runtime::number(tile_), runtime::number(shift)},
        on_host);
    std::int64_t next = 0;
    for (std::size_t digit = 0; digit < digits; ++digit) {
      for (std::size_t k = digit; k < places_.size(); k += digits) places_[k] = std::exchange(next, next + places_[k]);
    }
  }

  void scatter(const records& from, const records& to, std::int64_t shift) const {
    const auto on_host = [&](std::int64_t tile) {
      std::array<std::int64_t, digits> next{};
      std::copy_n(places_.data() + tile * digits, digits, next.begin());
      for_keys_of(from, tile, shift, next.data(), [&](std::int64_t at, std::int64_t& place) {
        for (const auto array : {&records::keys, &records::values}) {
          const std::int64_t size = (from.*array).element_size;
          std::copy_n((from.*array).data + at * size, size, (to.*array).data + place * size);
        }
        ++place;
      });
    };
    call_.run(source_, "scatter_digits", std::ssize(places_) / digits,
              {runtime::reads(as_bits(from.keys), tile_), runtime::reads(as_bits(from.values), tile_),
               runtime::reads(runtime::sequence_of(places_), digits), runtime::writes(as_bits(to.keys)),
               runtime::writes(as_bits(to.values)), runtime::local_bytes(digits * (8 + 32)),
               runtime::number(from.count()), runtime::number(tile_), runtime::number(shift)},
              on_host);
  }

  const runtime::steps& call_;
  const records& data_;
  std::string source_;
  std::int64_t tile_;
  std::vector<std::int64_t> places_;  ///< For each tile and digit: a count, and then where those records go.
};

void sort_whole(const runtime::steps& call, const records& data) {
  if (!call.has_host()) return device_sort(call, data).run();
  const spare_records spare(data, call.source().where);
  call.run_on_host({runtime::changes(data.keys), runtime::changes(data.values)},
                   [&] { runtime::sort_on_host(data, spare.all()); });
}

void sort_segments(const runtime::steps& call, const records& data, const segments& parts) {
  // One work-group would take too long over more.
  const std::int64_t longest = call.only_host() ? data.count() : std::int64_t{1} << 15;
  const std::span<const std::int64_t> offsets = parts.offsets();
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (offsets[k + 1] - offsets[k] > longest) sort_whole(call, data.part(offsets[k], offsets[k + 1]));
  }

  const spare_records spare(data, call.source().where);
  const auto on_host = [&](std::int64_t segment) {
    const std::int64_t first = offsets[static_cast<std::size_t>(segment)];
    const std::int64_t last = offsets[static_cast<std::size_t>(segment) + 1];
    if (last - first <= longest) runtime::sort_on_host(data.part(first, last), spare.all().part(first, last));
  };
  const std::int64_t each = runtime::common_length(parts);
  call.run(sort_source(data, runtime::segment_kernel), "sort_segments", static_cast<std::int64_t>(parts.size()),
           {runtime::changes(as_bits(data.keys), each), runtime::changes(as_bits(data.values), each),
            runtime::writes(as_bits(spare.all().keys), each), runtime::writes(as_bits(spare.all().values), each),
            runtime::reads(sequence_of(offsets, {})), runtime::number(longest)},
           on_host);
}

}  // namespace

void sort_by_key(const sequence& keys, const sequence& values, const segments* parts, const options& settings,
                 site where) {
  runtime::steps call("sort_by_key", {keys, values}, settings, where);
  if (values.count != keys.count)
    call.refuse(fmt::format("has {} keys and {} values.\nGive one value for each key.", keys.count, values.count));
  call.require_apart(keys, values);
  if (parts != nullptr) call.require_within(*parts, keys);
  if (keys.count > 1) parts == nullptr ? sort_whole(call, {keys, values}) : sort_segments(call, {keys, values}, *parts);
  call.finish();
}

}  // namespace yoke::detail
