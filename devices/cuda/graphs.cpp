#include "cuda/graphs.hpp"

#include <algorithm>

namespace yoke::devices::cuda {
namespace {

cuda_module& module_of(const queued_launch& one) { return static_cast<cuda_module&>(*one.code); }

std::size_t launch_each(CUstream_st* on, std::span<const queued_launch> list) {
  std::size_t count = 0;
  try {
    for (; count < list.size(); ++count)
      module_of(list[count]).launch(on, list[count].shape, list[count].bound, list[count].places);
  } catch (const driver_error&) {
    if (count == 0) throw;
  }
  return count;
}

}  // namespace

launch_graphs::graph& launch_graphs::graph_for(std::span<const queued_launch> list) {
  constexpr std::size_t most_graphs = 32;
  const auto serial_of = [](const queued_launch& one) { return module_of(one).serial; };
  const auto known = std::ranges::find_if(
      graphs_, [&](const graph& own) { return std::ranges::equal(own.modules, list, {}, {}, serial_of); });
  if (known != graphs_.end()) {
    graphs_.splice(graphs_.begin(), graphs_, known);
    return graphs_.front();
  }
  if (graphs_.size() == most_graphs) graphs_.pop_back();
  graph& made = graphs_.emplace_front();
  std::ranges::transform(list, std::back_inserter(made.modules), serial_of);
  return made;
}

// The driver copies a node's arguments during each of these calls.
void launch_graphs::prepare(graph& own, std::span<const queued_launch> list) const {
  if (!own.ready) {
    CUgraph_st* made = nullptr;
    api.cuGraphCreate(&made, 0U);
    own.plan = {made, {context_}};
    own.nodes.assign(list.size(), {});
  }
  for (std::size_t k = 0; k < list.size(); ++k) {
    cuda_module& code = module_of(list[k]);
    const launch_call call = code.call_for(list[k].shape, list[k].bound, list[k].places);
    node& at = own.nodes[k];
    if (!own.ready) {
      api.cuGraphAddKernelNode(&at.handle, own.plan.get(), k == 0 ? nullptr : &own.nodes[k - 1].handle,
                               std::min<std::size_t>(k, 1), &call);
    } else if (at.blocks != call.blocks || at.threads != call.threads || at.words != code.words()) {
      api.cuGraphExecKernelNodeSetParams(own.ready.get(), at.handle, &call);
    }
    at.blocks = call.blocks;
    at.threads = call.threads;
    at.words = code.words();
  }
  if (own.ready) return;
  CUgraphExec_st* made = nullptr;
  api.cuGraphInstantiateWithFlags(&made, own.plan.get(), 0ULL);
  own.ready = {made, {context_}};
}

std::size_t launch_graphs::launch(CUstream_st* on, std::span<const queued_launch> list) {
  // Making a graph costs as much as launching its kernels a few times, and launching one as much as a few kernels.
  constexpr int uses_before_graph = 2;
  constexpr std::size_t fewest_nodes = 4;
  const auto needs_a_copy = [](const queued_launch& one) { return module_of(one).has_further_words(); };
  const std::span plain(list.begin(), std::ranges::find_if(list, needs_a_copy));
  if (plain.size() < fewest_nodes) return launch_each(on, list.first(std::min(plain.size() + 1, list.size())));
  graph& own = graph_for(plain);
  if (++own.uses <= uses_before_graph) return launch_each(on, plain);
  try {
    prepare(own, plain);
  } catch (const driver_error&) {
    graphs_.pop_front();
    return launch_each(on, plain);
  }
  api.cuGraphLaunch(own.ready.get(), on);
  return plain.size();
}

}  // namespace yoke::devices::cuda
