#include "accelerator/chunk_transfers.hpp"

#include "ir/accumulate.hpp"

namespace yoke::devices {
namespace {

using ir::strided_set;

/// Other chunks may be copying the interval meanwhile, but they neither use these bytes nor write them back.
void merge_changes(const strided_set& interval, const std::byte* sent, const std::byte* changed) {
  std::byte* const own = ir::in_host(interval.first);
  for (std::size_t at = 0, size = bytes_in(interval); at < size; ++at) {
    if (changed[at] != sent[at]) own[at] = changed[at];
  }
}

/// Calls `visit(part, its offset in the copy)`.
template <class Visit>
void for_each_saved(const placement& of, const Visit& visit) {
  for (std::uint64_t offset = 0; const ir::interval& part : of.saved) {
    visit(strided_set{part.first, part.size()}, offset);
    offset += static_cast<std::uint64_t>(part.size());
  }
}

}  // namespace

window_transfers::window_transfers(connection& link, const transfer_plan& plan, const detail::memory& first_array)
    : link_(&link),
      plan_(&plan),
      first_array_(&first_array),
      window_(link.allocate(static_cast<std::uint64_t>(plan.window.size()))) {
  copier& copies = link.copies;
  for (const planned_download& planned : plan.downloads) {
    const std::size_t bytes = bytes_in(planned.copied);
    landing& at = landings_.emplace_back(landing{copies.is_staged() ? copies.download_space(bytes) : nullptr, {}});
    at.is_left_to_collect = copies.is_staged() && !at.memory;
    if (!at.memory && !planned.is_direct) at.memory = copies.scratch.take(bytes);
    at.image = at.memory ? host_image{at.memory.get(), true} : host_image::in_place(planned.copied);
    if (plan.how != delivery::overwrite) at.before = copies.scratch.take(bytes);
  }
}

detail::memory window_transfers::elements_in(const planned_download& planned, const staging_lease& bytes) const {
  const auto count = static_cast<std::int64_t>(ir::divide_up(planned.copied.run, first_array_->stride));
  return {bytes.get(), count, first_array_->stride, first_array_->type};
}

std::int64_t window_transfers::upload(bool is_alone, sent_uploads& sent) {
  std::int64_t bytes = 0;
  const auto send = [&](const strided_set& set, host_image from) {
    link_->copies.upload(set, from, place(), is_alone, sent);
    bytes += static_cast<std::int64_t>(set.bytes());
  };
  for (const strided_set& set : plan_->uploads) send(set, host_image::in_place(set));
  for (std::size_t k = 0; k < landings_.size() && plan_->how != delivery::overwrite; ++k) {
    const planned_download& planned = plan_->downloads[k];
    const host_image before{landings_[k].before.get()};
    if (plan_->how == delivery::accumulate) {
      ir::clear_accumulator(elements_in(planned, landings_[k].before), plan_->accumulates);
    } else {
      copy_runs(planned.copied, host_image::in_place(planned.copied), before);
    }
    send(planned.copied, before);
  }
  return bytes;
}

std::int64_t window_transfers::download(const fence& after, std::vector<fence>& sent) {
  std::int64_t bytes = 0;
  for (std::size_t k = 0; k < landings_.size(); ++k) {
    const strided_set& set = plan_->downloads[k].copied;
    if (!landings_[k].is_left_to_collect)
      link_->copies.download(stream::downloads, set, place(), landings_[k].image, &after, sent);
    bytes += static_cast<std::int64_t>(set.bytes());
  }
  return bytes;
}

void window_transfers::collect(bool all) {
  ir::region sets;
  std::vector<host_image> targets;
  for (std::size_t k = 0; k < landings_.size(); ++k) {
    if (!all && !landings_[k].is_left_to_collect) continue;
    sets.push_back(plan_->downloads[k].copied);
    targets.push_back(landings_[k].image);
  }
  if (!sets.empty()) link_->copies.fetch(sets, place(), targets);
}

void window_transfers::deliver() const {
  for (std::size_t k = 0; k < landings_.size(); ++k) {
    const planned_download& planned = plan_->downloads[k];
    const landing& at = landings_[k];
    if (plan_->how == delivery::accumulate) {
      ir::merge_accumulator(elements_in(planned, at.memory), plan_->accumulates, ir::in_host(planned.results.first));
    } else if (plan_->how == delivery::merge_changes) {
      merge_changes(planned.results, at.before.get(), at.memory.get());
    } else if (at.memory) {
      const bool has_gaps = planned.copied.bytes() > planned.results.bytes();
      copy_runs(planned.results, {at.memory.get(), !has_gaps}, host_image::in_place(planned.results));
    }
  }
}

saved_copy::saved_copy(connection& link, devices::place where, const placement& of) : link_(&link), original_(&of) {
  const auto bytes = static_cast<std::size_t>(of.saved.total());
  if (where != place::host_memory) {
    on_device_ = link.allocate(bytes);
    return;
  }
  on_host_ = link.copies.scratch.take(bytes);
  for_each_saved(of, [&](const strided_set& part, std::uint64_t offset) {
    copy_runs(part, host_image::in_place(part), {on_host_.get() + offset});
  });
}

void saved_copy::send() {
  if (!on_device_) return;
  for_each_saved(*original_, [&](const strided_set& part, std::uint64_t offset) {
    commands_.push_back(link_->context->copy(stream::kernels, original_->memory->memory,
                                             static_cast<std::uint64_t>(part.first - original_->origin),
                                             on_device_->memory, offset, bytes_in(part), nullptr));
  });
}

bool saved_copy::restore() {
  try {
    // The kernel may have run although the copy failed, and then the block holds rubbish.
    for (const fence& made : commands_) link_->wait.require(made);
    for_each_saved(*original_, [&](const strided_set& part, std::uint64_t offset) {
      if (on_host_) return copy_runs(part, {on_host_.get() + offset}, host_image::in_place(part));
      link_->wait.require(link_->context->copy(stream::kernels, on_device_->memory, offset, original_->memory->memory,
                                               static_cast<std::uint64_t>(part.first - original_->origin),
                                               bytes_in(part), nullptr));
    });
    return true;
  } catch (const driver_error&) {
    return false;
  }
}

}  // namespace yoke::devices
