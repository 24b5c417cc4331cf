#include "contenders.hpp"
#include "suite/kernels.hpp"

namespace bench {
namespace {

class yoke_contender final : public contender {
 public:
  explicit yoke_contender(const std::string& devices) : settings_{.devices = devices} {}

  void solve(saxpy& p) override { suite::solve(p, settings_); }
  void solve(mandelbrot& p) override { suite::solve(p, settings_); }
  void solve(black_scholes& p) override { suite::solve(p, settings_); }
  void solve(nbody& p) override { suite::solve(p, settings_); }
  void solve(stencil& p) override { suite::solve(p, settings_); }
  void solve(spmv& p) override { suite::solve(p, settings_); }
  void solve(matmul& p) override { suite::solve(p, settings_); }

 private:
  yoke::options settings_;
};

}  // namespace

std::unique_ptr<contender> with_yoke(const std::string& devices) { return std::make_unique<yoke_contender>(devices); }

}  // namespace bench
