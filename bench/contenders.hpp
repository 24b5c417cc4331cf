#pragma once

#include <memory>
#include <string>

#include "suite/problems.hpp"

namespace bench {

using namespace suite;

/// One way of solving all problems, from and into the same host memory.
class contender {
 public:
  virtual ~contender() = default;
  virtual void solve(saxpy& p) = 0;
  virtual void solve(mandelbrot& p) = 0;
  virtual void solve(black_scholes& p) = 0;
  virtual void solve(nbody& p) = 0;
  virtual void solve(stencil& p) = 0;
  virtual void solve(spmv& p) = 0;
  virtual void solve(matmul& p) = 0;
};

/// Yoke on `devices`.
std::unique_ptr<contender> with_yoke(const std::string& devices);

/// Plain loops under oneTBB, built with -O3 -march=native, and with -ffast-math too.
std::unique_ptr<contender> with_tbb();
std::unique_ptr<contender> with_tbb_fast_math();

/// ISPC under oneTBB, with one or two vector registers for each value, and with and without fused multiply-add.
std::unique_ptr<contender> with_ispc_narrow_fused();
std::unique_ptr<contender> with_ispc_narrow_unfused();
std::unique_ptr<contender> with_ispc_wide_fused();
std::unique_ptr<contender> with_ispc_wide_unfused();

/// Hand-written OpenCL C and host code, on the first OpenCL device. Null if there is none.
std::unique_ptr<contender> with_opencl(bool fused);

}  // namespace bench
