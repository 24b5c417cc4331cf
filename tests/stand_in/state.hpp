#pragma once

// What the stand-in's functions share. Each holds one lock over all of it.

#include <chrono>
#include <deque>
#include <memory>
#include <mutex>

#include "stand_in/ptx.hpp"
#include "stand_in/stand_in.hpp"

// NOLINTBEGIN(readability-identifier-naming): the driver's own names.
struct CUctx_st {
  int card = 0;
  int holds = 0;
  int objects = 0;  ///< Streams, events, modules and allocations.
  bool is_lost = false;
  std::uint64_t used_bytes = 0;
  std::set<CUctx_st*> peers{};
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {

constexpr auto invalid_value = static_cast<status>(1);
constexpr auto invalid_ptx = static_cast<status>(218);
constexpr auto unsupported_ptx = static_cast<status>(222);
constexpr auto invalid_handle = static_cast<status>(400);
constexpr auto not_found = static_cast<status>(500);
constexpr auto illegal_address = static_cast<status>(700);
constexpr auto unknown_error = static_cast<status>(999);

/// Ends the process unless the rule holds.
void require(bool holds, std::string_view breach);

std::int64_t setting(const std::string& name, std::int64_t usually);

std::recursive_mutex& the_lock();
/// The calling thread's.
CUctx_st& current_context();

/// Whether this call is the one that is to fail.
bool is_struck(const char* function);

/// The frame of a function that works in the current context.
template <class Work>
status in_current_context(const char* function, const Work& work) {
  const std::lock_guard lock(the_lock());
  CUctx_st& context = current_context();
  const bool fails = is_struck(function);
  context.is_lost = context.is_lost || (fails && control().kind == fault::sticky);
  if (context.is_lost) return illegal_address;
  return fails ? unknown_error : work(context);
}

/// The objects of one kind that exist. None is ever freed, so that no address comes twice.
template <class Object>
class live_objects {
 public:
  Object* add() {
    Object* const made = &all_.emplace_back();
    made->context = &current_context();
    ++made->context->objects;
    return *alive.insert(made).first;
  }
  Object& operator[](Object* handle) const {
    require(alive.contains(handle), "a handle is used that does not exist, or no longer");
    require(handle->context == &current_context(), "a handle is used in another context than its own");
    return *handle;
  }
  status remove(Object* handle) {
    const std::lock_guard lock(the_lock());
    --(*this)[handle].context->objects;
    alive.erase(handle);
    *handle = {};
    return status::success;
  }

  std::set<Object*> alive;

 private:
  std::deque<Object> all_;
};

/// Memory of a card, or pinned memory. A command that is still to run holds what it uses.
struct allocation {
  CUctx_st* context;
  std::vector<std::byte> bytes;
};

/// It belongs to the current context until it is freed.
device_address allocate(std::vector<std::byte> content);
void free_allocation(device_address first);
/// The allocation's bytes from the address on, or none.
std::span<std::byte> bytes_at(device_address address, const CUctx_st& context);

/// The point in a stream at which an event was recorded.
struct mark {
  CUstream_st* in;
  std::optional<std::chrono::steady_clock::time_point> reached{};
  bool was_asked_for = false;
};

struct queued {
  std::function<void()> action;
  std::vector<std::shared_ptr<void>> uses;
};

/// `uses` stay until it has run.
void enqueue(CUstream_st* on, std::function<void()> action, std::vector<std::shared_ptr<void>> uses = {});
void run_all_of(CUstream_st* on);

/// A launch with its arguments as they were.
struct copied_launch {
  CUmod_st* module = nullptr;
  ptx::grid grid;
};

copied_launch copy_launch(const launch_call& call);
void enqueue_launch(CUstream_st* on, const copied_launch& launch);

/// Once a context is lost, its commands never run.
void drop_commands_if_lost(const CUctx_st& context);

}  // namespace stand_in
