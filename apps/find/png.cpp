#include "find/png.hpp"

#include <png.h>

#include <new>
#include <stdexcept>

#include "find/orientation.hpp"

namespace find {
namespace {

class png_reader {
 public:
  png_reader(const std::string& name, std::string_view file)
      : name_(name),
        rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, warn)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) throw std::bad_alloc();
  }
  ~png_reader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  png_reader(const png_reader&) = delete;
  png_reader& operator=(const png_reader&) = delete;

  void read(image& into) {
    attempt([&] { read_header(); });
    into.resize(name_, png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    attempt([&] { read_pixels(into); });
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(png_, info_, &size, &exif) != 0)
      turn_upright(into, orientation_in_exif({reinterpret_cast<const char*>(exif), size}));
  }

 private:
  /// libpng leaves `work` by longjmp, so that may hold nothing with a destructor.
  template <class Work>
  void attempt(const Work& work) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): no exception may pass through a C library.
    if (setjmp(png_jmpbuf(png_)) != 0) refuse_damage(name_, cause_);
    work();
  }

  void read_header() {
    png_set_read_fn(png_, this, supply);
    png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    // The limits are those of any image, and of any file.
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png_, 0);
    // Of the optional chunks only tRNS and eXIf are read. The others just have their checksums verified.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT, reinterpret_cast<png_const_bytep>("eXIf"), 1);
    png_read_info(png_, info_);
  }

  void read_pixels(image& into) {
    png_set_expand(png_);
    png_set_strip_16(png_);
    png_set_gray_to_rgb(png_);
    if (into.channels == 4)
      png_set_add_alpha(png_, 255, PNG_FILLER_AFTER);
    else
      png_set_strip_alpha(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    for (int pass = 0; pass < passes; ++pass) {
      for (std::int64_t y = 0; y < into.height; ++y)
        png_read_row(png_, into.bytes.data() + y * into.width * into.channels, nullptr);
    }
    png_read_end(png_, info_);
  }

  static void supply(png_structp png, png_bytep to, std::size_t count) {
    std::string_view& rest = static_cast<png_reader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "it is cut short");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(to), count));
  }

  static void fail(png_structp png, const char* cause) {
    static_cast<png_reader*>(png_get_error_ptr(png))->cause_ = cause;
    png_longjmp(png, 1);
  }

  /// Once libpng has the last row, it only warns of faults in the compressed data, such as its checksum. Surplus data
  /// does no harm.
  static void warn(png_structp png, const char* message) {
    const std::string_view text = message;
    if (text.starts_with("IDAT") && !text.ends_with("Too much image data") && !text.ends_with("Extra compressed data"))
      png_error(png, message);
  }

  const std::string& name_;
  std::string_view rest_;
  std::string cause_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

void decode_png(const std::string& name, std::string_view file, image& into) { png_reader(name, file).read(into); }

std::string to_png(const image& picture) {
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.width = static_cast<png_uint_32>(picture.width);
  header.height = static_cast<png_uint_32>(picture.height);
  header.format = picture.channels == 4 ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB;
  header.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::string file(size, '\0');
  if (png_image_write_to_memory(&header, file.data(), &size, 0, picture.bytes.data(), 0, nullptr) == 0)
    throw std::runtime_error(std::string("the image cannot be written as PNG: ") + header.message);
  file.resize(size);
  return file;
}

}  // namespace find
