// The stand-in's graphs of kernels. Nodes run in the reverse of their making, but for what they depend on.

#include <algorithm>

#include "stand_in/state.hpp"

// NOLINTBEGIN(readability-identifier-naming): the driver's own names.
struct CUgraphNode_st {
  std::vector<std::size_t> follows;
  stand_in::copied_launch launch;
};

struct CUgraph_st {
  CUctx_st* context = nullptr;
  std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  CUctx_st* context = nullptr;
  CUgraph_st* original = nullptr;
  std::deque<CUgraphNode_st> nodes;
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {
namespace {

live_objects<CUgraph_st>& graphs() {
  static auto* const all = new live_objects<CUgraph_st>;
  return *all;
}

live_objects<CUgraphExec_st>& ready_graphs() {
  static auto* const all = new live_objects<CUgraphExec_st>;
  return *all;
}

std::size_t position_in(CUgraph_st* graph, const CUgraphNode_st* node) {
  const auto& nodes = graphs()[graph].nodes;
  const auto found = std::ranges::find(nodes, node, [](const CUgraphNode_st& own) { return &own; });
  require(found != nodes.end(), "a node is not of that graph");
  return static_cast<std::size_t>(found - nodes.begin());
}

void enqueue_node(const CUgraphExec_st& graph, std::size_t node, CUstream_st* on, std::vector<bool>& is_enqueued) {
  if (is_enqueued[node]) return;
  is_enqueued[node] = true;
  for (const std::size_t earlier : graph.nodes[node].follows) enqueue_node(graph, earlier, on, is_enqueued);
  enqueue_launch(on, graph.nodes[node].launch);
}

}  // namespace

status cuGraphCreate(CUgraph_st** made, unsigned flags) {
  return in_current_context(__func__, [&](CUctx_st&) {
    require(flags == 0, "a graph has no flags");
    *made = graphs().add();
    return status::success;
  });
}

status cuGraphDestroy(CUgraph_st* graph) { return graphs().remove(graph); }

status cuGraphAddKernelNode(CUgraphNode_st** made, CUgraph_st* graph, CUgraphNode_st* const* earlier, std::size_t count,
                            const launch_call* call) {
  return in_current_context(__func__, [&](CUctx_st&) {
    CUgraphNode_st node{{}, copy_launch(*call)};
    for (const CUgraphNode_st* each : std::span(earlier, count)) node.follows.push_back(position_in(graph, each));
    *made = &graphs()[graph].nodes.emplace_back(std::move(node));
    return status::success;
  });
}

status cuGraphInstantiateWithFlags(CUgraphExec_st** made, CUgraph_st* graph, unsigned long long /*flags*/) {
  return in_current_context(__func__, [&](CUctx_st&) {
    *made = ready_graphs().add();
    (*made)->original = graph;
    (*made)->nodes = graphs()[graph].nodes;
    ++control().graphs_made;
    return status::success;
  });
}

status cuGraphExecDestroy(CUgraphExec_st* graph) { return ready_graphs().remove(graph); }

status cuGraphExecKernelNodeSetParams(CUgraphExec_st* graph, CUgraphNode_st* node, const launch_call* call) {
  return in_current_context(__func__, [&](CUctx_st&) {
    graph->nodes[position_in(ready_graphs()[graph].original, node)].launch = copy_launch(*call);
    ++control().nodes_set;
    return status::success;
  });
}

status cuGraphLaunch(CUgraphExec_st* graph, CUstream_st* on) {
  return in_current_context(__func__, [&](CUctx_st&) {
    std::vector<bool> is_enqueued(ready_graphs()[graph].nodes.size());
    for (std::size_t node = is_enqueued.size(); node-- > 0;) enqueue_node(*graph, node, on, is_enqueued);
    ++control().graph_launches;
    return status::success;
  });
}

}  // namespace stand_in
