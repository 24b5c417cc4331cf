#pragma once

// A list of launches that keeps coming back is sent as a graph, whose kernels follow each other more closely than those
// of a stream. Only the launches whose arguments or sizes have changed are set again.

#include <list>

#include "cuda/cuda_module.hpp"

namespace yoke::devices::cuda {

/// One context's graphs. The context is current in each call, and one thread at a time makes them.
class launch_graphs {
 public:
  explicit launch_graphs(CUctx_st* context) : context_(context) {}

  /// Enqueues some of the first launches, and returns how many. Throws driver_error if not even one is accepted.
  std::size_t launch(CUstream_st* on, std::span<const queued_launch> list);

 private:
  struct node {
    CUgraphNode_st* handle = nullptr;
    std::array<unsigned, ir::dimensions> blocks{}, threads{};
    std::vector<std::uint64_t> words{};
  };

  struct graph {
    std::vector<std::uint64_t> modules;  ///< The serial of each launch's.
    int uses = 0;
    std::unique_ptr<CUgraph_st, releaser<&functions::cuGraphDestroy>> plan{};
    std::unique_ptr<CUgraphExec_st, releaser<&functions::cuGraphExecDestroy>> ready{};
    std::vector<node> nodes{};
  };

  graph& graph_for(std::span<const queued_launch> list);
  /// Throws driver_error.
  void prepare(graph& own, std::span<const queued_launch> list) const;

  CUctx_st* context_;
  std::list<graph> graphs_;  ///< The one that was used last comes first.
};

}  // namespace yoke::devices::cuda
