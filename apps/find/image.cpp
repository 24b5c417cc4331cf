#include "find/image.hpp"

#include <fmt/format.h>
#include <turbojpeg.h>
#ifdef YOKE_READS_BMP
#include <stb_image.h>
#endif

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "files/input.hpp"
#include "find/orientation.hpp"
#include "find/png.hpp"
#include "find/ppm.hpp"

namespace find {
namespace {

/// By libjpeg, so that the pixels are those that other programs see.
void decode_jpeg(const std::string& name, std::string_view file, image& into) {
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  int width = 0;
  int height = 0;
  int sampling = 0;
  int colours = 0;
  // The marker that ends the image comes after the one that starts its last scan.
  const bool is_whole = file.find("\xff\xd9", file.rfind("\xff\xda")) != std::string_view::npos;
  // Cameras pad their files, which draws a warning and does no harm.
  const auto check = [&](int status) {
    const std::string_view cause = status == 0 ? "" : tjGetErrorStr2(decoder.get());
    if (status != 0 && (!is_whole || cause.find("extraneous bytes") == std::string_view::npos))
      refuse_damage(name, is_whole ? cause : "it is cut short");
  };
  // Its status is of no use: it also fails for a subsampling that it has no name for, and yet can decode.
  tjDecompressHeader3(decoder.get(), bytes, file.size(), &width, &height, &sampling, &colours);
  if (width == 0) check(-1);
  if (colours == TJCS_CMYK || colours == TJCS_YCCK) refuse_damage(name, "it is in CMYK, not in RGB");
  into.resize(name, width, height);
  check(tjDecompress2(decoder.get(), bytes, file.size(), into.bytes.data(), width, 0, height,
                      into.channels == 4 ? TJPF_RGBA : TJPF_RGB, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS));
  turn_upright(into, orientation_in_jpeg(file));
}

#ifdef YOKE_READS_BMP
/// stb_image reads zeros past the end of a file, so it gets the bytes through this, which notices.
struct watched_bytes {
  static int read(void* self, char* to, int count) {
    auto& own = *static_cast<watched_bytes*>(self);
    const std::size_t copied = own.rest.copy(to, static_cast<std::size_t>(count));
    // A short read may only be filling its buffer, but an empty one lacks a byte that it needs.
    own.ran_out = own.ran_out || (count > 0 && copied == 0);
    own.rest.remove_prefix(copied);
    return static_cast<int>(copied);
  }
  static void skip(void* self, int count) {
    auto& own = *static_cast<watched_bytes*>(self);
    own.rest.remove_prefix(std::min(own.rest.size(), static_cast<std::size_t>(count)));
  }
  static int is_at_end(void* self) { return static_cast<watched_bytes*>(self)->rest.empty() ? 1 : 0; }

  std::string_view rest;
  bool ran_out = false;
};

void decode_bmp(const std::string& name, std::string_view file, image& into) {
  constexpr stbi_io_callbacks callbacks{watched_bytes::read, watched_bytes::skip, watched_bytes::is_at_end};
  int width = 0;
  int height = 0;
  if (watched_bytes head{file};
      stbi_info_from_callbacks(&callbacks, &head, &width, &height, nullptr) != 0 && !head.ran_out) {
    into.resize(name, width, std::abs(std::int64_t{height}));
  }
  watched_bytes all{file};
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_callbacks(&callbacks, &all, &width, &height, nullptr, static_cast<int>(into.channels)),
      stbi_image_free);
  if (all.ran_out) refuse_damage(name, "it is cut short");
  if (!pixels) refuse_damage(name, stbi_failure_reason() != nullptr ? stbi_failure_reason() : "it is damaged");
  into.resize(name, width, height);
  std::memcpy(into.bytes.data(), pixels.get(), into.bytes.size());
}
#else
void decode_bmp(const std::string& name, std::string_view /*file*/, image& /*into*/) {
  throw std::runtime_error(name + " is a BMP image, and this build has no stb to read those. Convert it to PNG.");
}
#endif

}  // namespace

void refuse_damage(const std::string& name, std::string_view cause) {
  throw std::runtime_error(fmt::format("{} cannot be decoded: {}.", name, cause));
}

void image::resize(const std::string& name, std::int64_t new_width, std::int64_t new_height) {
  if (new_width < 1 || new_height < 1) refuse_damage(name, "it has no pixels");
  if (new_width > most_pixels / new_height)
    throw std::runtime_error(
        fmt::format("{} is {} x {}, and the limit is {} pixels.", name, new_width, new_height, most_pixels));
  width = new_width;
  height = new_height;
  bytes.resize(static_cast<std::size_t>(width * height * channels));
}

image decode(const std::string& name, std::string_view file, int channels) {
  image result{.channels = channels};
  if (file.starts_with("\xff\xd8")) {
    decode_jpeg(name, file, result);
  } else if (file.starts_with("\x89PNG")) {
    decode_png(name, file, result);
  } else if (file.starts_with("BM")) {
    decode_bmp(name, file, result);
  } else if (file.starts_with('P')) {
    const std::unique_ptr<std::FILE, decltype(&std::fclose)> stream(
        fmemopen(const_cast<char*>(file.data()), file.size(), "rb"), std::fclose);
    read_ppm(name, stream.get(), result);
  } else {
    throw std::runtime_error(name + " is not a PNG, JPEG, BMP or PPM image.");
  }
  return result;
}

image read_image(const std::filesystem::path& path, int channels) {
  return decode(path.string(), files::read(path, std::size_t{1} << 30), channels);
}

}  // namespace find
