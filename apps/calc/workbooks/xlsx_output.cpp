#include "calc/workbooks/xlsx_output.hpp"

#include <fmt/format.h>
#include <unicode/unistr.h>
#include <zip.h>

#include <algorithm>
#include <deque>
#include <set>

#include "calc/workbook.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

constexpr std::int64_t most_xlsx_rows = 1 << 20;

/// A sheet as a source for libzip, which writes Zip64 unless it knows the size beforehand. Many programs cannot read
/// that.
class sheet_source {
 public:
  sheet_source(const book& from, std::size_t sheet) : stream_(from, sheet) {
    sheet_stream trial(from, sheet);
    std::vector<char> buffer(1 << 16);
    while (const std::size_t got = trial.read(buffer.data(), buffer.size())) size_ += got;
  }

  static zip_int64_t serve(void* own, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    sheet_source& self = *static_cast<sheet_source*>(own);
    if (command == ZIP_SOURCE_READ)
      return static_cast<zip_int64_t>(self.stream_.read(static_cast<char*>(data), length));
    if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
    if (command != ZIP_SOURCE_STAT) return 0;
    zip_stat_t& facts = *static_cast<zip_stat_t*>(data);
    zip_stat_init(&facts);
    facts.size = self.size_;
    facts.valid = ZIP_STAT_SIZE;
    return sizeof(zip_stat_t);
  }

 private:
  sheet_stream stream_;
  std::uint64_t size_ = 0;
};

/// The number by which .xlsx knows that format in every locale, or else one that is free.
std::size_t number_of_format(const format_table& formats, format_id id) {
  constexpr std::size_t first_free = 164;
  for (const int known :
       {0, 1, 2, 3, 4, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 37, 38, 39, 40, 45, 46, 47, 48, 49}) {
    if (built_in_code(known) == formats[id].code) return static_cast<std::size_t>(known);
  }
  return first_free + id;
}

/// A style for each format.
std::string styles_part(const format_table& formats) {
  constexpr std::size_t most_styles = 65'490;
  if (formats.size() > most_styles)
    throw std::runtime_error(
        fmt::format("the cells have over {} formats, which .xlsx cannot hold.\nWrite CSV instead.", most_styles));
  pugi::xml_document codes;
  std::string styles;
  for (format_id id = 0; id < formats.size(); ++id) {
    const std::size_t number = number_of_format(formats, id);
    styles +=
        fmt::format(R"(<xf numFmtId="{}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>)", number);
    if (built_in_code(static_cast<std::int64_t>(number)) == formats[id].code) continue;
    pugi::xml_node entry =
        (codes.first_child().empty() ? codes.append_child("numFmts") : codes.first_child()).append_child("numFmt");
    entry.append_attribute("numFmtId") = number;
    entry.append_attribute("formatCode") = formats[id].code.c_str();
  }
  std::string part = fmt::format(R"({}<styleSheet xmlns="{}/spreadsheetml/2006/main">)", xml_declaration, xlsx_schemas);
  append_xml(part, codes);
  return part +
         fmt::format(
             R"(<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>)"
             R"(<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>)"
             R"(</fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>)"
             R"(<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>)"
             R"(<cellXfs count="{}">{}</cellXfs>)"
             R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>)",
             formats.size(), styles);
}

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
                       xlsx_schemas, type, target);
  };
  const auto links = [](std::string_view all) {
    return fmt::format(R"({}<Relationships xmlns="{}/package/2006/relationships">{}</Relationships>)", xml_declaration,
                       xlsx_schemas, all);
  };
  std::string types = fmt::format(R"(<Override PartName="/xl/styles.xml" ContentType="{}.styles+xml"/>)", content);
  std::string sheet_links = link(0, "styles", "styles.xml");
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
          {"xl/styles.xml", styles_part(from.formats)},
          {"xl/workbook.xml",
           fmt::format(
               R"({0}<workbook xmlns="{1}/spreadsheetml/2006/main" xmlns:r="{1}/officeDocument/2006/relationships">)"
               R"(<workbookPr date1904="{2}"/><sheets>{3}</sheets></workbook>)",
               xml_declaration, xlsx_schemas, from.day_zero == day_zero_of_1904, entries)},
          {"[Content_Types].xml",
           fmt::format(R"({}<Types xmlns="{}/package/2006/content-types"><Default Extension="rels" )"
                       R"(ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
                       R"(<Override PartName="/xl/workbook.xml" ContentType="{}.sheet.main+xml"/>{}</Types>)",
                       xml_declaration, xlsx_schemas, content, types)}};
}

}  // namespace

void write_xlsx(const book& from, std::optional<std::size_t> sheet, const files::sink& put) {
  const std::span sheets = sheet ? std::span(from.sheets).subspan(*sheet, 1) : std::span(from.sheets);
  const std::map<std::string, std::string> small_parts = index_parts(from, sheets);
  std::deque<sheet_source> sources;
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
    sheet_source& source = sources.emplace_back(from, sheet.value_or(sources.size()));
    add(fmt::format("xl/worksheets/sheet{}.xml", sources.size()),
        zip_source_function(zip.get(), sheet_source::serve, &source));
  }
  require(zip_close(zip.get()) == 0);
  std::ignore = zip.release();

  zip_source_open(packed.get());
  std::vector<char> buffer(1 << 18);
  for (zip_int64_t got = 0; (got = zip_source_read(packed.get(), buffer.data(), buffer.size())) > 0;)
    put({buffer.data(), static_cast<std::size_t>(got)});
}

}  // namespace calc
