#pragma once

// A libcuda.so.1 with no card behind it. It does as little as CUDA's manual promises: a command runs only when it is
// waited for, and then with only those that it must follow. A call that breaks a rule ends the process with a message.
//
// STAND_IN_CUDA holds settings such as "cards=2 capability=70":
//
//   cards, megabytes, capability, version     1, 1024, 90 and 12040
//   mode                                      CUDA's number of the compute mode
//   start, context                            What cuInit and the making of a context return
//   peers                                     0 if the cards cannot reach each other
//   hidden_cards                              so many of the machine's first cards are kept from the process
//   counting_uuid                             1 for the UUID that the OpenCL layer gives a device
//   pitch                                     The longest that a copy may have
//
// STAND_IN_CUDA_KEEP names a folder, which gets the PTX of each module that is loaded.

#include <cstdint>
#include <set>
#include <string>

#include "cuda/api.hpp"

namespace stand_in {

using namespace yoke::devices::cuda;

enum class fault : std::uint8_t {
  refusal,  ///< The call fails, and does nothing.
  /// As after an illegal address: every call in the context fails from then on, until nobody holds it any more.
  sticky,
};

/// For a test to read and change while no launch runs.
struct controls {
  /// Makes that call of the function fail, counting from 1. With 0, none does.
  void arm(std::int64_t call, fault how = fault::refusal, const std::string& name = "") {
    countdown = call;
    kind = how;
    function = name;
    has_struck = false;
  }

  std::int64_t countdown = 0;
  fault kind = fault::refusal;
  std::string function;
  bool has_struck = false;
  std::set<std::string> functions_seen;  ///< Of those that can be made to fail.

  std::uint64_t taken_by_others = 0;  ///< Bytes of each card.
  std::int64_t allocations = 0, linked = 0, launches = 0, events = 0, contexts_made = 0;
  std::int64_t graphs_made = 0, graph_launches = 0, nodes_set = 0;
  std::uint64_t bytes_uploaded = 0, bytes_downloaded = 0, bytes_pageable = 0, bytes_between_cards = 0;
};

controls& control();

/// How many contexts the calling thread has pushed.
std::size_t context_depth();

// NOLINTBEGIN(readability-identifier-naming): the driver's own names.
extern "C" {
#define YOKE_DECLARE(name, version, parameters) status name##version parameters;
YOKE_CUDA_FUNCTIONS(YOKE_DECLARE)
#undef YOKE_DECLARE
}
// NOLINTEND(readability-identifier-naming)

}  // namespace stand_in
