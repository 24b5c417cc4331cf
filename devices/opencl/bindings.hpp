#pragma once

// OpenCL's C++ bindings. Those on conda-forge copy a vector of devices before they define a device. In C++20 clang
// refuses that for std::vector, whose members are constexpr and so instantiated at once. These members are not.

#include <vector>

namespace cl {

template <class T>
class vector : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  // NOLINTBEGIN(modernize-use-equals-default): that would make them constexpr.
  vector() {}
  vector(const vector& other) : std::vector<T>(other) {}
  ~vector() {}
  // NOLINTEND(modernize-use-equals-default)
  vector& operator=(const vector&) = default;
};

}  // namespace cl

#define CL_HPP_NO_STD_VECTOR
#include <CL/opencl.hpp>
