#include "files/decoding.hpp"

#include <fmt/format.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "files/input.hpp"

namespace files {
namespace {

icu::LocalUConverterPointer strict_converter(const char* encoding) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer made(ucnv_open(encoding, &status));
  ucnv_setToUCallBack(made.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (status > U_ZERO_ERROR)
    throw std::runtime_error(
        fmt::format("--encoding {:?} is not known.\nGive a name such as windows-1252, latin2, "
                    "shift_jis or utf-16le.",
                    std::string_view(encoding)));
  return made;
}

}  // namespace

decoded decode(const std::string& name, std::string_view bytes, const std::string& encoding,
               const std::function<void()>& on_progress) {
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark_length = 0;
  const std::string start(bytes.substr(0, 4));
  const char* marked =
      ucnv_detectUnicodeSignature(start.data(), static_cast<std::int32_t>(start.size()), &mark_length, &status);
  const char* used = marked != nullptr ? marked : encoding.c_str();
  const icu::LocalUConverterPointer from = strict_converter(used);
  const icu::LocalUConverterPointer to = strict_converter("UTF-8");
  const bool is_utf8 = ucnv_getType(from.getAlias()) == UCNV_UTF8;

  std::string converted(byte_order_mark);
  std::array<UChar, 1024> pivot{};
  UChar* pivot_first = pivot.data();
  UChar* pivot_last = pivot.data();
  std::vector<char> piece(std::min(std::size_t{1} << 20, 4 * bytes.size() + 4));
  const char* next = bytes.data() + mark_length;
  const char* const end = bytes.data() + bytes.size();
  do {
    constexpr std::ptrdiff_t most_at_once = 1 << 19;
    const char* const last = next + std::min(end - next, most_at_once);
    char* filled = piece.data();
    status = U_ZERO_ERROR;
    ucnv_convertEx(to.getAlias(), from.getAlias(), &filled, piece.data() + piece.size(), &next, last, pivot.data(),
                   &pivot_first, &pivot_last, pivot.data() + pivot.size(), 0, last == end ? 1 : 0, &status);
    const std::string_view made(piece.data(), filled);
    if (made.find('\0') != std::string_view::npos)
      throw std::runtime_error(name + " is not text: it has zero bytes.\nIf it is UTF-16, give --encoding utf-16le.");
    if (!is_utf8) converted += made;
    if (converted.size() > largest_input)
      throw std::runtime_error(fmt::format("{} holds more than {} bytes, which is the limit.", name, largest_input));
    if (status > U_ZERO_ERROR && status != U_BUFFER_OVERFLOW_ERROR) {
      const std::string_view before = is_utf8 ? std::string_view(bytes.begin(), next) : converted;
      throw std::runtime_error(fmt::format(
          "{}:{}: the text is not valid {}.\nName the file's encoding with --encoding, such as windows-1252.", name,
          std::ranges::count(before, '\n') + 1, used));
    }
    if (on_progress) on_progress();
  } while (next != end || status == U_BUFFER_OVERFLOW_ERROR);
  if (is_utf8) return {bytes};
  auto kept = std::make_shared<const std::string>(std::move(converted));
  return {*kept, kept};
}

}  // namespace files
