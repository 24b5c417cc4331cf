#include "nearest/idx.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "files/input.hpp"
#include "tabular/idx.hpp"

namespace nearest {
namespace {

/// With one dimension, each element is an image of no size.
images read_bytes(const std::filesystem::path& file, std::size_t rank, std::string_view content) {
  const std::string bytes = files::read(file);
  tabular::idx_array array = tabular::parse_idx(file.string(), bytes);
  if (array.type != tabular::idx_type::u8)
    throw std::runtime_error(file.string() + " has elements that are not unsigned bytes.");
  if (array.sizes.size() != rank) {
    throw std::runtime_error(fmt::format("{} has {} dimensions, and a file of {} has {}.", file.string(),
                                         array.sizes.size(), content, rank));
  }
  array.sizes.resize(3);
  return {array.sizes[0], array.sizes[1], array.sizes[2], {array.elements.begin(), array.elements.end()}};
}

}  // namespace

images read_images(const std::filesystem::path& file) { return read_bytes(file, 3, "images"); }

std::vector<std::uint8_t> read_labels(const std::filesystem::path& file) { return read_bytes(file, 1, "labels").bytes; }

}  // namespace nearest
