#include "support/support.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <thread>

namespace yoke::testing {
namespace {

std::filesystem::path make_folder() {
  std::string pattern = std::filesystem::temp_directory_path() / "yoke-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  return pattern;
}

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

scoped_variable::scoped_variable(const char* name, const std::string& value) : name_(name) {
  if (const char* before = std::getenv(name)) before_ = before;
  setenv(name, value.c_str(), 1);
}

scoped_variable::~scoped_variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

scratch_folder::scratch_folder() : path(make_folder()) {}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

void scratch_folder::write(const std::filesystem::path& name, std::string_view content) const {
  std::filesystem::create_directories((path / name).parent_path());
  std::ofstream(path / name, std::ios::binary) << content;
}

fenced_memory::fenced_memory(std::size_t bytes, fence side)
    : bytes_(bytes),
      mapped_((bytes / page_size() + 3) * page_size()),
      mapping_(static_cast<std::byte*>(mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
      data_(side == fence::before ? mapping_ + page_size() : mapping_ + mapped_ - page_size() - bytes) {
  if (mprotect(mapping_ + page_size(), mapped_ - 2 * page_size(), PROT_READ | PROT_WRITE) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
}

fenced_memory::~fenced_memory() { munmap(mapping_, mapped_); }

std::string test_device() {
  const char* const named = std::getenv("YOKE_TEST_DEVICE");
  return named != nullptr ? named : "opencl:0";
}

std::string at_line(int line, const char* file) { return std::string(file) + ':' + std::to_string(line); }

void nap() { std::this_thread::sleep_for(std::chrono::milliseconds(10)); }

std::uint64_t effort(const char* variable, std::uint64_t usually) {
  const char* text = std::getenv(variable);
  return text == nullptr ? usually : std::stoull(text);
}

command_result run_command(const std::string& command) {
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category());
  command_result result;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) result.output += static_cast<char>(c);
  const int status = pclose(pipe);
  result.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}

std::string quoted(const std::filesystem::path& path) {
  std::string text = "'";
  for (const char c : path.string()) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

std::optional<command_result> rerun_with(const std::string& prefix) {
  if (std::getenv("YOKE_TEST_RERUN") != nullptr) return std::nullopt;
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  return run_command(fmt::format("exec env YOKE_TEST_RERUN=1 env {} {} --gtest_filter={}.{}", prefix,
                                 quoted(std::filesystem::read_symlink("/proc/self/exe")), test.test_suite_name(),
                                 test.name()));
}

bool in_new_process(const std::string& prefix) {
  const std::optional<command_result> result = rerun_with(prefix);
  if (!result) return true;
  EXPECT_EQ(result->status, 0) << prefix << '\n' << result->output;
  EXPECT_THAT(result->output, HasSubstr("[  PASSED  ] 1 test."));
  return false;
}

bool has_rusticl() { return std::filesystem::exists(YOKE_TEST_VENDORS "/rusticl.icd"); }

void* load_pocl() {
  std::string library;
  std::getline(std::ifstream(YOKE_TEST_VENDORS "/pocl.icd"), library);
  return dlopen(library.c_str(), RTLD_LAZY);
}

std::string shares_of(const report& launch) {
  std::string text;
  for (const share& part : launch.shares)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", part.device, part.items);
  return text;
}

std::string reason_for(const report& launch, std::string_view device) {
  for (const omission& unused : launch.left_out) {
    if (unused.device == device) return unused.reason;
  }
  return {};
}

}  // namespace yoke::testing

int main(int argc, char** argv) {
  if (std::getenv("YOKE_TEST_RERUN") == nullptr) {
    // Two PoCL devices, whatever else the machine has, unless the caller asks for another driver.
    const char* driver = std::getenv("YOKE_TEST_DRIVER");
    setenv("OCL_ICD_VENDORS", driver != nullptr ? driver : "pocl.icd", 1);
    setenv("POCL_DEVICES", "pthread pthread", 1);
    if (!yoke::testing::test_device().starts_with("cuda")) setenv("CUDA_VISIBLE_DEVICES", "", 1);
    setenv("YOKE_CACHE_DIR", YOKE_TEST_CACHE, 1);
    // Memory that is shared with the host would hide a missing copy.
    setenv("YOKE_FORCE_COPIES", "1", 0);
    for (const char* name : {"YOKE_DEVICES", "YOKE_SCHEDULE", "YOKE_CHECK", "YOKE_EXPLAIN", "YOKE_DUMP", "YOKE_TRACE",
                             "YOKE_CPU_DEVICES", "YOKE_BUILD_AFTER", "YOKE_CACHE_MB", "YOKE_TUNE"})
      unsetenv(name);
  }
  ::testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
