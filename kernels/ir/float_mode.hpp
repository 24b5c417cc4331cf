#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace yoke::ir {

/// While it lives, this thread rounds to nearest, keeps subnormals and does not trap, whatever the program had set.
class standard_float_mode {
 public:
#if defined(__x86_64__)
  // <cfenv> would also save the x87 state, which takes as long as a small launch.
  standard_float_mode() : saved_(_mm_getcsr()) {
    if (differs()) _mm_setcsr(standard);
  }
  ~standard_float_mode() {
    if (differs()) _mm_setcsr(saved_);
  }
#else
  standard_float_mode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~standard_float_mode() { std::fesetenv(&saved_); }
#endif
  standard_float_mode(const standard_float_mode&) = delete;
  standard_float_mode& operator=(const standard_float_mode&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr unsigned standard = 0x1f80;
  static constexpr unsigned status_flags = 0x3f;
  [[nodiscard]] bool differs() const { return (saved_ & ~status_flags) != standard; }
  unsigned saved_;
#else
  std::fenv_t saved_{};
#endif
};

}  // namespace yoke::ir
