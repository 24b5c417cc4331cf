// The driver of a simulated GPU: its memory, and its copies.

#include <algorithm>
#include <cstring>

#include "hashing.hpp"
#include "simulated/simulated_kernel.hpp"
#include "simulated/virtual_clock.hpp"

namespace yoke::testing {
namespace {

using devices::block;
using devices::copy_shape;
using devices::driver_error;
using devices::fence;
using devices::stream;
using support::clock;

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t line_bytes = 64;
constexpr std::byte rubbish{0xa5};

ir::wide address_of(const std::byte* bytes) { return reinterpret_cast<std::intptr_t>(bytes); }
ir::strided_set set_of(std::span<const std::byte> bytes) { return {address_of(bytes.data()), std::ssize(bytes)}; }

ir::strided_set set_of(const std::byte* first, const copy_shape& shape, const std::array<std::size_t, 2>& strides) {
  ir::strided_set set{address_of(first), shape.run};
  for (std::size_t k = 0; k < 2; ++k) {
    if (shape.counts[k] > 1) set.axes.push_back({strides[k], shape.counts[k]});
  }
  return set;
}

std::vector<std::span<std::byte>> runs_of(const ir::strided_set& set) {
  if (set.axes.empty()) return {{ir::in_host(set.first), static_cast<std::size_t>(set.run)}};
  std::vector<std::span<std::byte>> runs;
  for (ir::wide k = 0; k < set.axes.back().count; ++k) std::ranges::copy(runs_of(set.slice(k)), back_inserter(runs));
  return runs;
}

/// As stopped_clock::run_long_job, if that many bytes take long.
void work_on(ir::wide bytes, support::function_ref<void()> job) {
  if (bytes < 1 << 16) return job();
  stopped_clock::run_long_job(job);
}

std::uint64_t hash_of(const ir::strided_set& set) {
  std::uint64_t hash = 0;
  work_on(set.bytes(), [&] {
    for (const std::span<const std::byte> run : runs_of(set)) hash = support::hash_of(run, hash);
  });
  return hash;
}

void spoil(const ir::strided_set& set) {
  work_on(set.bytes(), [&] {
    for (const std::span<std::byte> run : runs_of(set)) std::memset(run.data(), static_cast<int>(rubbish), run.size());
  });
}

/// Between sets of one shape. A copy that fails gets half way through each run.
void move_bytes(const ir::strided_set& from, const ir::strided_set& to, bool is_whole) {
  work_on(from.bytes(), [&] {
    const std::vector<std::span<std::byte>> targets = runs_of(to);
    for (auto target = targets.begin(); const std::span<std::byte> run : runs_of(from))
      std::memmove((target++)->data(), run.data(), is_whole ? run.size() : run.size() / 2);
  });
}

class simulated_driver final : public devices::driver {
 public:
  explicit simulated_driver(simulated_gpu& gpu) : gpu_(gpu), queue_(gpu) {}

  ~simulated_driver() override {
    const stopped_clock stopped;
    require(queue_.is_idle(), "a context is destroyed while commands run");
    require(memories_.empty(), "memory outlives its context");
    gpu_.taken_by_yoke -= private_bytes_;
  }
  simulated_driver(const simulated_driver&) = delete;
  simulated_driver& operator=(const simulated_driver&) = delete;

  block allocate(std::uint64_t bytes) override {
    const stopped_clock stopped;
    require(bytes > 0 && bytes <= gpu_.model.memory_bytes / 4, "a block is empty, or larger than the device allows");
    return {handle_of(make_memory(memory::kind::device, bytes)), bytes};
  }

  devices::pinned_block allocate_pinned(std::size_t bytes) override {
    const stopped_clock stopped;
    if (gpu_.refuses_pinning) throw driver_error("no more memory may be pinned");
    memory& made = make_memory(memory::kind::pinned, bytes);
    return {handle_of(made), made.bytes};
  }

  block wrap(std::span<std::byte> host, bool /*is_written*/) override {
    const stopped_clock stopped;
    queue_.require_context();
    require(gpu_.model.traits.has_host_memory, "the host's memory is wrapped for a device that has its own");
    require(address_of(host.data()) % page_bytes == 0 && host.size() % line_bytes == 0, "a wrapping is not aligned");
    for (const memory& other : memories_)
      require(!ir::may_overlap({set_of(host)}, {set_of(other.bytes)}), "two blocks wrap the same memory");
    ++gpu_.counts.allocations;
    return {handle_of(memories_.emplace_back(memory{this, memory::kind::wrapped, host})), host.size()};
  }

  fence upload(stream on, const std::byte* from, const block& to, std::uint64_t offset, const copy_shape& shape,
               const fence* after) override {
    return transfer({command_kind::upload, on}, set_of(from, shape, shape.host_strides), to, offset, shape, after);
  }

  fence download(stream on, const block& from, std::uint64_t offset, std::byte* to, const copy_shape& shape,
                 const fence* after) override {
    return transfer({command_kind::download, on}, set_of(to, shape, shape.host_strides), from, offset, shape, after);
  }

  fence copy(stream on, const block& from, std::uint64_t from_offset, const block& to, std::uint64_t to_offset,
             std::uint64_t bytes, const fence* after) override {
    const stopped_clock stopped;
    const ir::strided_set source = part_of(from, from_offset, {bytes});
    const ir::strided_set target = part_of(to, to_offset, {bytes});
    require(!ir::may_overlap({source}, {target}), "a copy's source and target overlap");
    const double seconds = 2 * static_cast<double>(bytes) / gpu_.model.memory_rate;
    const auto run = [=](bool is_whole) { move_bytes(source, target, is_whole); };
    return send({command_kind::copy, on, seconds, {source}, {target}, run}, {&memory_of(from), &memory_of(to)}, after);
  }

  std::unique_ptr<devices::kernel_module> build(const ir::function& kernel,
                                                const devices::listing_sink& /*listings*/) override {
    auto built = std::make_unique<simulated_kernel>(gpu_.model, kernel);
    const stopped_clock stopped;
    queue_.require_context();
    ++gpu_.counts.builds;
    return built;
  }

  fence launch(devices::kernel_module& code, const devices::launch_shape& shape, const ir::bindings& bound,
               std::span<const devices::array_place> places, const fence* after) override {
    const stopped_clock stopped;
    const auto& kernel = static_cast<simulated_kernel&>(code);
    require(shape.group[0] * shape.group[1] * shape.group[2] <= code.largest_group, "a group is too large");
    gpu_.latest_group = shape.group;
    std::vector<simulated_kernel::place> found(places.size());
    std::vector<memory*> used;
    for (const std::uint32_t alias : kernel.aliases())
      found[alias] = {used.emplace_back(&memory_of(*places[alias].memory))->bytes, places[alias].origin};
    return send(kernel.launch(gpu_.model, shape, bound, found), used, after,
                code.private_bytes * gpu_.model.traits.resident_items);
  }

  bool has_ended(const fence& end) override {
    const stopped_clock stopped;
    const command& sent = command_of(end);
    return sent.is_awaited || clock::now() >= sent.ended + support::duration_of(gpu_.model.news_delay_seconds);
  }

  devices::fence_status wait(const fence& end) override {
    command& sent = command_of(end);
    const stopped_clock stopped = once_ended(sent);
    ++gpu_.counts.waits;
    queue_.settle(sent);
    sent.is_awaited = true;
    return sent.fate;
  }

  std::optional<devices::command_times> times_of(const fence& end) override {
    const stopped_clock stopped;
    const command& sent = command_of(end);
    require(sent.is_awaited && !sent.fate.failure, "a command's times are read before a wait has said that it is done");
    return devices::command_times{support::seconds_between(end.sent, sent.began),
                                  support::seconds_between(end.sent, sent.ended)};
  }

  void drain(stream which) override {
    const std::shared_ptr<command> last = [&] {
      const stopped_clock stopped;
      return queue_.latest_in(which);
    }();
    if (!last) return;
    const stopped_clock stopped = once_ended(*last);
    queue_.settle(*last);
  }

 private:
  struct memory {
    enum class kind : std::uint8_t { device, pinned, wrapped };

    simulated_driver* owner;
    kind what;
    std::span<std::byte> bytes;
    /// Unless it is wrapped: its bytes, between two margins of at least a page.
    std::vector<std::byte> storage{};
    bool is_taken = false;
  };

  static command& command_of(const fence& end) { return **static_cast<std::shared_ptr<command>*>(end.command.get()); }

  void require(bool holds, const char* otherwise) const {
    if (!holds) gpu_.report_breach(otherwise);
  }

  [[nodiscard]] stopped_clock once_ended(const command& sent) const {
    if (const double left = support::seconds_between(clock::now(), sent.ended); left > 0) {
      pass_time_until(sent.ended);
      const stopped_clock stopped;
      gpu_.counts.spun_seconds += left;
    }
    return {};
  }

  memory& make_memory(memory::kind what, std::size_t bytes) {
    queue_.require_context();
    ++gpu_.counts.allocations;
    memory& made = memories_.emplace_back(memory{this, what, {}});
    work_on(bytes, [&] { made.storage.assign(bytes + 3 * page_bytes, rubbish); });
    const auto skipped = 2 * page_bytes - static_cast<std::size_t>(address_of(made.storage.data()) % page_bytes);
    made.bytes = std::span(made.storage).subspan(skipped, bytes);
    return made;
  }

  static devices::handle handle_of(memory& own) {
    return {&own, [](void* any) { static_cast<memory*>(any)->owner->release(*static_cast<memory*>(any)); }};
  }

  void release(const memory& own) {
    const stopped_clock stopped;
    require(!queue_.touches({set_of(own.bytes)}), "memory is freed while a command uses it");
    const auto is_rubbish = [](std::byte each) { return each == rubbish; };
    require(own.storage.empty() || (std::all_of(own.bytes.data() - page_bytes, own.bytes.data(), is_rubbish) &&
                                    std::all_of(own.bytes.data() + own.bytes.size(),
                                                own.bytes.data() + own.bytes.size() + page_bytes, is_rubbish)),
            "something was written outside a block");
    if (own.is_taken) gpu_.taken_by_yoke -= own.bytes.size();
    memories_.remove_if([&](const memory& any) { return &any == &own; });
  }

  [[nodiscard]] memory& memory_of(const block& any) const {
    memory& own = *static_cast<memory*>(any.memory.get());
    require(own.owner == this, "a command uses a block of another context");
    return own;
  }

  [[nodiscard]] ir::strided_set part_of(const block& whole, std::uint64_t offset, const copy_shape& shape) const {
    ir::strided_set part = set_of(memory_of(whole).bytes.data() + offset, shape, shape.device_strides);
    require(shape.run > 0 && offset + part.extent() <= whole.size, "a copy is empty, or reaches beyond its block");
    return part;
  }

  /// The device's memory is only taken now. The largest need of private arrays stays taken, as with CUDA.
  std::optional<driver_error> take_memory(const std::vector<memory*>& used, std::uint64_t private_bytes) {
    const auto take = [&](std::uint64_t bytes) {
      const bool fits = bytes == 0 || gpu_.taken_by_yoke + gpu_.taken_by_others + bytes <= gpu_.model.memory_bytes;
      gpu_.taken_by_yoke += fits ? bytes : 0;
      return fits;
    };
    bool fits = take(private_bytes - std::min(private_bytes, private_bytes_));
    if (fits) private_bytes_ = std::max(private_bytes_, private_bytes);
    for (memory* own : used) {
      if (fits && own->what == memory::kind::device && !own->is_taken) fits = own->is_taken = take(own->bytes.size());
    }
    if (fits) return std::nullopt;
    ++gpu_.counts.shortages;
    return driver_error("the device is out of memory", driver_error::cause::out_of_memory);
  }

  fence send(command made, const std::vector<memory*>& used, const fence* after, std::uint64_t private_bytes = 0) {
    const clock::time_point sent = clock::now();
    auto added =
        queue_.add(std::move(made), after == nullptr ? nullptr : &command_of(*after), take_memory(used, private_bytes));
    const auto forget = [](void* own) {
      const stopped_clock stopped;
      delete static_cast<std::shared_ptr<command>*>(own);
    };
    return {{new std::shared_ptr(std::move(added)), forget}, sent};
  }

  fence transfer(command made, const ir::strided_set& host, const block& whole, std::uint64_t offset,
                 const copy_shape& shape, const fence* after) {
    std::optional<stopped_clock> stopped(std::in_place);
    const ir::strided_set part = part_of(whole, offset, shape);
    const bool is_pinned = std::ranges::any_of(memories_, [&](const memory& own) {
      return own.what == memory::kind::pinned && ir::covers({set_of(own.bytes)}, host);
    });
    const bool blocks = !is_pinned && !gpu_.model.traits.has_host_memory;
    const auto bytes = static_cast<std::int64_t>(part.first == host.first ? 0 : host.bytes());
    made.seconds = static_cast<double>(bytes) / (blocks ? gpu_.model.pageable_rate : gpu_.model.pinned_rate);
    const bool is_upload = made.kind == command_kind::upload;
    const bool spoils = !is_upload && bytes > 0 && !queue_.touches({host});
    made.reads = {is_upload ? host : part};
    made.writes = {is_upload ? part : host};
    const bool must_stay = is_upload && is_pinned;
    made.run = [=, this, hash = must_stay ? hash_of(host) : 0](bool is_whole) {
      require(!must_stay || hash_of(host) == hash, "the host changed what an upload reads");
      move_bytes(is_upload ? host : part, is_upload ? part : host, is_whole);
    };
    fence end = send(std::move(made), {&memory_of(whole)}, after);
    if (spoils && command_of(end).fate.state != devices::fence_state::failed_unrun) spoil(host);
    gpu_.counts.link_bytes += bytes;
    gpu_.counts.pageable_bytes += blocks ? bytes : 0;
    stopped.reset();
    if (blocks) pass_time_until(command_of(end).ended);
    return end;
  }

  simulated_gpu& gpu_;
  command_queue queue_;
  std::list<memory> memories_;
  std::uint64_t private_bytes_ = 0;
};

}  // namespace

std::unique_ptr<devices::driver> connect_to(simulated_gpu& gpu) {
  work_until(clock::now() + support::duration_of(gpu.model.connect_seconds));
  const stopped_clock stopped;
  if (gpu.refuses_contexts) throw driver_error("the device has fallen off the bus");
  return std::make_unique<simulated_driver>(gpu);
}

}  // namespace yoke::testing
