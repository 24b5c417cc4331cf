// A traced kernel's code, and its arguments as kernels/opencl_c/opencl_source.hpp lays them out.

#include <algorithm>

#include "accelerator/launch_shapes.hpp"
#include "opencl/errors.hpp"
#include "opencl/programs.hpp"
#include "opencl_c/opencl_source.hpp"
#include "tiles/tiling.hpp"

namespace yoke::devices::opencl {
namespace {

/// A kernel object, and the words that its arguments hold at present.
struct entry_point {
  cl::Kernel kernel;
  std::vector<cl_long> words{};
};

class traced_module final : public opencl_module {
 public:
  traced_module(const target& on, const ir::function& kernel, ir::opencl_source source, const cl::Program& program)
      : context_(on.context),
        arrays_(kernel.arrays),
        source_(std::move(source)),
        guarded_{{program, ir::guarded_kernel}},
        unguarded_{{program, on.info.type == device_type::cpu && !kernel.has_teams() ? ir::unguarded_kernel
                                                                                     : ir::guarded_kernel}} {
    largest_group =
        static_cast<std::int64_t>(std::min(guarded_.kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(on.device),
                                           unguarded_.kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(on.device)));
    if (kernel.has_teams()) largest_group = std::min(largest_group, source_.team_workers);
    private_bytes = guarded_.kernel.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(on.device);
  }

  nd_range prepare(const launch_shape& shape, const ir::bindings& bound, std::span<const array_place> places) override {
    nd_range range;
    for (unsigned d = 0; d < ir::dimensions; ++d)
      range.items[d] = static_cast<std::size_t>(shape.groups(d, source_.team_workers != 0) * shape.group[d]);
    const bool fills_its_groups = std::cmp_equal(range.items[0] * range.items[1] * range.items[2], shape.items.items());
    entry_point& entry = fills_its_groups ? unguarded_ : guarded_;
    range.kernel = entry.kernel();

    cl_uint position = 0;
    for (const std::uint32_t alias : source_.aliases) set(entry, position++, memory_of(*places[alias].memory));
    gather_words(shape.items, bound, places);
    if (source_.packed) {
      pack_words();
      set(entry, position, packed_words_());
    } else {
      set_words(entry, position);
    }
    return range;
  }

 private:
  template <class T>
  static void set(const entry_point& entry, cl_uint position, const T& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer's argument is its handle.
    check(clSetKernelArg(entry.kernel(), position, sizeof(T), static_cast<const void*>(&value)), "clSetKernelArg");
  }

  void gather_words(const ir::box& items, const ir::bindings& bound, std::span<const array_place> places) {
    words_.clear();
    for (unsigned d = 0; d < ir::dimensions; ++d) words_.insert(words_.end(), {items.first[d], items.extent(d)});
    for (const std::uint32_t array : source_.arrays)
      words_.push_back(ir::address_of(bound.arrays[array]) - places[arrays_[array].alias].origin);
    for (const std::uint32_t slot : source_.slots) words_.push_back(static_cast<cl_long>(bound.values[slot]));
  }

  /// A kernel keeps its arguments, and from one launch to the next they are often the same.
  void set_words(entry_point& entry, cl_uint position) {
    std::array<cl_long, ir::opencl_source::words_in_vector> vector{};
    words_.resize((words_.size() + vector.size() - 1) / vector.size() * vector.size());
    if (words_ == entry.words) return;
    entry.words.clear();
    for (std::size_t first = 0; first < words_.size(); first += vector.size()) {
      std::copy_n(&words_[first], vector.size(), vector.begin());
      set(entry, position++, vector);
    }
    entry.words = words_;
  }

  void pack_words() {
    if (words_ == words_in_pack_) return;
    packed_words_ = translating_errors([&] {
      return cl::Buffer(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, words_.size() * sizeof(cl_long),
                        words_.data());
    });
    words_in_pack_ = words_;
  }

  cl::Context context_;
  const std::vector<ir::array_info> arrays_;
  const ir::opencl_source source_;
  /// Where the source has no unguarded kernel, both are the guarded one.
  entry_point guarded_;
  entry_point unguarded_;
  std::vector<cl_long> words_;
  cl::Buffer packed_words_;
  std::vector<cl_long> words_in_pack_;
};

/// The most work-items for a team. One alone keeps the team's arrays in private memory, which has more room.
std::int64_t most_workers(const device_info& info, const ir::function& kernel) {
  // The values that go from one work-item to all take local memory too, and so may the driver.
  constexpr std::int64_t spare_bytes = 1024;
  constexpr std::uint64_t usual = 256;
  if (std::cmp_greater(ir::shared_bytes(kernel) + spare_bytes, info.local_memory_bytes)) return 1;
  const auto most =
      static_cast<std::int64_t>(std::min({usual, info.largest_work_group, info.largest_work_group_extents.at(0)}));
  return info.type == device_type::cpu ? std::min(most, largest_group_on_a_stack(kernel)) : most;
}

}  // namespace

std::unique_ptr<opencl_module> build_traced(const target& on, const ir::function& kernel,
                                            const listing_sink& listings) {
  // Asking for correct rounding is an error on a device that does not declare it.
  const bool rounds = (on.device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  const char* options = rounds ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt" : "-cl-std=CL1.2 -w";
  // Only a built kernel tells how many work-items its registers leave room for.
  for (std::int64_t workers = most_workers(on.info, kernel);;) {
    const ir::opencl_source source = ir::to_opencl(kernel, on.info.type == device_type::cpu, workers);
    std::unique_ptr<opencl_module> built = load_or_build(
        on, source.text, options, listings,
        [&](const cl::Program& program) { return std::make_unique<traced_module>(on, kernel, source, program); });
    if (built->largest_group >= source.team_workers) return built;
    if (ir::is_tiled(kernel)) throw device_error("its groups cannot hold a tile's workers");
    if (workers == 1) return built;
    workers = std::max<std::int64_t>(built->largest_group, 1);
  }
}

}  // namespace yoke::devices::opencl
