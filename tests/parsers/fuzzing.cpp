#include "fuzzing.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <typeinfo>

namespace fuzzing {
namespace {

std::string_view current_input;

}  // namespace

std::string_view take_until(std::string_view& input, char end) {
  const std::string_view taken = input.substr(0, input.find(end));
  input.remove_prefix(std::min(taken.size() + 1, input.size()));
  return taken;
}

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "A broken promise: {}\n", promise);
  std::abort();
}

void allowing_refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::runtime_error& failure) {
    // Errors of Yoke's runtime and of libraries have types of their own, unless a reader has added its place to one.
    if (typeid(failure) != typeid(std::runtime_error)) throw;
    const std::string_view message = failure.what();
    for (const char* internal : {": basic_string::", ": vector::", ": map::at", ": std::bad_", ": bad optional"}) {
      // The fuzzer learns these words, and a message may quote its input.
      if (current_input.find(internal + 2) == std::string_view::npos)
        require(message.find(internal) == std::string_view::npos, message);
    }
  }
}

std::filesystem::path file_with(std::string_view bytes, const char* name) {
  const std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("{}-{}", name, getpid());
  std::filesystem::remove(path);
  require(!(std::ofstream(path, std::ios::binary) << bytes << std::flush).fail(), "TMPDIR can be written");
  return path;
}

tabular::hints hints_from(std::string_view letters) {
  using tabular::date_order;
  tabular::hints given;
  for (const char letter : letters) {
    if (letter == ',' || letter == ';' || letter == '\t' || letter == ' ') given.separator = letter;
    if (letter == 'p' || letter == 'c') given.decimal = letter == 'p' ? '.' : ',';
    if (letter == 'd' || letter == 'm') given.dates = letter == 'd' ? date_order::day_first : date_order::month_first;
    if (letter == 'y') given.dates = date_order::year_first;
    if (letter == 'h' || letter == 'n') given.has_header = letter == 'h';
    if (letter == 'e') given.encoding = "windows-1252";
    if (letter == 'w') given.rules.missing = {"-"};
    if (letter == 'g') given.rules.drops_rows_with_gaps = true;
    if (letter == 'a') given.rules.minds_case = true;
  }
  return given;
}

}  // namespace fuzzing

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  fuzzing::current_input = {reinterpret_cast<const char*>(bytes), size};
  fuzzing::try_input(fuzzing::current_input);
  return 0;
}
