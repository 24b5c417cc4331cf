// Yoke's own declarations of CUDA's driver API, beside NVIDIA's.

#include "cuda/api.hpp"
#include "support/support.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif

namespace yoke::testing {
namespace {

#if CUDA_VERSION >= 11040

namespace own = devices::cuda;

template <class Own, class Theirs>
constexpr bool passes_alike() {
  if constexpr (std::is_same_v<Own, Theirs>) {
    return true;
  } else if constexpr (std::is_pointer_v<Own> && std::is_pointer_v<Theirs>) {
    return passes_alike<std::remove_pointer_t<Own>, std::remove_pointer_t<Theirs>>();
  } else {
    return sizeof(Own) == sizeof(Theirs) &&
           ((std::is_enum_v<Own> && std::is_enum_v<Theirs>) || (std::is_class_v<Own> && std::is_class_v<Theirs>));
  }
}

template <class... Own, class... Theirs>
constexpr bool calls_alike(own::status (* /*own*/)(Own...), CUresult (* /*theirs*/)(Theirs...)) {
  return (passes_alike<Own, Theirs>() && ...);
}

#define YOKE_TEXT_OF(name) #name

TEST(declarations, each_function_has_the_symbol_and_the_parameters_of_cuda_h) {
  using namespace own;
  const auto check = [](const std::string& symbol, const std::string& theirs, bool has_same_parameters) {
    if (symbol == "cuGraphAddKernelNode" || symbol == "cuGraphExecKernelNodeSetParams") {
      // Their second versions came with CUDA 12.0, and take a longer struct. Drivers keep the first.
      EXPECT_THAT(theirs, ::testing::StartsWith(symbol));
      return;
    }
    // The first one's second version came with CUDA 12.8, and drivers keep the old. Headers before 13.0 offer both
    // versions of the other under their own names.
    if (theirs != "cuEventElapsedTime_v2" && theirs != "cuDeviceGetUuid") {
      EXPECT_EQ(symbol, theirs);
    }
    EXPECT_TRUE(has_same_parameters) << symbol;
  };
#define YOKE_CHECK_FUNCTION(name, version, parameters) \
  check(#name #version, YOKE_TEXT_OF(name), calls_alike(std::add_pointer_t<status parameters>(), decltype (&::name)()));
  YOKE_CUDA_FUNCTIONS(YOKE_CHECK_FUNCTION)
}

TEST(declarations, each_number_is_that_of_cuda_h) {
  const auto expect = [](auto ours, auto theirs) { EXPECT_EQ(static_cast<int>(ours), static_cast<int>(theirs)); };
  using own::status;
  expect(status::success, CUDA_SUCCESS);
  expect(status::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  expect(status::stub_library, CUDA_ERROR_STUB_LIBRARY);
  expect(status::device_unavailable, CUDA_ERROR_DEVICE_UNAVAILABLE);
  expect(status::no_device, CUDA_ERROR_NO_DEVICE);
  expect(status::invalid_device, CUDA_ERROR_INVALID_DEVICE);
  expect(status::not_ready, CUDA_ERROR_NOT_READY);
  expect(status::peer_access_already_enabled, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  using own::attribute;
  expect(attribute::most_threads_in_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  expect(attribute::most_threads_in_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
  expect(attribute::most_threads_in_y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y);
  expect(attribute::most_threads_in_z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
  expect(attribute::longest_pitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH);
  expect(attribute::clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  expect(attribute::multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  expect(attribute::compute_mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  expect(attribute::pci_bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
  expect(attribute::pci_device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
  expect(attribute::l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  expect(attribute::resident_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  expect(attribute::pci_domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
  expect(attribute::capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  expect(attribute::capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  expect(attribute::most_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  expect(own::compute_mode::shared, CU_COMPUTEMODE_DEFAULT);
  expect(own::compute_mode::prohibited, CU_COMPUTEMODE_PROHIBITED);
  expect(own::compute_mode::exclusive, CU_COMPUTEMODE_EXCLUSIVE_PROCESS);
  expect(own::function_attribute::most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  expect(own::function_attribute::local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  expect(own::function_attribute::most_dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  expect(own::pointer_attribute::context, CU_POINTER_ATTRIBUTE_CONTEXT);
  expect(own::pointer_attribute::memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
  expect(own::pointer_attribute::is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED);
  expect(own::pointer_attribute::device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  expect(own::pointer_attribute::range_start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR);
  expect(own::pointer_attribute::range_size, CU_POINTER_ATTRIBUTE_RANGE_SIZE);
  expect(own::memory_type::host, CU_MEMORYTYPE_HOST);
  expect(own::memory_type::device, CU_MEMORYTYPE_DEVICE);
  expect(own::build_option::error_log, CU_JIT_ERROR_LOG_BUFFER);
  expect(own::build_option::error_log_bytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  expect(own::link_input::ptx, CU_JIT_INPUT_PTX);
  expect(own::stream_non_blocking, CU_STREAM_NON_BLOCKING);
  expect(own::event_without_timing, CU_EVENT_DISABLE_TIMING);
}

TEST(declarations, a_box_is_laid_out_as_cuda_h_has_it) {
  const int source = 0;
  int target = 0;
  const auto theirs = std::bit_cast<CUDA_MEMCPY3D>(
      own::box_copy{{1, 2, 3, 4, own::memory_type::host, &source, 5, nullptr, nullptr, 6, 7},
                    {8, 9, 10, 11, own::memory_type::device, &target, 12, nullptr, nullptr, 13, 14},
                    15,
                    16,
                    17});
  EXPECT_EQ((std::vector<unsigned long long>{theirs.srcXInBytes, theirs.srcY, theirs.srcZ, theirs.srcLOD,
                                             theirs.srcDevice, theirs.srcPitch, theirs.srcHeight, theirs.dstXInBytes,
                                             theirs.dstY, theirs.dstZ, theirs.dstLOD, theirs.dstDevice, theirs.dstPitch,
                                             theirs.dstHeight, theirs.WidthInBytes, theirs.Height, theirs.Depth}),
            counting<unsigned long long>(17, 1));
  EXPECT_EQ(theirs.srcMemoryType, CU_MEMORYTYPE_HOST);
  EXPECT_EQ(theirs.dstMemoryType, CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(theirs.srcHost, &source);
  EXPECT_EQ(theirs.dstHost, &target);
}

TEST(declarations, a_graphs_launch_is_laid_out_as_cuda_h_has_it) {
  std::array<void*, 2> words{};
  const auto theirs = std::bit_cast<CUDA_KERNEL_NODE_PARAMS_v1>(
      own::launch_call{nullptr, {1, 2, 3}, {4, 5, 6}, 7, words.data(), &words[1]});
  EXPECT_EQ((std::vector{theirs.gridDimX, theirs.gridDimY, theirs.gridDimZ, theirs.blockDimX, theirs.blockDimY,
                         theirs.blockDimZ, theirs.sharedMemBytes}),
            counting(7, 1U));
  EXPECT_EQ(theirs.kernelParams, words.data());
  EXPECT_EQ(theirs.extra, &words[1]);
}

#else

TEST(declarations, they_are_those_of_cuda_h) { GTEST_SKIP() << "the CUDA toolkit's cuda.h was not found"; }

#endif

}  // namespace
}  // namespace yoke::testing
