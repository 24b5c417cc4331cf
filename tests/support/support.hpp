#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include <yoke/yoke.hpp>

namespace yoke::testing {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Whether the OpenCL loader knows Mesa's driver, which conda-forge does not have.
bool has_rusticl();

/// Loads PoCL as the loader would, and returns its handle.
void* load_pocl();

/// Sets an environment variable for as long as it lives.
class scoped_variable {
 public:
  scoped_variable(const char* name, const std::string& value);
  ~scoped_variable();
  scoped_variable(const scoped_variable&) = delete;
  scoped_variable& operator=(const scoped_variable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// An empty folder that is removed afterwards.
class scratch_folder {
 public:
  scratch_folder();
  ~scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;

  /// Makes a file, and the folders above it.
  void write(const std::filesystem::path& name, std::string_view content) const;

  const std::filesystem::path path;
};

/// Zeroed memory with a page that cannot be touched directly before its first byte, or directly after its last.
class fenced_memory {
 public:
  enum class fence : std::uint8_t { before, after };

  fenced_memory(std::size_t bytes, fence side);
  ~fenced_memory();
  fenced_memory(const fenced_memory&) = delete;
  fenced_memory& operator=(const fenced_memory&) = delete;

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(data_), bytes_ / sizeof(T)};
  }

 private:
  std::size_t bytes_;
  std::size_t mapped_;
  std::byte* mapping_;
  std::byte* data_;
};

/// The id of the accelerator that tests of the language use: YOKE_TEST_DEVICE, or else "opencl:0".
std::string test_device();

/// Runs its tests in the interpreter, as SIMD code, on that device, and split between all devices.
class on_every_executor : public ::testing::TestWithParam<std::string> {
 protected:
  // The host stands in for a device that cannot build a kernel, and Oclgrind only prints what it finds. Neither may let
  // a test pass.
  void SetUp() override { ::testing::internal::CaptureStderr(); }
  void TearDown() override {
    const std::string reports = ::testing::internal::GetCapturedStderr();
    for (const char* fault :
         {"could not build", ": failed", "Invalid read", "Invalid write", "data race", "runtime error"})
      EXPECT_THAT(reports, Not(HasSubstr(fault)));
  }

 private:
  scoped_variable explain_{"YOKE_EXPLAIN", "1"};
  scoped_variable check_{"YOKE_CHECK", GetParam() == "check" ? "1" : "0"};
  scoped_variable devices_{"YOKE_DEVICES", GetParam() == "check" ? "host" : GetParam()};
};

/// Declares a suite of that kind.
#define YOKE_SUITE_ON_EVERY_EXECUTOR(suite)                                                                      \
  using suite = ::yoke::testing::on_every_executor;                                                              \
  INSTANTIATE_TEST_SUITE_P(on, suite, ::testing::Values("check", "host", ::yoke::testing::test_device(), "all"), \
                           [](const auto& test) { return test.param.substr(0, test.param.find(':')); })

/// The message of the Error that `action` throws, or a text that says what happened instead.
template <class Error, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& thrown) {
    return thrown.what();
  }
  return "nothing was thrown";
}

/// "file.cpp:12", as a message gives a line of the calling file.
std::string at_line(int line, const char* file = __builtin_FILE());

/// first, first + 1, ...
template <class T>
std::vector<T> counting(std::size_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// formula(0), formula(1), ...
template <class T, class Formula>
std::vector<T> tabulate(std::int64_t count, const Formula& formula) {
  std::vector<T> values;
  values.reserve(static_cast<std::size_t>(count));
  for (std::int64_t k = 0; k < count; ++k) values.push_back(static_cast<T>(formula(k)));
  return values;
}

/// Equal bits, or both NaN.
template <class T>
bool same_bits(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) && std::isnan(b)) return true;
  }
  return detail::to_bits(a) == detail::to_bits(b);
}

/// Sleeps for a hundredth of a second.
void nap();

/// A number from the environment, for running a test for longer than CI does.
std::uint64_t effort(const char* variable, std::uint64_t usually);

struct command_result {
  int status = 0;      ///< The exit code, or 128 plus the signal.
  std::string output;  ///< Standard output and error together.
};

command_result run_command(const std::string& command);

/// The path in quotes, for a command.
std::string quoted(const std::filesystem::path& path);

/// For what Yoke or a driver decides once in a process. Runs the current test again in a new one, behind `prefix` (such
/// as "NAME=value"), and returns how that went. In the new process it returns nothing.
std::optional<command_result> rerun_with(const std::string& prefix);

/// As above, and expects the test to pass there. True in the new process.
bool in_new_process(const std::string& prefix);

/// "host=3 opencl:0=2", for each share's device and items.
std::string shares_of(const report& launch);

/// Why the device was left out, or "" if it was not.
std::string reason_for(const report& launch, std::string_view device);

}  // namespace yoke::testing
