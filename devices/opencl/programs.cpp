#include "opencl/programs.hpp"

#include <fmt/format.h>

#include "cache.hpp"
#include "disk_cache.hpp"

namespace yoke::devices::opencl {
namespace {

constexpr auto binary_entry = support::entry_kind::opencl_binary;

void keep_binary(const cl::Program& program, const std::string& key) {
  std::size_t size = 0;
  if (clGetProgramInfo(program(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS) return;
  std::string binary(size, '\0');
  char* bytes = binary.data();
  if (size > 0 &&
      clGetProgramInfo(program(), CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes), nullptr) == CL_SUCCESS)
    support::write_cache(binary_entry, key, binary);
}

}  // namespace

std::unique_ptr<opencl_module> load_or_build(
    const target& on, const std::string& text, const std::string& options, const listing_sink& listings,
    const std::function<std::unique_ptr<opencl_module>(const cl::Program&)>& make) {
  if (listings) listings("cl", text);
  const auto build = [&](const cl::Program& program) {
    program.build({on.device}, options.c_str());
    return make(program);
  };

  const std::string key = fmt::format("{}\n{}\n{}", cache_key_of(on.info), options, text);
  // The key does not cover the files that a user's source includes.
  const bool is_cached = !reads_other_files(text, options);
  if (const auto binary = is_cached && !listings ? support::read_cache(binary_entry, key) : std::nullopt) {
    try {
      auto loaded = build({on.context, {on.device}, cl::Program::Binaries{{binary->begin(), binary->end()}}});
      loaded->from_cache = true;
      return loaded;
    } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch): a driver may refuse its own binary.
    }
  }
  const cl::Program program(on.context, text);
  auto built = build(program);
  // Some drivers compile once more to make the binary.
  if (is_cached && can_keep_code()) keep_binary(program, key);
  return built;
}

bool reads_other_files(std::string_view source, std::string_view options) {
  return source.find("include") != std::string_view::npos || options.find("include") != std::string_view::npos;
}

}  // namespace yoke::devices::opencl
