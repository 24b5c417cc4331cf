#pragma once

// When `auto` may take the next step towards using a device: loading the drivers, making a context, building a kernel.
//
// The steps run in the background, but they are not free. Each takes a core from the host, and cannot be broken off,
// so a program that ends during one waits for it. Both together may cost a twentieth of the program's time. Only
// promising builds may take the core for longer: for as long as the launches have taken so far.

namespace yoke::scheduler {

/// All in the seconds that the program takes with the host alone.
struct program_times {
  double so_far = 0;
  double in_launches = 0;  ///< The part of that which a device might have shortened.
  double foreseen = 0;     ///< Launches still to come, by an earlier run or by the launch that is running.
};

struct preparation_step {
  double seconds = 0;
  /// It builds for a device that seems much faster than the host, so the core that it takes is likely to be repaid.
  bool is_promising = false;
};

class preparation_budget {
 public:
  /// `slowdown` is the part of its speed that the host loses while a step runs.
  explicit preparation_budget(double slowdown) : slowdown_(slowdown) {}

  [[nodiscard]] bool allows(const preparation_step& step, const program_times& program) const;
  void spend(const preparation_step& taken);

 private:
  double slowdown_;
  double in_doubt_ = 0;
  double promising_ = 0;
};

}  // namespace yoke::scheduler
