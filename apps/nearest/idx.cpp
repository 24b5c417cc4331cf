#include "nearest/idx.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace nearest {
namespace {

/// The file is two zero bytes, a type, a rank, a big-endian 32-bit size for each dimension, and the elements.
class idx_reader {
 public:
  explicit idx_reader(const std::filesystem::path& path)
      : name_(path.string()), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) refuse("cannot be opened: " + std::generic_category().message(errno));
  }

  std::vector<std::int64_t> sizes(unsigned rank, std::string_view content) {
    constexpr std::uint8_t unsigned_bytes = 8;
    const std::vector<std::uint8_t> magic = take(4);
    if (magic.empty()) refuse("is empty");
    if (magic.size() < 4 || magic[0] != 0 || magic[1] != 0) refuse("is not an IDX file");
    if (magic[2] != unsigned_bytes)
      refuse(fmt::format("has elements of IDX type {:#04x}, not unsigned bytes", magic[2]));
    if (magic[3] != rank) refuse(fmt::format("has {} dimensions, and a file of {} has {}", magic[3], content, rank));

    std::vector<std::int64_t> found(rank);
    for (std::int64_t& size : found) {
      const std::vector<std::uint8_t> word = take(4);
      if (word.size() < 4) refuse("ends inside its header");
      for (const std::uint8_t byte : word) size = size << 8 | byte;
    }
    return found;
  }

  std::vector<std::uint8_t> elements(const std::vector<std::int64_t>& sizes) {
    std::int64_t count = 1;
    for (const std::int64_t size : sizes) {
      if (size == 0) refuse("holds no data");
      if (size > largest_idx_bytes / count)
        refuse(fmt::format("declares {} bytes, and the limit is 4 GiB", fmt::join(sizes, " x ")));
      count *= size;
    }
    std::vector<std::uint8_t> bytes = take(static_cast<std::size_t>(count));
    if (std::ssize(bytes) < count) refuse(fmt::format("ends after {} of its {} bytes of data", bytes.size(), count));
    // Reading on also makes zlib verify the checksum.
    if (!take(1).empty()) refuse(fmt::format("is longer than the {} bytes of data that it declares", count));
    return bytes;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw std::runtime_error(fmt::format("{} {}.", name_, cause));
  }

  /// Up to `count` bytes. Memory grows with what is really there, whatever the header says.
  std::vector<std::uint8_t> take(std::size_t count) {
    constexpr std::size_t step = std::size_t{1} << 26;
    std::vector<std::uint8_t> bytes;
    while (bytes.size() < count && gzeof(file_.get()) == 0) {
      const std::size_t had = bytes.size();
      bytes.resize(std::min(count, had + step));
      bytes.resize(had + gzfread(&bytes[had], 1, bytes.size() - had, file_.get()));
      int status = Z_OK;
      gzerror(file_.get(), &status);
      if (status == Z_ERRNO) refuse("cannot be read: " + std::generic_category().message(errno));
      if (status != Z_OK)
        refuse(status == Z_BUF_ERROR ? "is a gzip file that was cut short" : "is a damaged gzip file");
    }
    return bytes;
  }

  std::string name_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
};

}  // namespace

images read_images(const std::filesystem::path& file) {
  idx_reader reader(file);
  const std::vector<std::int64_t> sizes = reader.sizes(3, "images");
  return {sizes[0], sizes[1], sizes[2], reader.elements(sizes)};
}

std::vector<std::uint8_t> read_labels(const std::filesystem::path& file) {
  idx_reader reader(file);
  return reader.elements(reader.sizes(1, "labels"));
}

}  // namespace nearest
