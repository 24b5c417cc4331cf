// Host code for suite.cl. Like a Yoke launch, a call starts and ends with the data in host memory. Kernels and device
// buffers are made once.

#include <CL/opencl.hpp>
#include <fstream>
#include <iterator>
#include <map>

#include "contenders.hpp"

namespace bench {
namespace {

class opencl_contender final : public contender {
 public:
  opencl_contender(const cl::Device& device, bool fused) : context_(device), queue_(context_, device) {
    std::ifstream file(SUITE_CL);
    const cl::Program program(context_, std::string(std::istreambuf_iterator<char>(file), {}));
    program.build(fused ? "-DFUSED" : "");
    for (const char* name : {"saxpy", "mandelbrot", "black_scholes", "nbody", "stencil", "spmv", "matmul"}) {
      kernels_[name] = cl::Kernel(program, name);
    }
  }

  void solve(saxpy& p) override {
    launch("saxpy", {p.x.size()}, p.a, upload(p.x), upload(p.y));
    download(p.y);
  }

  void solve(mandelbrot& p) override {
    const auto side = static_cast<std::size_t>(p.side);
    launch("mandelbrot", {side, side}, p.side, p.limit, p.scale, on_device(p.steps));
    download(p.steps);
  }

  void solve(black_scholes& p) override {
    launch("black_scholes", {p.call.size()}, p.rate, p.volatility, upload(p.spot), upload(p.strike), upload(p.years),
           on_device(p.call));
    download(p.call);
  }

  void solve(nbody& p) override {
    launch("nbody", {p.x.size()}, p.n, p.softening, upload(p.x), upload(p.y), upload(p.z), upload(p.mass),
           on_device(p.acceleration));
    download(p.acceleration);
  }

  void solve(stencil& p) override {
    const auto side = static_cast<std::size_t>(p.side);
    launch("stencil", {side, side - 2}, p.side, upload(p.in), on_device(p.out));
    const std::array<std::size_t, 3> corner{sizeof(float), 1, 0};
    const std::size_t pitch = side * sizeof(float);
    queue_.enqueueReadBufferRect(on_device(p.out), CL_TRUE, corner, corner, {pitch - 2 * sizeof(float), side - 2, 1},
                                 pitch, 0, pitch, 0, p.out.data());
  }

  void solve(spmv& p) override {
    launch("spmv", {p.y.size()}, upload(p.starts), upload(p.columns), upload(p.values), upload(p.x), on_device(p.y));
    download(p.y);
  }

  void solve(matmul& p) override {
    const auto n = static_cast<std::size_t>(p.n);
    launch("matmul", {n, n}, p.n, upload(p.a), upload(p.b), on_device(p.c));
    download(p.c);
  }

 private:
  template <class T>
  const cl::Buffer& on_device(const std::vector<T>& data) {
    return buffers_.try_emplace(&data, context_, CL_MEM_READ_WRITE, data.size() * sizeof(T)).first->second;
  }

  template <class T>
  const cl::Buffer& upload(const std::vector<T>& data) {
    queue_.enqueueWriteBuffer(on_device(data), CL_FALSE, 0, data.size() * sizeof(T), data.data());
    return on_device(data);
  }

  template <class T>
  void download(std::vector<T>& data) {
    queue_.enqueueReadBuffer(on_device(data), CL_TRUE, 0, data.size() * sizeof(T), data.data());
  }

  template <class... Arguments>
  void launch(const char* name, const cl::NDRange& items, const Arguments&... arguments) {
    cl::Kernel& kernel = kernels_.at(name);
    cl_uint position = 0;
    (kernel.setArg(position++, arguments), ...);
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, items);
  }

  cl::Context context_;
  cl::CommandQueue queue_;
  std::map<std::string, cl::Kernel> kernels_;
  std::map<const void*, cl::Buffer> buffers_;
};

}  // namespace

std::unique_ptr<contender> with_opencl(bool fused) {
  std::vector<cl::Platform> platforms;
  if (cl_uint count = 0; clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS) cl::Platform::get(&platforms);
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    if (!devices.empty()) return std::make_unique<opencl_contender>(devices.front(), fused);
  }
  return nullptr;
}

}  // namespace bench
