#pragma once

// Number formats, which say what a number stands for and how it shows. Their codes are those of ECMA-376, Part 1,
// 18.8.31.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace calc {

using format_id = std::uint32_t;
inline constexpr format_id general_format = 0;
/// Of a formula whose cell has no format of its own, and so shows what the formula plainly gives.
inline constexpr format_id inferred_format = 1;

inline constexpr std::string_view boolean_code = R"("TRUE";"TRUE";"FALSE")";
inline constexpr std::string_view date_code = R"(yyyy\-mm\-dd)";
inline constexpr std::string_view time_code = "hh:mm:ss";
inline constexpr std::string_view date_time_code = R"(yyyy\-mm\-dd\ hh:mm:ss)";

/// To what a format rounds.
struct shown_precision {
  /// As many places as leave any number as it is.
  static constexpr int all = 300;

  [[nodiscard]] double applied_to(double number) const;
  bool operator==(const shown_precision&) const = default;

  int places = all;  ///< Negative for whole thousands and the like.
  int places_if_negative = all;
  bool is_scientific = false;  ///< Then the places are counted from the first digit.
};

struct number_format {
  /// A `padded` number is whole, and has zeros or a plus before it.
  enum class kind : std::uint8_t { number, padded, truth, date, time, date_time, duration };

  explicit number_format(std::string_view its_code, bool for_ids = false);

  [[nodiscard]] bool has_date() const { return shows == kind::date || shows == kind::date_time; }

  std::string code;
  kind shows = kind::number;
  /// Whether it is that of ids such as 01234, which a workbook should hold as texts.
  bool is_for_ids;
  /// None if it rounds in a way that cannot be followed, as fractions do.
  std::optional<shown_precision> precision;
};

class format_table {
 public:
  /// Each is kept once.
  format_id add(std::string_view code, bool for_ids = false);
  [[nodiscard]] const number_format& operator[](format_id id) const { return all_[id]; }
  [[nodiscard]] std::size_t size() const { return all_.size(); }

 private:
  std::vector<number_format> all_{number_format("General"), number_format("General")};
  std::map<std::string, format_id, std::less<>> of_numbers_{{"General", general_format}};
  std::map<std::string, format_id, std::less<>> of_ids_;
};

/// The code of a format that .xlsx knows by its number alone, or else `General`.
std::string_view built_in_code(std::int64_t number);

/// A text as it stands in a code, where it shows as it is.
std::string literal_in_code(std::string_view text);

}  // namespace calc
