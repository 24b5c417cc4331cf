#include "files/input.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace files {

std::string read(const std::filesystem::path& path, std::size_t most_bytes) {
  const auto refusal = [&](std::string_view cause) {
    return std::runtime_error(fmt::format("{} {}.", path.string(), cause));
  };
  const std::string too_large = fmt::format("holds more than {} bytes, which is the limit", most_bytes);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw refusal("cannot be opened: " + std::generic_category().message(errno));
  constexpr std::size_t step = std::size_t{1} << 20;
  std::string bytes;
  if (std::filesystem::is_regular_file(path)) {
    if (std::filesystem::file_size(path) > most_bytes) throw refusal(too_large);
    bytes.reserve(std::filesystem::file_size(path) + step);
  }
  while (gzeof(file.get()) == 0) {
    const std::size_t had = bytes.size();
    bytes.resize(had + step);
    bytes.resize(had + gzfread(&bytes[had], 1, step, file.get()));
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) throw refusal("cannot be read: " + std::generic_category().message(errno));
    if (status != Z_OK)
      throw refusal(status == Z_BUF_ERROR ? "is a gzip file that was cut short" : "is a damaged gzip file");
    if (bytes.size() > most_bytes) throw refusal(too_large);
  }
  if (bytes.empty()) throw refusal("is empty");
  return bytes;
}

}  // namespace files
