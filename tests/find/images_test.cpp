#include <png.h>
#include <turbojpeg.h>
#include <zlib.h>

#include "files/big_endian.hpp"
#include "find/pictures.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

/// One row, by libpng. A palette has three colours, of which the first is transparent.
std::string png_of(std::uint32_t width, int depth, int type, std::vector<std::uint8_t> row,
                   int interlace = PNG_INTERLACE_NONE) {
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp own, png_bytep bytes, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(own))->append(bytes, bytes + count);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_IHDR(png, info, width, 1, depth, type, interlace, 0, 0);
  const std::array<png_color, 3> palette{{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}};
  const png_byte clear = 0;
  if (type == PNG_COLOR_TYPE_PALETTE) {
    png_set_PLTE(png, info, palette.data(), 3);
    png_set_tRNS(png, info, &clear, 1, nullptr);
  }
  png_bytep rows = row.data();
  png_set_rows(png, info, &rows);
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

std::string jpeg_of(const find::image& picture, int flags = 0) {
  tjhandle encoder = tjInitCompress();
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  tjCompress2(encoder, picture.bytes.data(), static_cast<int>(picture.width), 0, static_cast<int>(picture.height),
              TJPF_RGB, &bytes, &size, TJSAMP_444, 100, flags);
  std::string file(bytes, bytes + size);
  tjFree(bytes);
  tjDestroy(encoder);
  return file;
}

std::string number_of(std::size_t value, int bytes, bool is_big_endian = true) {
  std::string text;
  for (int k = 0; k < bytes; ++k) text += static_cast<char>(value >> 8 * (is_big_endian ? bytes - 1 - k : k));
  return text;
}

/// Of 24 bits, with the lowest row first.
std::string bmp_of(const find::image& picture) {
  const auto width = static_cast<std::size_t>(picture.width);
  const auto height = static_cast<std::size_t>(picture.height);
  std::string rows;
  for (std::size_t y = height; y-- > 0; rows.append(width % 4, '\0')) {
    for (std::size_t k = 0; k < 3 * width; ++k)
      rows += static_cast<char>(picture.bytes[3 * (y * width + k / 3) + 2 - k % 3]);
  }
  std::string file = "BM";
  for (const std::size_t field : std::initializer_list<std::size_t>{54 + rows.size(), 0, 54, 40, width, height,
                                                                    (24U << 16U) + 1, 0, 0, 0, 0, 0, 0})
    file += number_of(field, 4, false);
  return file + rows;
}

/// Those of the files whose format this build reads.
std::vector<std::string> readable(std::vector<std::string> files) {
#ifndef YOKE_READS_BMP
  std::erase_if(files, [](const std::string& file) { return file.starts_with("BM"); });
#endif
  return files;
}

std::string chunk_of(const std::string& type, const std::string& data) {
  const std::string both = type + data;
  return number_of(data.size(), 4) + both +
         number_of(crc32_z(0, reinterpret_cast<const Bytef*>(both.data()), both.size()), 4);
}

/// Where the chunk after a PNG's header starts, and the length of the one that ends the file.
constexpr std::size_t after_header = 33;
constexpr std::size_t end_chunk = 12;

/// A TIFF header, and a directory with the orientation alone.
std::string exif_of(std::size_t orientation, bool is_big_endian) {
  std::string data = is_big_endian ? "MM" : "II";
  for (const auto& [value, bytes] : std::initializer_list<std::pair<std::size_t, int>>{
           {42, 2}, {8, 4}, {1, 2}, {0x112, 2}, {3, 2}, {1, 4}, {orientation, 2}, {0, 2}, {0, 4}})
    data += number_of(value, bytes, is_big_endian);
  return data;
}

std::string segment_of(const char* marker, const std::string& data) {
  return marker + number_of(data.size() + 2, 2) + data;
}

std::vector<std::uint8_t> pixels_of(const std::string& file, int channels = 4) {
  return find::decode("f", file, channels).bytes;
}

std::string refusal_for(const std::string& file) {
  return message_of<std::runtime_error>([&] { pixels_of(file); });
}

TEST(images, png_is_read_in_all_its_ordinary_forms) {
  EXPECT_THAT(pixels_of(png_of(2, 2, PNG_COLOR_TYPE_PALETTE, {0b1000'0000})), ElementsAre(7, 8, 9, 255, 1, 2, 3, 0));
  EXPECT_THAT(pixels_of(png_of(2, 1, PNG_COLOR_TYPE_GRAY, {0b0100'0000})),
              ElementsAre(0, 0, 0, 255, 255, 255, 255, 255));
  EXPECT_THAT(pixels_of(png_of(1, 8, PNG_COLOR_TYPE_GRAY_ALPHA, {9, 100})), ElementsAre(9, 9, 9, 100));
  EXPECT_THAT(pixels_of(png_of(1, 16, PNG_COLOR_TYPE_RGB_ALPHA, {1, 1, 2, 2, 200, 200, 255, 255})),
              ElementsAre(1, 2, 200, 255));
  const std::vector<std::uint8_t> row = noise(11, 1, 256).bytes;
  EXPECT_EQ(pixels_of(png_of(11, 8, PNG_COLOR_TYPE_RGB, row, PNG_INTERLACE_ADAM7), 3), row);
}

TEST(images, a_clear_colour_is_heeded_and_gamma_is_not) {
  const std::string chunks = chunk_of("gAMA", number_of(100'000, 4)) + chunk_of("iCCP", "not a profile") +
                             chunk_of("tRNS", number_of(0x0009'0008'0007, 6));
  const std::string file = png_of(2, 8, PNG_COLOR_TYPE_RGB, {9, 8, 7, 90, 80, 70}).insert(after_header, chunks);
  EXPECT_THAT(pixels_of(file), ElementsAre(9, 8, 7, 0, 90, 80, 70, 255));
  EXPECT_THAT(pixels_of(file, 3), ElementsAre(9, 8, 7, 90, 80, 70));
}

TEST(images, a_png_with_any_changed_byte_is_refused) {
  const std::string file = find::to_png(noise(5, 4, 256)).insert(after_header, chunk_of("tEXt", "note"));
  ASSERT_EQ(pixels_of(file, 3), noise(5, 4, 256).bytes);
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] ^= 1;
    EXPECT_THAT(refusal_for(changed), ::testing::StartsWith("f ")) << at;
  }
}

TEST(images, a_png_whose_compressed_data_has_the_wrong_checksum_is_refused_wherever_that_lies) {
  const std::string file = find::to_png(noise(5, 4, 256));
  const std::size_t type = file.find("IDAT");
  std::string data = file.substr(type + 4, files::big_endian(file.substr(type - 4, 4)));
  const auto split_at = [&](std::size_t tail) {
    return file.substr(0, after_header) + chunk_of("IDAT", data.substr(0, data.size() - tail)) +
           chunk_of("IDAT", data.substr(data.size() - tail)) + chunk_of("IEND", "");
  };
  for (const std::size_t tail : {0U, 1U, 4U, 9U}) {
    EXPECT_EQ(pixels_of(split_at(tail)), pixels_of(file));
    data.back() ^= 1;
    EXPECT_THAT(refusal_for(split_at(tail)), HasSubstr("incorrect data check")) << tail;
    data.back() ^= 1;
  }
}

TEST(images, each_exif_orientation_is_turned_upright) {
  // Stored as two rows of three greys. By the tag's definition, these are the rows that a viewer shows.
  const std::map<std::size_t, std::vector<std::string>> shown{
      {0, {"abc", "def"}},     {1, {"abc", "def"}},     {2, {"cba", "fed"}},     {3, {"fed", "cba"}},
      {4, {"def", "abc"}},     {5, {"ad", "be", "cf"}}, {6, {"da", "eb", "fc"}}, {7, {"fc", "eb", "da"}},
      {8, {"cf", "be", "ad"}}, {9, {"abc", "def"}}};
  find::image stored{3, 2, 3};
  for (int k = 0; k < 6; ++k) stored.bytes.insert(stored.bytes.end(), 3, static_cast<std::uint8_t>(20 + 40 * k));
  const std::string png = find::to_png(stored);
  for (const auto& [orientation, rows] : shown) {
    const std::string exif = exif_of(orientation, orientation % 2 == 0);
    const std::string segment = segment_of("\xff\xe1", std::string("Exif\0\0", 6) + exif);
    const std::string others = segment_of("\xff\xfe", "a comment") + segment_of("\xff\xe1", "other metadata");
    for (const std::string& file :
         {std::string(png).insert(after_header, chunk_of("eXIf", exif)),
          std::string(png).insert(png.size() - end_chunk, chunk_of("eXIf", exif)), jpeg_of(stored).insert(2, segment),
          jpeg_of(stored, TJFLAG_PROGRESSIVE).insert(2, others + segment)}) {
      for (const int channels : {3, 4}) {
        const find::image upright = find::decode("f", file, channels);
        std::vector<std::string> got(static_cast<std::size_t>(upright.height));
        for (std::int64_t at = 0; at < upright.width * upright.height; ++at) {
          got[static_cast<std::size_t>(at / upright.width)] +=
              static_cast<char>('a' + upright.bytes[static_cast<std::size_t>(at * channels)] / 40);
        }
        EXPECT_EQ(got, rows) << orientation << " in " << file.size() << " bytes";
      }
    }
  }
}

TEST(images, the_other_formats_give_the_same_pixels) {
  const find::image picture = noise(7, 5, 256);
  for (const std::string& file : readable({find::to_png(picture), bmp_of(picture), to_ppm(picture)})) {
    EXPECT_EQ(pixels_of(file, 3), picture.bytes);
    EXPECT_EQ(pixels_of(file), cut_from(picture, 0, 0, 7, 5).bytes);
  }
  for (const int flags : {0, TJFLAG_PROGRESSIVE}) {
    const std::vector<std::uint8_t> lossy = pixels_of(jpeg_of(picture, flags), 3);
    for (std::size_t k = 0; k < picture.bytes.size(); ++k) EXPECT_NEAR(lossy.at(k), picture.bytes[k], 4);
  }
  const std::string jpeg = jpeg_of(picture);
  EXPECT_EQ(pixels_of(std::string(jpeg).insert(jpeg.size() - 2, 20, '\0')), pixels_of(jpeg));
  EXPECT_THAT(pixels_of("P3 # by hand\r\n1 1\n15\n0 5 15", 3), ElementsAre(0, 85, 255));
  EXPECT_THAT(pixels_of("P5 1 1 65535\n\x7f\x01", 3), ElementsAre(127, 127, 127));
}

TEST(images, one_that_is_cut_anywhere_is_refused) {
  const find::image picture = noise(8, 9, 256);
  for (const std::string& file : {find::to_png(picture), bmp_of(picture), to_ppm(picture), jpeg_of(picture),
                                  jpeg_of(picture, TJFLAG_PROGRESSIVE)}) {
    for (std::size_t length = 1; length < file.size(); ++length)
      EXPECT_THAT(refusal_for(file.substr(0, length)), ::testing::StartsWith("f ")) << file.substr(0, 2) << length;
  }
}

TEST(images, one_beyond_the_limit_is_refused_by_its_header) {
  const find::image picture = noise(8, 8, 256);
  const std::string large("\0\0\x40\0", 4);
  std::string jpeg = jpeg_of(picture);
  for (const std::string& file :
       readable({find::to_png(picture).replace(8, after_header - 8,
                                               chunk_of("IHDR", large + large + std::string("\x08\x02\0\0\0", 5))),
                 bmp_of(picture).replace(17, 8, large + large),
                 jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, large.substr(2) + large.substr(2)),
                 std::string("P6 16384 16384 255\n")})) {
    EXPECT_THAT(refusal_for(file), HasSubstr("f is 16384 x 16384, and the limit is 67108864 pixels"));
  }
  EXPECT_THAT(refusal_for("GIF89a"), HasSubstr("not a PNG, JPEG, BMP or PPM"));
  EXPECT_THAT(refusal_for("P6 0 5 255\n"), HasSubstr("no pixels"));
}

}  // namespace
}  // namespace yoke::testing
