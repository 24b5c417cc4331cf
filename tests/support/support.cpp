#include "support/support.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <system_error>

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

std::string at_line(int line, const char* file) { return std::string(file) + ':' + std::to_string(line); }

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

}  // namespace yoke::testing

int main(int argc, char** argv) {
  // Two PoCL devices, unless the caller has chosen another driver.
  setenv("OCL_ICD_VENDORS", "pocl.icd", 0);
  setenv("POCL_DEVICES", "pthread pthread", 0);
  setenv("YOKE_CACHE_DIR", YOKE_TEST_CACHE, 1);
  for (const char* name : {"YOKE_DEVICES", "YOKE_SCHEDULE", "YOKE_CHECK", "YOKE_EXPLAIN"}) unsetenv(name);
  ::testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
