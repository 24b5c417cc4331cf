// The stand-in's settings, cards and contexts.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <sstream>

#include "stand_in/state.hpp"

namespace stand_in {
namespace {

/// It holds no object, since the library may be called after a thread's destructors have run.
thread_local struct {
  std::array<CUctx_st*, 16> contexts;
  std::size_t depth;
} pushed{};

/// The visible cards' primary contexts, once cuInit has been called.
std::deque<CUctx_st>& primary_contexts() {
  static auto* const all = new std::deque<CUctx_st>;
  return *all;
}

CUctx_st& context_of(int device) {
  require(device >= 0 && device < std::ssize(primary_contexts()), "there is no such device, or cuInit was not called");
  return primary_contexts()[static_cast<std::size_t>(device)];
}

template <class Work>
status about_card(const char* function, int device, const Work& work) {
  const std::lock_guard lock(the_lock());
  if (is_struck(function)) return unknown_error;
  work(context_of(device));
  return status::success;
}

std::int64_t attribute_of(int card, attribute which) {
  switch (which) {
    case attribute::most_threads_in_block:
    case attribute::most_threads_in_x:
    case attribute::most_threads_in_y: return 1024;
    case attribute::most_threads_in_z: return 64;
    case attribute::longest_pitch: return setting("pitch", INT32_MAX);
    case attribute::clock_khz: return 1'500'000;
    case attribute::multiprocessors: return 2;
    case attribute::compute_mode: return setting("mode", 0);
    case attribute::pci_domain: return 0;
    case attribute::pci_bus: return 0x40 + card;
    case attribute::pci_device: return 0;
    case attribute::l2_bytes: return 4 << 20;
    case attribute::resident_threads: return 2048;
    case attribute::capability_major: return setting("capability", 90) / 10;
    case attribute::capability_minor: return setting("capability", 90) % 10;
    case attribute::most_shared_bytes: return std::int64_t{99} << 10;
  }
  require(false, "an unknown attribute of a device");
  return 0;
}

}  // namespace

void require(bool holds, std::string_view breach) {
  if (holds) return;
  std::fprintf(stderr, "stand-in for CUDA: %s\n", std::string(breach).c_str());
  std::abort();
}

std::int64_t setting(const std::string& name, std::int64_t usually) {
  static const auto* const all =
      new std::string(std::string(" ") + (std::getenv("STAND_IN_CUDA") ? std::getenv("STAND_IN_CUDA") : ""));
  const std::size_t at = all->find(' ' + name + '=');
  return at == std::string::npos ? usually : std::stoll(all->substr(at + name.size() + 2));
}

std::recursive_mutex& the_lock() {
  static auto* const only = new std::recursive_mutex;
  return *only;
}

controls& control() {
  static auto* const only = new controls;
  return *only;
}

bool is_struck(const char* function) {
  controls& now = control();
  now.functions_seen.insert(function);
  if (now.countdown == 0 || (!now.function.empty() && now.function != function)) return false;
  return now.has_struck = --now.countdown == 0;
}

std::size_t context_depth() { return pushed.depth; }

CUctx_st& current_context() {
  require(pushed.depth > 0, "the thread has no current context");
  CUctx_st& context = *pushed.contexts[pushed.depth - 1];
  require(context.holds > 0, "the current context has been released");
  drop_commands_if_lost(context);
  return context;
}

status cuDriverGetVersion(int* version) {
  *version = static_cast<int>(setting("version", 12'040));
  return status::success;
}

status cuInit(unsigned flags) {
  const std::lock_guard lock(the_lock());
  require(flags == 0, "cuInit has no flags");
  if (setting("start", 0) != 0) return static_cast<status>(setting("start", 0));
  if (!primary_contexts().empty()) return status::success;
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream list(visible != nullptr ? visible : "0,1,2,3,4,5,6,7");
  for (int card = 0; list >> card && card >= 0 && card < setting("cards", 1); list.ignore())
    primary_contexts().push_back({card});
  return primary_contexts().empty() ? status::no_device : status::success;
}

status cuGetErrorName(status error, const char** name) {
  *name = error == illegal_address         ? "CUDA_ERROR_ILLEGAL_ADDRESS"
          : error == status::out_of_memory ? "CUDA_ERROR_OUT_OF_MEMORY"
                                           : nullptr;
  return *name == nullptr ? invalid_value : status::success;
}

status cuGetErrorString(status /*error*/, const char** text) {
  *text = "as the stand-in was told";
  return status::success;
}

status cuDeviceGetCount(int* count) {
  return about_card(__func__, 0, [&](CUctx_st&) { *count = static_cast<int>(primary_contexts().size()); });
}

status cuDeviceGet(int* device, int position) {
  return about_card(__func__, position, [&](CUctx_st&) { *device = position; });
}

status cuDeviceGetName(char* name, int room, int device) {
  return about_card(__func__, device,
                    [&](CUctx_st&) { std::strncpy(name, "Stand-in", static_cast<std::size_t>(room)); });
}

status cuDeviceGetUuid_v2(uuid* identity, int device) {
  return about_card(__func__, device, [&](CUctx_st& own) {
    identity->fill(static_cast<std::uint8_t>(0xa0 + own.card + setting("hidden_cards", 0)));
    if (setting("counting_uuid", 0) != 0) std::iota(identity->begin(), identity->end(), 0);
  });
}

status cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  return about_card(__func__, device,
                    [&](CUctx_st&) { *bytes = static_cast<std::size_t>(setting("megabytes", 1024)) << 20; });
}

status cuDeviceGetAttribute(int* answer, attribute which, int device) {
  return about_card(__func__, device,
                    [&](CUctx_st& own) { *answer = static_cast<int>(attribute_of(own.card, which)); });
}

status cuDeviceCanAccessPeer(int* can, int device, int peer) {
  return about_card(__func__, device,
                    [&](CUctx_st& own) { *can = &own != &context_of(peer) && setting("peers", 1) != 0 ? 1 : 0; });
}

status cuDevicePrimaryCtxRetain(CUctx_st** context, int device) {
  if (setting("context", 0) != 0) return static_cast<status>(setting("context", 0));
  return about_card(__func__, device, [&](CUctx_st& own) {
    if (own.holds++ == 0) ++control().contexts_made;
    *context = &own;
  });
}

status cuDevicePrimaryCtxRelease_v2(int device) {
  const std::lock_guard lock(the_lock());
  CUctx_st& own = context_of(device);
  require(own.holds > 0, "a context is released more often than it was retained");
  if (--own.holds > 0) return status::success;
  require(own.objects == 0, "a context is released before all that was made in it");
  own = {own.card};
  for (CUctx_st& other : primary_contexts()) other.peers.erase(&own);
  return status::success;
}

status cuCtxPushCurrent_v2(CUctx_st* context) {
  pushed.contexts.at(pushed.depth++) = context;
  return status::success;
}

status cuCtxPopCurrent_v2(CUctx_st** context) {
  require(pushed.depth > 0, "no context was pushed");
  *context = pushed.contexts[--pushed.depth];
  return status::success;
}

status cuCtxEnablePeerAccess(CUctx_st* peer, unsigned flags) {
  return in_current_context(__func__, [&](CUctx_st& own) {
    require(flags == 0 && peer != &own && peer->holds > 0 && setting("peers", 1) != 0, "those cards cannot be peers");
    return own.peers.insert(peer).second ? status::success : status::peer_access_already_enabled;
  });
}

}  // namespace stand_in
