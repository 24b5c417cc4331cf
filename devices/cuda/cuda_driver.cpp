#include "cuda/cuda_driver.hpp"

#include <fmt/format.h>

#include <atomic>
#include <map>

#include "cuda/commands.hpp"
#include "cuda/graphs.hpp"

namespace yoke::devices::cuda {
namespace {

struct pinned_memory {
  std::unique_ptr<std::byte, releaser<&functions::cuMemFreeHost>> bytes;
};

void free_range(void* own) {
  const std::unique_ptr<device_memory_range> range(static_cast<device_memory_range*>(own));
  const in_context entered(range->context);
  if (range->first != 0) api.cuMemFree.unchecked(range->first);
}

class cuda_driver final : public driver {
 public:
  explicit cuda_driver(const card& target) : context_(target), commands_(context_.get()), graphs_(context_.get()) {
    const auto entered = enter();
    // The program's work in the default stream must not wait for Yoke's, nor the reverse.
    for (owned_stream& each : streams_) each = make_stream(stream_non_blocking);
    programs_stream_ = make_stream(0);
  }

  block allocate(std::uint64_t bytes) override {
    const auto entered = enter();
    auto* const range = new device_memory_range{context_.get()};
    block made{{range, free_range}, bytes};
    api.cuMemAlloc(&range->first, std::max<std::size_t>(bytes, 1));
    return made;
  }

  pinned_block allocate_pinned(std::size_t bytes) override {
    const auto entered = enter();
    auto* const own = new pinned_memory;
    pinned_block made{{own, [](void* same) { delete static_cast<pinned_memory*>(same); }}};
    void* start = nullptr;
    api.cuMemHostAlloc(&start, bytes, 0U);
    own->bytes = {static_cast<std::byte*>(start), {context_.get()}};
    made.bytes = {own->bytes.get(), bytes};
    return made;
  }

  block wrap(std::span<std::byte> /*host*/, bool /*is_written*/) override {
    throw driver_error("a card does not work in the host's memory");
  }

  fence upload(stream on, const std::byte* from, const block& to, std::uint64_t offset, const copy_shape& shape,
               const fence* after) override {
    const device_address target = range_of(to).first + offset;
    return transfer(on, after, shape, on_host(from, shape), on_card(target, shape),
                    [&](std::size_t in_host, std::size_t in_card) {
                      api.cuMemcpyHtoDAsync(target + in_card, from + in_host, shape.run, stream_of(on));
                    });
  }

  fence download(stream on, const block& from, std::uint64_t offset, std::byte* to, const copy_shape& shape,
                 const fence* after) override {
    const device_address source = range_of(from).first + offset;
    return transfer(on, after, shape, on_card(source, shape), on_host(to, shape),
                    [&](std::size_t in_host, std::size_t in_card) {
                      api.cuMemcpyDtoHAsync(to + in_host, source + in_card, shape.run, stream_of(on));
                    });
  }

  fence copy(stream on, const block& from, std::uint64_t from_offset, const block& to, std::uint64_t to_offset,
             std::uint64_t bytes, const fence* after) override {
    const auto entered = enter();
    const device_address source = range_of(from).first + from_offset;
    const device_address target = range_of(to).first + to_offset;
    return commands_.send(stream_of(on), after, false, 1, [&](std::size_t /*part*/) {
      if (range_of(from).context == context_.get()) return api.cuMemcpyDtoDAsync(target, source, bytes, stream_of(on));
      api.cuMemcpyPeerAsync(target, context_.get(), source, range_of(from).context, bytes, stream_of(on));
    });
  }

  bool reaches(driver& other) override {
    const auto* const peer = dynamic_cast<cuda_driver*>(&other);
    if (peer == nullptr) return false;
    const std::lock_guard lock(peers_mutex_);
    const auto [known, is_new] = peers_.try_emplace(peer->context_.get());
    if (is_new) known->second = open_peer(peer->context_);
    return known->second;
  }

  std::unique_ptr<kernel_module> build(const ir::function& kernel, const listing_sink& listings) override {
    if (kernel.foreign) throw driver_error("the kernel is OpenCL C");
    const auto entered = enter();
    try {
      return std::make_unique<cuda_module>(context_, kernel, listings);
    } catch (const driver_error& failure) {
      // A sticky error, perhaps of the program's own kernel, says nothing about this one.
      if (api.cuStreamSynchronize.unchecked(stream_of(stream::fetches)) == status::success) throw;
      throw driver_error(fmt::format("its context is lost: {}", failure.what()), driver_error::cause::unavailable);
    }
  }

  fence launch(kernel_module& code, const launch_shape& shape, const ir::bindings& bound,
               std::span<const array_place> places, const fence* after) override {
    const auto entered = enter();
    CUstream_st* const on = stream_of(stream::kernels);
    return commands_.send(on, after, is_worth_timing(shape), 1, [&](std::size_t /*part*/) {
      static_cast<cuda_module&>(code).launch(on, shape, bound, places);
    });
  }

  fence launch_first(std::span<const queued_launch> list, const fence* after, std::size_t& count) override {
    const auto entered = enter();
    CUstream_st* const on = stream_of(stream::kernels);
    return commands_.send(on, after, true, 1, [&](std::size_t /*part*/) { count = graphs_.launch(on, list); });
  }

  bool has_ended(const fence& end) override {
    const in_context entered(context_.get());
    return command_tracker::has_ended(end);
  }

  fence_status wait(const fence& end) override {
    const in_context entered(context_.get());
    return command_tracker::wait(end);
  }

  std::optional<command_times> times_of(const fence& end) override {
    const in_context entered(context_.get());
    return commands_.times_of(end);
  }

  // If the second call fails too, the error is sticky, and nothing runs any more.
  void drain(stream which) override {
    const in_context entered(context_.get());
    if (api.cuStreamSynchronize.unchecked(stream_of(which)) != status::success)
      api.cuStreamSynchronize.unchecked(stream_of(which));
  }

  programs_view show_to_program(const block& memory) override {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's own runtime makes pointers of these.
    return {reinterpret_cast<void*>(range_of(memory).first), programs_stream_.get()};
  }

  block take_from_program(void* start, std::uint64_t bytes) override {
    const auto entered = enter();
    const auto first = reinterpret_cast<device_address>(start);
    refuse_unless_own(first, bytes);
    return {{new device_memory_range{context_.get(), first},
             [](void* own) { delete static_cast<device_memory_range*>(own); }},
            bytes};
  }

  void wait_for_program() override {
    const auto entered = enter();
    if (api.cuCtxSynchronize.unchecked() != status::success) api.cuCtxSynchronize();
  }

 private:
  struct required_context : in_context {
    explicit required_context(CUctx_st* context) : in_context(context) { require(); }
  };

  [[nodiscard]] required_context enter() const { return required_context(context_.get()); }
  [[nodiscard]] CUstream_st* stream_of(stream which) const { return streams_[static_cast<std::size_t>(which)].get(); }

  [[nodiscard]] owned_stream make_stream(unsigned flags) const {
    CUstream_st* made = nullptr;
    api.cuStreamCreate(&made, flags);
    return {made, {context_.get()}};
  }

  /// Events that keep times are dear beside a small launch, so few of those get any. The others count with all the
  /// time that the host waited for them.
  bool is_worth_timing(const launch_shape& shape) {
    constexpr std::int64_t few_items = 1 << 14;
    constexpr unsigned one_in = 16;
    return shape.items.items() > few_items || small_launches_++ % one_in == 0;
  }

  static copy_side with_strides(copy_side side, const copy_shape& shape, const std::array<std::size_t, 2>& strides) {
    side.pitch = strides[0];
    side.rows_in_plane = shape.counts[1] > 1 && strides[0] != 0 ? strides[1] / strides[0] : shape.counts[0];
    return side;
  }
  static copy_side on_host(const std::byte* first, const copy_shape& shape) {
    return with_strides({.type = memory_type::host, .host = first}, shape, shape.host_strides);
  }
  static copy_side on_card(device_address first, const copy_shape& shape) {
    return with_strides({.type = memory_type::device, .device = first}, shape, shape.device_strides);
  }

  /// As one box if CUDA takes it, and otherwise run by run. `copy_run` gets a run's offsets.
  fence transfer(stream on, const fence* after, const copy_shape& shape, const copy_side& from, const copy_side& to,
                 support::function_ref<void(std::size_t in_host, std::size_t in_card)> copy_run) {
    const auto entered = enter();
    const box_copy whole{from, to, shape.run, shape.counts[0], shape.counts[1]};
    const auto suits = [&](const copy_side& side) {
      return side.pitch >= shape.run && side.pitch <= context_.of.longest_pitch && side.rows_in_plane >= whole.rows;
    };
    const std::size_t runs = whole.rows * whole.planes;
    if (runs > 1 && suits(whole.from) && suits(whole.to)) {
      return commands_.send(stream_of(on), after, true, 1,
                            [&](std::size_t /*part*/) { api.cuMemcpy3DAsync(&whole, stream_of(on)); });
    }
    return commands_.send(stream_of(on), after, true, runs, [&](std::size_t k) {
      const auto offset = [&](const auto& strides) {
        return k % whole.rows * strides[0] + k / whole.rows * strides[1];
      };
      copy_run(offset(shape.host_strides), offset(shape.device_strides));
    });
  }

  /// Without this, the driver would pass the bytes through the host by itself.
  bool open_peer(const primary_context& peer) {
    int can = 0;
    if (api.cuDeviceCanAccessPeer.unchecked(&can, context_.of.device, peer.of.device) != status::success || can == 0)
      return false;
    const auto entered = enter();
    const status result = api.cuCtxEnablePeerAccess.unchecked(peer.get(), 0);
    return result == status::success || result == status::peer_access_already_enabled;
  }

  void refuse_unless_own(device_address first, std::uint64_t bytes) const {
    CUctx_st* owner = nullptr;
    memory_type type{};
    unsigned is_managed = 0;
    int device = -1;
    device_address start = 0;
    std::size_t size = 0;
    std::array questions{pointer_attribute::context, pointer_attribute::memory_type, pointer_attribute::is_managed,
                         pointer_attribute::device,  pointer_attribute::range_start, pointer_attribute::range_size};
    std::array<void*, 6> answers{static_cast<void*>(&owner), &type, &is_managed, &device, &start, &size};
    api.cuPointerGetAttributes(static_cast<unsigned>(questions.size()), questions.data(), answers.data(), first);
    if (is_managed != 0) throw usage_error("it is managed memory");
    if (type != memory_type::device) throw usage_error("it is not a card's memory");
    if (device != context_.of.device) throw usage_error(fmt::format("it is the memory of cuda:{}", device));
    // Memory from a pool belongs to no context.
    if (owner != nullptr && owner != context_.get()) throw usage_error("it is not in the card's primary context");
    if (bytes > start + size - first)
      throw usage_error(fmt::format("its allocation ends after {} of those {} bytes", start + size - first, bytes));
  }

  const primary_context context_;
  command_tracker commands_;
  launch_graphs graphs_;
  std::array<owned_stream, stream_count> streams_;
  owned_stream programs_stream_;
  std::atomic<unsigned> small_launches_ = 0;
  std::mutex peers_mutex_;
  std::map<CUctx_st*, bool> peers_;
};

}  // namespace

std::unique_ptr<driver> connect_to(const card& target) { return std::make_unique<cuda_driver>(target); }

}  // namespace yoke::devices::cuda
