#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace files {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// A file's text as UTF-8. It refers to the file's bytes if they were UTF-8 already.
struct decoded {
  [[nodiscard]] bool has_mark() const { return text.starts_with(byte_order_mark); }
  [[nodiscard]] std::string_view content() const { return text.substr(has_mark() ? byte_order_mark.size() : 0); }

  /// Converted text begins with a byte order mark, so that what is written from it says what it is.
  std::string_view text;
  std::shared_ptr<const std::string> converted{};
};

/// By the byte order mark, or else by `encoding`, which is any name that ICU knows. Throws a std::runtime_error that
/// names the file and the line if the bytes are not such text. `on_progress` is called every few megabytes.
decoded decode(const std::string& name, std::string_view bytes, const std::string& encoding,
               const std::function<void()>& on_progress = {});

}  // namespace files
