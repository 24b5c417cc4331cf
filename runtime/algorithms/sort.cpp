#include <fmt/format.h>

#include <algorithm>
#include <yoke/detail/storage.hpp>

#include "algorithms/team_sorts.hpp"
#include "host/threads.hpp"

namespace yoke::detail {
namespace {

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

/// A radix sort from the lowest byte.
///
/// The user's own memory would cross the link on every pass, so there a second spare takes its turns. It goes before
/// the last pass, so the device never holds more than two copies.
void sort_on_devices(const runtime::steps& call, const records& data) {
  const spare_records first(data, call.source().where);
  std::optional<spare_records> second;
  if (!call.stays_in_reach(data.keys) || !call.stays_in_reach(data.values)) second.emplace(data, call.source().where);
  const records* from = &data;
  const std::int64_t passes = std::max<std::int64_t>(data.keys.element_size, 2);
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    if (pass + 1 == passes) second.reset();
    const records* to = pass % 2 == 0 ? &first.all() : second ? &second->all() : &data;
    // An even number of passes ends in the user's arrays, so keys of one byte have theirs twice.
    runtime::sort_by_byte(call, *from, *to, pass % data.keys.element_size);
    from = to;
  }
}

void sort_whole(const runtime::steps& call, const records& data) {
  if (!call.has_host()) return sort_on_devices(call, data);
  const spare_records spare(data, call.source().where);
  call.run_on_host({runtime::changes(data.keys), runtime::changes(data.values)},
                   [&] { runtime::sort_on_host(data, spare.all()); });
}

void sort_segments_on_host(const runtime::steps& call, const records& data, const segments& parts) {
  const spare_records spare(data, call.source().where);
  const std::int64_t* const offsets = parts.offsets().data();
  call.run_on_host({runtime::changes(data.keys), runtime::changes(data.values)}, [&] {
    devices::run_on_host_threads(static_cast<std::int64_t>(parts.size()), 1, [&](std::int64_t from, std::int64_t to) {
      for (std::int64_t k = from; k < to; ++k)
        runtime::sort_on_host(data.part(offsets[k], offsets[k + 1]), spare.all().part(offsets[k], offsets[k + 1]));
    });
  });
}

void sort_segments(const runtime::steps& call, const records& data, const segments& parts) {
  if (call.only_host()) return sort_segments_on_host(call, data, parts);
  // One team would take too long over more.
  constexpr std::int64_t longest = std::int64_t{1} << 15;
  const std::span<const std::int64_t> offsets = parts.offsets();
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (offsets[k + 1] - offsets[k] > longest) sort_whole(call, data.part(offsets[k], offsets[k + 1]));
  }
  const spare_records spare(data, call.source().where);
  runtime::merge_sort_segments(call, data, spare.all(), parts, longest);
}

}  // namespace

void sort_by_key(const sequence& keys, const sequence& values, const segments* parts, const options& settings,
                 site where) {
  runtime::steps call("sort_by_key", {keys, values}, settings, where);
  if (values.count != keys.count)
    call.refuse(fmt::format("has {} keys and {} values.\nGive one value for each key.", keys.count, values.count));
  call.require_apart(keys, values);
  if (parts != nullptr) call.require_within(*parts, keys);
  if (keys.count > 1 && parts == nullptr) sort_whole(call, {keys, values});
  if (keys.count > 1 && parts != nullptr) sort_segments(call, {keys, values}, *parts);
  call.finish();
}

}  // namespace yoke::detail
