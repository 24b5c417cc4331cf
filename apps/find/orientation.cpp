#include "find/orientation.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <memory>

// It needs <cstdio> first.
#include <jpeglib.h>

namespace find {
namespace {

constexpr std::string_view exif_label{"Exif\0\0", 6};

/// `labelled` is EXIF data after its label.
int orientation_in(std::string_view labelled) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(labelled.data()),
                              static_cast<unsigned>(labelled.size())),
      exif_data_unref);
  if (!data) return 1;
  // The second directory describes the thumbnail.
  const ExifEntry* tag = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (tag == nullptr || tag->format != EXIF_FORMAT_SHORT || tag->size < sizeof(ExifShort)) return 1;
  const int value = exif_get_short(tag->data, exif_data_get_byte_order(data.get()));
  return value >= 1 && value <= 8 ? value : 1;
}

/// A JPEG's APP1 segments, by libjpeg. libexif's own search gives up at a comment, and at other metadata.
class jpeg_segments {
 public:
  explicit jpeg_segments(std::string_view file) {
    decoder_.err = jpeg_std_error(&errors_);
    decoder_.client_data = this;
    errors_.output_message = [](j_common_ptr /*own*/) {};
    // NOLINTBEGIN(modernize-avoid-setjmp-longjmp): no exception may pass through a C library.
    errors_.error_exit = [](j_common_ptr own) {
      std::longjmp(static_cast<jpeg_segments*>(own->client_data)->exit_, 1);
    };
    if (setjmp(exit_) != 0) return;
    // NOLINTEND(modernize-avoid-setjmp-longjmp)
    jpeg_create_decompress(&decoder_);
    jpeg_mem_src(&decoder_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_save_markers(&decoder_, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(&decoder_, TRUE);
  }
  ~jpeg_segments() { jpeg_destroy_decompress(&decoder_); }
  jpeg_segments(const jpeg_segments&) = delete;
  jpeg_segments& operator=(const jpeg_segments&) = delete;

  [[nodiscard]] jpeg_saved_marker_ptr first() const { return decoder_.marker_list; }

 private:
  jpeg_error_mgr errors_{};
  jpeg_decompress_struct decoder_{};
  std::jmp_buf exit_{};
};

}  // namespace

int orientation_in_jpeg(std::string_view file) {
  const jpeg_segments segments(file);
  for (jpeg_saved_marker_ptr each = segments.first(); each != nullptr; each = each->next) {
    const std::string_view data(reinterpret_cast<const char*>(each->data), each->data_length);
    if (data.starts_with(exif_label)) return orientation_in(data);
  }
  return 1;
}

int orientation_in_exif(std::string_view data) { return orientation_in(std::string(exif_label).append(data)); }

void turn_upright(image& picture, int orientation) {
  if (orientation == 1) return;
  const bool swaps_axes = orientation >= 5;
  // Whether the stored columns, and the stored rows, are shown in reverse order.
  const bool reverses_columns = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool reverses_rows = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  image upright{picture.width, picture.height, picture.channels, std::vector<std::uint8_t>(picture.bytes.size())};
  if (swaps_axes) std::swap(upright.width, upright.height);
  auto stored = picture.bytes.begin();
  for (std::int64_t y = 0; y < picture.height; ++y) {
    const std::int64_t row = reverses_rows ? picture.height - 1 - y : y;
    for (std::int64_t x = 0; x < picture.width; ++x, stored += picture.channels) {
      const std::int64_t column = reverses_columns ? picture.width - 1 - x : x;
      const std::int64_t shown = swaps_axes ? column * upright.width + row : row * upright.width + column;
      std::copy_n(stored, picture.channels, upright.bytes.begin() + shown * picture.channels);
    }
  }
  picture = std::move(upright);
}

}  // namespace find
