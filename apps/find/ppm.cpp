#include "find/ppm.hpp"

#include <cctype>
#include <stdexcept>

namespace find {
namespace {

class ppm_reader {
 public:
  ppm_reader(const std::string& name, std::FILE* stream) : name_(name), stream_(stream) {}

  bool read(image& into) {
    const int first = next_mark();
    if (first == EOF) return false;
    const int kind = first == 'P' ? std::getc(stream_) : 0;
    if (kind != '2' && kind != '3' && kind != '5' && kind != '6') refuse("is not a PPM or PGM image");
    const std::int64_t width = number();
    const std::int64_t height = number();
    const std::int64_t most = number();
    if (most < 1 || most > 65535) refuse("has a largest value that is not from 1 to 65535");
    into.resize(name_, width, height);
    if (kind == '6' && most == 255 && into.channels == 3) {
      if (std::fread(into.bytes.data(), 1, into.bytes.size(), stream_) != into.bytes.size()) refuse("is cut short");
      return true;
    }
    for (auto pixel = into.bytes.begin(); pixel != into.bytes.end(); pixel += into.channels) {
      for (int channel = 0; channel < 3; ++channel)
        pixel[channel] = channel == 0 || kind == '3' || kind == '6' ? sample(kind < '4', most) : pixel[0];
      if (into.channels == 4) pixel[3] = 255;
    }
    return true;
  }

 private:
  [[noreturn]] void refuse(const char* cause) const { throw std::runtime_error(name_ + ' ' + cause + '.'); }

  int byte() {
    const int next = std::getc(stream_);
    if (next == EOF) refuse("is cut short");
    return next;
  }

  /// A comment counts as its line's end.
  int next_character() {
    int next = std::getc(stream_);
    if (next != '#') return next;
    while (next != '\n' && next != '\r' && next != EOF) next = std::getc(stream_);
    return next;
  }

  int next_mark() {
    int next = next_character();
    while (std::isspace(next) != 0) next = next_character();
    return next;
  }

  /// Takes the one blank after it too.
  std::int64_t number() {
    int next = next_mark();
    if (next == EOF) refuse("is cut short");
    std::int64_t value = 0;
    for (; std::isdigit(next) != 0 && value < (std::int64_t{1} << 40); next = next_character())
      value = 10 * value + next - '0';
    if (next != EOF && std::isspace(next) == 0) refuse("has something else where a number should be");
    return value;
  }

  /// Of 16 bits it keeps the high 8, as for a PNG.
  std::uint8_t sample(bool is_plain, std::int64_t most) {
    std::int64_t value = is_plain ? number() : byte();
    if (!is_plain && most > 255) value = value << 8 | byte();
    if (value > most) refuse("has a value above its largest");
    return static_cast<std::uint8_t>(most == 65535 ? value >> 8 : (255 * value + most / 2) / most);
  }

  const std::string& name_;
  std::FILE* stream_;
};

}  // namespace

bool read_ppm(const std::string& name, std::FILE* stream, image& into) { return ppm_reader(name, stream).read(into); }

}  // namespace find
