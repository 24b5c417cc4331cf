// A stream of PPM or PGM images.

#include "find/ppm.hpp"

#include <memory>

#include "fuzzing.hpp"

void fuzzing::try_input(std::string_view input) {
  std::string bytes(input);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(fmemopen(bytes.data(), bytes.size(), "rb"), std::fclose);
  find::image picture{.channels = input.size() % 2 == 0 ? 3 : 4};
  allowing_refusal([&] {
    while (stream && find::read_ppm("input", stream.get(), picture))
      require(std::ssize(picture.bytes) == picture.width * picture.height * picture.channels, "each pixel is there");
  });
}
