// A compiler with the vices that YOKE_TEST_COMPILER names. A variable reaches the processes of probes too.

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>

#include "layer/driver.hpp"

namespace yoke::testing {
namespace {

bool has_vice(std::string_view name) {
  const char* const vices = std::getenv("YOKE_TEST_COMPILER");
  return vices != nullptr && std::string_view(vices).find(name) != std::string_view::npos;
}

void grab_signals() {
  static std::array<std::byte, 1 << 17> room;
  const stack_t own{room.data(), 0, room.size()};
  sigaltstack(&own, nullptr);
  for (int number = 1; number <= SIGRTMAX; ++number) {
    if (number != SIGCHLD) std::signal(number, [](int /*number*/) {});
  }
}

cl_program create_program(cl_context context, cl_uint count, const char** parts, const size_t* lengths,
                          cl_int* status) {
  std::string text;
  for (cl_uint k = 0; k < count; ++k)
    text.append(parts[k], lengths != nullptr && lengths[k] != 0 ? lengths[k] : std::strlen(parts[k]));
  if (const char* log = std::getenv("YOKE_TEST_BUILD_LOG")) std::ofstream(log, std::ios::app) << '.';
  if (has_vice("grabs_signals")) grab_signals();

  constexpr std::string_view narrowing = "= (char)v";
  if (has_vice("crashes_on_bytes") && text.find(narrowing) != std::string::npos) std::abort();
  if (has_vice("is_killed")) std::raise(SIGKILL);
  for (std::size_t at = 0; has_vice("loses_signs") && (at = text.find(narrowing, at)) != std::string::npos;)
    text.replace(at, narrowing.size(), "= 127 & v");
  if (has_vice("rounds_fma_twice")) text.insert(0, "#undef fma\n#define fma(a, b, c) ((a) * (b) + (c))\n");
  const char* whole = text.c_str();
  return driver().clCreateProgramWithSource(context, 1, &whole, nullptr, status);
}

}  // namespace

void hook_compiler(cl_icd_dispatch& table) { table.clCreateProgramWithSource = create_program; }

}  // namespace yoke::testing
