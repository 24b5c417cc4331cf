#pragma once

// A worker is one device's part in a round: it takes chunks from the queue until there are none for it.

#include "execution/chunk_queue.hpp"
#include "execution/participants.hpp"
#include "execution/share_account.hpp"

namespace yoke::runtime {

struct worker_context {
  const variant& code;
  const launch& call;
  const launch_buffers& buffers;
  chunk_queue& queue;
  bool has_siblings;
  std::size_t index;  ///< Of the device, for the queue.
  participant& own;
  share_account account;
  fetch_count fetched{};
};

/// An accelerator's failure goes to the queue and into `own`. Any other error is thrown, once the device is quiet.
void work_on_host(worker_context& worker);
void work_on_accelerator(worker_context& worker);

}  // namespace yoke::runtime
