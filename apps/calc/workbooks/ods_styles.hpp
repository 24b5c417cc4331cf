#pragma once

#include "calc/formats.hpp"
#include "calc/workbooks/archive.hpp"

namespace calc {

/// The styles of an .ods file. It takes the events inside `office:styles` and `office:automatic-styles`.
class ods_styles {
 public:
  explicit ods_styles(format_table& formats) : formats_(formats) {}

  bool open(const element& next);
  void text(std::string_view more);
  void close(std::string_view name);

  /// Of the cell style with that name.
  format_id format_of(std::string_view name);
  [[nodiscard]] bool hides_sheet(std::string_view name) const;
  /// To how many places the general format shows numbers, if that is limited.
  [[nodiscard]] std::optional<std::int64_t> general_places() const { return general_places_; }

 private:
  struct style {
    std::string parent{};
    std::string data_style{};
    bool is_hidden = false;
    std::optional<format_id> format{};
  };
  struct data_style {
    std::string code{};
    /// Conditions such as `>=0`, each with the data style that is used where it holds.
    std::vector<std::pair<std::string, std::string>> choices{};
    bool is_percentage = false;
    bool counts_elapsed = false;
  };

  void add_to_code(const element& part);
  [[nodiscard]] std::string code_of(const data_style& whole) const;

  format_table& formats_;
  std::map<std::string, style, std::less<>> styles_;
  std::map<std::string, data_style, std::less<>> data_styles_;
  style* style_ = nullptr;
  data_style* data_style_ = nullptr;
  std::optional<std::string> literal_;
  std::optional<std::int64_t> general_places_;
};

}  // namespace calc
