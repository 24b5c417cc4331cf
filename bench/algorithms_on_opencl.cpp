// The algorithms on one OpenCL device beside Boost.Compute's, and kernels in OpenCL C beside direct launches. On both
// sides the data is already on the device.

#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <yoke/yoke.hpp>

#include "duel.hpp"
#include "one_core_each.hpp"

namespace {

namespace compute = boost::compute;
using bench::elements;

const char* const scale = R"(
__kernel void scale(__global const float* in, __global float* out) {
  out[get_global_id(0)] = 2 * in[get_global_id(0)];
})";
const char* const roots = R"(
__kernel void roots(__global const float* in, __global float* out) {
  float x = in[get_global_id(0)];
  for (int k = 0; k < 8; ++k) x = sqrt(x + 1);
  out[get_global_id(0)] = x;
})";
const char* const reverse_groups = R"(
__kernel void reverse_groups(__global const float* in, __global float* out) {
  __local float tile[128];
  tile[127 - get_local_id(0)] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[get_local_id(0)];
}
)";

/// The same numbers for both sides, and room for their results.
template <class T>
struct arrays {
  [[nodiscard]] bool agree(std::size_t count = elements) const {
    std::vector<T> peers(count);
    compute::copy_n(peer_out.begin(), count, peers.begin());
    const std::vector<T> own = out.to_vector();
    return std::equal(peers.begin(), peers.end(), own.begin());
  }

  std::vector<T> values = bench::random_elements<T>();
  yoke::buffer<T> in{values};
  yoke::buffer<T> out{elements};
  compute::vector<T> peer_in{values};
  compute::vector<T> peer_out = compute::vector<T>(elements);
};

void finish() { compute::system::default_queue().finish(); }

void time_algorithms() {
  arrays<std::uint32_t> data;
  // The peer sums in 32 bits.
  std::uint64_t own = 0;
  std::uint32_t peer = 0;
  bench::duel(
      "Sum, `uint32_t`", 41,
      [&] { own = yoke::parallel_reduce(elements, yoke::sum, [&](auto i) { return data.in[i]; }); },
      [&] { compute::reduce(data.peer_in.begin(), data.peer_in.end(), &peer); },
      [&] { return static_cast<std::uint32_t>(own) == peer; });
  arrays<float> reals;
  float own_real = 0;
  float peer_real = 0;
  bench::duel(
      "Sum, `float`", 41,
      [&] { own_real = yoke::parallel_reduce(elements, yoke::sum, [&](auto i) { return reals.in[i]; }); },
      [&] { compute::reduce(reals.peer_in.begin(), reals.peer_in.end(), &peer_real); },
      [&] { return std::abs(own_real / peer_real - 1) < 1e-2; });
  bench::duel(
      "Scan, `uint32_t`", 41, [&] { yoke::inclusive_scan(data.in, data.out, yoke::sum); },
      [&] { compute::inclusive_scan(data.peer_in.begin(), data.peer_in.end(), data.peer_out.begin()), finish(); },
      [&] { return data.agree(); });
  std::size_t kept = 0;
  bench::duel(
      "`copy_if`, half kept", 11, [&] { kept = yoke::copy_if(reals.in, reals.out, [](auto x) { return x < 0.5F; }); },
      [&] {
        compute::copy_if(reals.peer_in.begin(), reals.peer_in.end(), reals.peer_out.begin(), compute::_1 < 0.5F);
        finish();
      },
      [&] { return reals.agree(kept); });
  const auto reset = [&] {
    yoke::parallel_for(elements, [&](auto i) { data.out[i] = data.in[i]; });
    compute::copy(data.peer_in.begin(), data.peer_in.end(), data.peer_out.begin());
    finish();
  };
  bench::duel(
      "Sort by `uint32_t`", 3, [&] { yoke::sort_by_key(data.out, reals.out); },
      [&] {
        compute::stable_sort_by_key(data.peer_out.begin(), data.peer_out.end(), reals.peer_out.begin()), finish();
      },
      [&] { return data.agree(); }, reset);
}

void time_kernel(std::string_view title, const char* source, const char* name) {
  constexpr std::size_t group = 128;
  arrays<float> data;
  const yoke::opencl_kernel own(source, name);
  const auto call = own(yoke::arg::in(data.in, yoke::arg::per_item()), yoke::arg::out(data.out, yoke::arg::per_item()));
  compute::kernel peer = compute::kernel::create_with_source(source, name, compute::system::default_context());
  peer.set_args(data.peer_in, data.peer_out);
  bench::duel(
      title, 41, [&] { yoke::parallel_for(elements, call.in_groups(group)); },
      [&] { compute::system::default_queue().enqueue_1d_range_kernel(peer, 0, elements, group).wait(); },
      [&] { return data.agree(); });
}

int run(int /*argc*/, char** /*argv*/) {
  setenv("YOKE_DEVICES", "opencl:0", 1);
  setenv("YOKE_FORCE_COPIES", "1", 1);
  if (yoke::discover_platform().devices.size() != 2)
    throw std::runtime_error("there must be exactly one OpenCL device: choose its driver with OCL_ICD_VENDORS");
  fmt::print("| ms | Yoke | Peer | Ratio |\n|---|---|---|---|\n");
  time_algorithms();
  time_kernel("OpenCL C: doubling", scale, "scale");
  time_kernel("OpenCL C: eight roots", roots, "roots");
  time_kernel("OpenCL C: local memory", reverse_groups, "reverse_groups");
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }
