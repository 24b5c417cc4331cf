#pragma once

// The zip archives of XML that both kinds of workbook are.

#include <zip.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace calc {

/// Of all parts together.
inline constexpr std::uint64_t most_unpacked_bytes = std::uint64_t{1} << 32;
inline constexpr int deepest_xml = 256;

/// An XML element's start. Names are without their namespace.
class element {
 public:
  element(std::string_view its_name, const char** attributes) : name(its_name), attributes_(attributes) {}

  /// The attribute of that name, whose namespace has `space` in it.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view attribute, std::string_view space = "") const;
  /// "" if there is none.
  [[nodiscard]] std::string_view operator[](std::string_view attribute) const { return find(attribute).value_or(""); }
  /// Throws std::runtime_error if it is not a whole number from 0 to 2^31 - 1.
  [[nodiscard]] std::int64_t count(std::string_view attribute, std::int64_t otherwise) const;

  std::string_view name;

 private:
  const char** attributes_;
};

struct xml_events {
  /// Returns false to skip all that is inside the element, and its end.
  std::function<bool(const element&)> open;
  std::function<void(std::string_view name)> close = [](std::string_view /*name*/) {};
  std::function<void(std::string_view part)> text = [](std::string_view /*part*/) {};
};

/// Its failures throw a std::runtime_error that leaves naming the file to the caller.
class archive {
 public:
  explicit archive(const std::filesystem::path& path);

  [[nodiscard]] bool has(const std::string& part) const;
  /// Parses a part as it is unpacked, so that it is never in memory whole.
  void parse(const std::string& part, const xml_events& events) const;

 private:
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_;
  std::map<std::string, zip_uint64_t> numbers_;  ///< Of the parts, by their plain names.
};

/// 1 or 0, for a boolean as XML Schema spells it.
std::optional<double> truth_in_xml(std::string_view text);

/// Throws if the text would pass the limit of a cell's.
void append_text(std::string& to, std::string_view part);

}  // namespace calc
