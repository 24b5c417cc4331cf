#include <fmt/format.h>
#include <unicode/unistr.h>
#include <zip.h>

#include <algorithm>
#include <deque>
#include <pugixml.hpp>
#include <set>

#include "calc/csv.hpp"
#include "calc/workbook.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

constexpr std::int64_t most_xlsx_rows = 1 << 20;
constexpr std::string_view declaration = R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";
constexpr std::string_view schemas = "http://schemas.openxmlformats.org";

/// As a text in the file: valid UTF-8, with what XML cannot hold written as _x000D_.
std::string for_xlsx(std::string_view text) {
  const icu::UnicodeString given = icu::UnicodeString::fromUTF8(std::string(text));
  icu::UnicodeString escaped;
  for (std::int32_t at = 0; at < given.length(); ++at) {
    const char16_t c = given[at];
    const bool is_plain = c >= ' ' ? c < 0xFFFE && (c != '_' || given[at + 1] != 'x') : c == '\n' || c == '\t';
    is_plain ? escaped.append(c) : escaped.append(icu::UnicodeString::fromUTF8(fmt::format("_x{:04X}_", int{c})));
  }
  std::string result;
  return escaped.toUTF8String(result);
}

void append_xml(std::string& to, const pugi::xml_node& node) {
  struct appender : pugi::xml_writer {
    explicit appender(std::string& target) : text(target) {}
    void write(const void* bytes, std::size_t size) override { text.append(static_cast<const char*>(bytes), size); }
    std::string& text;
  } writer(to);
  node.print(writer, "", pugi::format_raw);
}

/// A sheet's XML, made a row at a time as libzip asks for it.
class sheet_stream {
 public:
  sheet_stream(const book& from, const sheet& source)
      : book_(from),
        sheet_(source),
        ready_(fmt::format(R"({}<worksheet xmlns="{}/spreadsheetml/2006/main"><sheetData>)", declaration, schemas)) {
    text_.append_attribute("xml:space") = "preserve";
  }

  static zip_int64_t serve(void* own, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    if (command == ZIP_SOURCE_READ) return static_cast<sheet_stream*>(own)->read(static_cast<char*>(data), length);
    if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
    if (command != ZIP_SOURCE_STAT) return 0;
    zip_stat_init(static_cast<zip_stat_t*>(data));
    return sizeof(zip_stat_t);
  }

 private:
  zip_int64_t read(char* to, std::size_t room) {
    for (ready_.erase(0, taken_); ready_.size() < room && row_ <= sheet_.height; ++row_)
      row_ == sheet_.height ? void(ready_ += "</sheetData></worksheet>") : append_row();
    taken_ = ready_.copy(to, room);
    return static_cast<zip_int64_t>(taken_);
  }

  void append_row() {
    const std::string number = std::to_string(row_ + 1);
    ready_.append("<row r=\"").append(number).append("\">");
    for (std::int64_t column = 0; column < std::ssize(sheet_.columns); ++column) {
      const cell content = sheet_.at(column, row_);
      if (content == empty) continue;
      ready_.append("<c r=\"").append(column_name(column)).append(number);
      if (is_text(content)) {
        text_.text() = for_xlsx(book_.texts[content]).c_str();
        append_xml(ready_ += R"(" t="inlineStr"><is>)", text_);
      } else if (is_error(content)) {
        ready_.append(R"(" t="e"><v>)").append(name_of_error(in_xlsx(content)));
      } else {
        append_number(ready_ += "\"><v>", number_in(content));
      }
      ready_ += is_text(content) ? "</is></c>" : "</v></c>";
    }
    ready_ += "</row>";
  }

  const book& book_;
  const sheet& sheet_;
  std::string ready_;
  std::size_t taken_ = 0;
  std::int64_t row_ = 0;
  pugi::xml_document scratch_;
  pugi::xml_node text_ = scratch_.append_child("t");
};

/// A sheet's name as .xlsx allows it: short, without some characters, and unlike those that are `taken`.
std::string name_for_xlsx(std::string name, std::set<std::string>& taken) {
  constexpr int longest = 31;
  std::ranges::replace_if(
      name, [](char c) { return std::string_view("[]*?:/\\").find(c) != std::string_view::npos; }, '_');
  for (int copy = name.empty() ? 2 : 1;; ++copy) {
    const std::string suffix = copy == 1 ? "" : fmt::format(" ({})", copy);
    std::string fitted;
    icu::UnicodeString::fromUTF8(name)
        .tempSubString(0, longest - static_cast<int>(suffix.size()))
        .toUTF8String(fitted) += suffix;
    if (taken.insert(tabular::in_lower_case(fitted)).second) return for_xlsx(fitted);
  }
}

/// The small parts, by their names.
std::map<std::string, std::string> index_parts(const book& from, std::span<const sheet> sheets) {
  constexpr std::string_view content = "application/vnd.openxmlformats-officedocument.spreadsheetml";
  const auto link = [](std::size_t id, std::string_view type, std::string_view target) {
    return fmt::format(R"(<Relationship Id="r{}" Type="{}/officeDocument/2006/relationships/{}" Target="{}"/>)", id,
                       schemas, type, target);
  };
  const auto links = [](std::string_view all) {
    return fmt::format(R"({}<Relationships xmlns="{}/package/2006/relationships">{}</Relationships>)", declaration,
                       schemas, all);
  };
  std::string types;
  std::string sheet_links;
  pugi::xml_document list;
  std::set<std::string> taken;
  for (std::size_t id = 1; id <= sheets.size(); ++id) {
    types +=
        fmt::format(R"(<Override PartName="/xl/worksheets/sheet{}.xml" ContentType="{}.worksheet+xml"/>)", id, content);
    sheet_links += link(id, "worksheet", fmt::format("worksheets/sheet{}.xml", id));
    pugi::xml_node entry = list.append_child("sheet");
    entry.append_attribute("name") = name_for_xlsx(sheets[id - 1].name, taken).c_str();
    entry.append_attribute("sheetId") = id;
    entry.append_attribute("r:id") = fmt::format("r{}", id).c_str();
  }
  std::string entries;
  append_xml(entries, list);
  return {{"_rels/.rels", links(link(1, "officeDocument", "xl/workbook.xml"))},
          {"xl/_rels/workbook.xml.rels", links(sheet_links)},
          {"xl/workbook.xml",
           fmt::format(
               R"({0}<workbook xmlns="{1}/spreadsheetml/2006/main" xmlns:r="{1}/officeDocument/2006/relationships">)"
               R"(<workbookPr date1904="{2}"/><sheets>{3}</sheets></workbook>)",
               declaration, schemas, from.counts_days_from_1904, entries)},
          {"[Content_Types].xml",
           fmt::format(R"({}<Types xmlns="{}/package/2006/content-types"><Default Extension="rels" )"
                       R"(ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
                       R"(<Override PartName="/xl/workbook.xml" ContentType="{}.sheet.main+xml"/>{}</Types>)",
                       declaration, schemas, content, types)}};
}

}  // namespace

void write_xlsx(const book& from, std::optional<std::size_t> sheet, const files::sink& put) {
  const std::span sheets = sheet ? std::span(from.sheets).subspan(*sheet, 1) : std::span(from.sheets);
  const std::map<std::string, std::string> small_parts = index_parts(from, sheets);
  std::deque<sheet_stream> streams;
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> packed(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  zip_source_keep(packed.get());
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip(zip_open_from_source(packed.get(), ZIP_TRUNCATE, nullptr),
                                                     zip_discard);
  const auto require = [&](bool succeeded) {
    if (!succeeded)
      throw std::runtime_error(fmt::format("the workbook cannot be packed: {}.", zip_strerror(zip.get())));
  };
  const auto add = [&](const std::string& name, zip_source_t* bytes) {
    const zip_int64_t index = zip_file_add(zip.get(), name.c_str(), bytes, 0);
    require(index >= 0 &&
            zip_set_file_compression(zip.get(), static_cast<zip_uint64_t>(index), ZIP_CM_DEFLATE, 1) == 0);
  };
  for (const auto& [name, bytes] : small_parts) add(name, zip_source_buffer(zip.get(), bytes.data(), bytes.size(), 0));
  for (const calc::sheet& each : sheets) {
    if (each.height > most_xlsx_rows)
      throw std::runtime_error(
          fmt::format("a sheet has {} rows, and .xlsx holds {}.\nWrite CSV instead.", each.height, most_xlsx_rows));
    sheet_stream& stream = streams.emplace_back(from, each);
    add(fmt::format("xl/worksheets/sheet{}.xml", streams.size()),
        zip_source_function(zip.get(), sheet_stream::serve, &stream));
  }
  require(zip_close(zip.get()) == 0);
  std::ignore = zip.release();

  zip_source_open(packed.get());
  std::vector<char> buffer(1 << 18);
  for (zip_int64_t got = 0; (got = zip_source_read(packed.get(), buffer.data(), buffer.size())) > 0;)
    put({buffer.data(), static_cast<std::size_t>(got)});
}

}  // namespace calc
