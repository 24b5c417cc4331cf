#include "find/fragment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace find {

namespace fs = std::filesystem;

fragment::fragment(std::string its_name, image with_alpha) : name(std::move(its_name)), picture(std::move(with_alpha)) {
  if (picture.channels != 4) throw std::invalid_argument("A fragment's image needs 4 channels.");
  for (std::size_t alpha = 3; alpha < picture.bytes.size(); alpha += 4) {
    least_alpha = std::min<int>(least_alpha, picture.bytes[alpha]);
    most_alpha = std::max<int>(most_alpha, picture.bytes[alpha]);
  }
  if (most_alpha == 0)
    throw std::runtime_error(fmt::format("The fragment {:?} is wholly clear, so it would match everywhere.", name));
}

std::vector<fs::path> fragment_files(std::span<const fs::path> given) {
  // Formats that cannot be read are listed too, so that such a fragment is refused, and not taken to be absent.
  constexpr auto endings =
      std::to_array<std::string_view>({".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".ppm", ".pgm", ".pnm",
                                       ".avif", ".gif", ".heic", ".tif", ".tiff", ".webp"});
  std::vector<fs::path> paths;
  for (const fs::path& path : given) {
    if (!fs::is_directory(path)) {
      paths.push_back(path);
      continue;
    }
    const std::ptrdiff_t before = std::ssize(paths);
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      std::string ending = entry.path().extension();
      for (char& c : ending) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
      const bool is_hidden = entry.path().filename().string().starts_with('.');
      if (!is_hidden && !entry.is_directory() && std::ranges::count(endings, ending) > 0) paths.push_back(entry.path());
    }
    if (std::ssize(paths) == before) throw std::runtime_error(path.string() + " holds no PNG, JPEG, BMP or PPM file.");
    std::sort(paths.begin() + before, paths.end());
  }
  if (paths.size() > most_fragments)
    throw std::runtime_error(fmt::format("There are {} fragments, and the limit is {}.", paths.size(), most_fragments));
  return paths;
}

std::vector<fragment> read_fragments(std::span<const fs::path> paths) {
  std::vector<fragment> fragments;
  std::int64_t pixels = 0;
  for (const fs::path& path : paths) {
    const image& added = fragments.emplace_back(path.stem().string(), read_image(path, 4)).picture;
    pixels += added.width * added.height;
    if (pixels > most_pixels)
      throw std::runtime_error(
          fmt::format("With {}, the fragments have over {} pixels, which is the limit.", path.string(), most_pixels));
  }
  return fragments;
}

void draw_boxes(image& frame, std::span<const fragment> fragments, std::span<const match> matches) {
  constexpr std::array<std::array<std::uint8_t, 3>, 6> colours{
      {{255, 0, 0}, {0, 200, 0}, {0, 90, 255}, {255, 0, 255}, {255, 160, 0}, {0, 210, 210}}};
  for (const match& found : matches) {
    const auto fill = [&](std::int64_t left, std::int64_t top, std::int64_t width, std::int64_t height) {
      // At the frame's edge a side moves inside.
      left = std::max<std::int64_t>(std::min(left, frame.width - width), 0);
      top = std::max<std::int64_t>(std::min(top, frame.height - height), 0);
      for (std::int64_t y = top; y < std::min(top + height, frame.height); ++y) {
        for (std::int64_t x = left; x < std::min(left + width, frame.width); ++x)
          std::ranges::copy(colours[found.fragment % colours.size()], frame.bytes.begin() + 3 * (y * frame.width + x));
      }
    };
    const image& size = fragments[found.fragment].picture;
    for (const std::int64_t y : {found.y - 2, found.y + size.height}) fill(found.x - 2, y, size.width + 4, 2);
    for (const std::int64_t x : {found.x - 2, found.x + size.width}) fill(x, found.y - 2, 2, size.height + 4);
  }
}

}  // namespace find
