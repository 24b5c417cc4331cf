#include "calc/workbooks/archive.hpp"

#include <expat.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "calc/texts.hpp"
#include "tabular/numbers.hpp"
#include "tabular/records.hpp"

namespace calc {
namespace {

/// Stands between a namespace and a name.
constexpr char space_end = ' ';

std::string_view local_name(std::string_view name) { return name.substr(name.rfind(space_end) + 1); }

/// Letter case is free in a part's name, and some programs for Windows write backslashes.
std::string plain_name(std::string_view part) {
  std::string name = tabular::in_lower_case(part);
  std::ranges::replace(name, '\\', '/');
  return name.erase(0, name.find_first_not_of('/'));
}

/// Passes Expat's calls on. No exception may cross Expat, so one is kept until it returns.
class xml_stream {
 public:
  explicit xml_stream(const xml_events& events)
      : events_(events), parser_(XML_ParserCreateNS(nullptr, space_end), XML_ParserFree) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), guarded<&xml_stream::open>, guarded<&xml_stream::close>);
    XML_SetCharacterDataHandler(parser_.get(), guarded<&xml_stream::text>);
    XML_SetEntityDeclHandler(parser_.get(), guarded<&xml_stream::refuse_entity>);
  }

  /// The last is empty.
  void feed(std::string_view bytes) {
    constexpr std::size_t longest_tag = 4 * text_pool::longest_text;
    since_event_ += bytes.size();
    if (XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), bytes.empty() ? 1 : 0) !=
        XML_STATUS_OK) {
      if (failure_) std::rethrow_exception(failure_);
      throw std::runtime_error(fmt::format("the XML is damaged on line {} ({})",
                                           XML_GetCurrentLineNumber(parser_.get()),
                                           XML_ErrorString(XML_GetErrorCode(parser_.get()))));
    }
    if (since_event_ > longest_tag) throw std::runtime_error("an XML tag is over 4 MiB, which is the limit");
  }

 private:
  template <auto Handler, class... Arguments>
  static void guarded(void* own, Arguments... arguments) {
    xml_stream& self = *static_cast<xml_stream*>(own);
    try {
      self.since_event_ = 0;
      if (!self.failure_) (self.*Handler)(arguments...);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.parser_.get(), XML_FALSE);
    }
  }

  void open(const char* name, const char** attributes) {
    if (++depth_ > deepest_xml)
      throw std::runtime_error(fmt::format("the XML nests over {} deep, which is the limit", deepest_xml));
    if (skipped_from_ == 0 && !events_.open(element(local_name(name), attributes))) skipped_from_ = depth_;
  }

  void close(const char* name) {
    if (skipped_from_ == 0) events_.close(local_name(name));
    if (skipped_from_ == depth_--) skipped_from_ = 0;
  }

  void text(const char* part, int length) {
    if (skipped_from_ == 0) events_.text({part, static_cast<std::size_t>(length)});
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): `guarded` takes members.
  void refuse_entity(const char* /*name*/, int /*is_parameter*/, const char* /*value*/, int /*length*/,
                     const char* /*base*/, const char* /*system*/, const char* /*public_id*/,
                     const char* /*notation*/) {
    throw std::runtime_error("the XML declares entities, which no spreadsheet does");
  }

  const xml_events& events_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
  std::exception_ptr failure_;
  std::size_t since_event_ = 0;
  int depth_ = 0;
  int skipped_from_ = 0;
};

}  // namespace

std::optional<std::string_view> element::find(std::string_view attribute, std::string_view space) const {
  for (const char** pair = attributes_; *pair != nullptr; pair += 2) {
    if (const std::string_view whole = pair[0];
        whole.ends_with(attribute) && local_name(whole) == attribute && whole.find(space) != std::string_view::npos)
      return pair[1];
  }
  return std::nullopt;
}

std::int64_t element::count(std::string_view attribute, std::int64_t otherwise) const {
  const std::optional<std::string_view> digits = find(attribute);
  if (!digits) return otherwise;
  std::int32_t number = -1;
  if (std::from_chars(digits->begin(), digits->end(), number).ptr != digits->end() || number < 0)
    throw std::runtime_error(fmt::format("a {} has {} as its {}", name, tabular::shown(*digits), attribute));
  return number;
}

archive::archive(const std::filesystem::path& path) : zip_(nullptr, zip_discard) {
  int code = 0;
  zip_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
  if (!zip_) throw std::runtime_error("it is a zip archive that is damaged or cut short");
  std::uint64_t total = 0;
  zip_stat_t part;
  for (zip_uint64_t k = 0; zip_stat_index(zip_.get(), k, 0, &part) == 0; ++k) {
    numbers_.emplace(plain_name(part.name), k);
    total += std::min(part.size, most_unpacked_bytes + 1);
    if (total > most_unpacked_bytes) throw std::runtime_error("it unpacks to over 4 GiB, which is the limit");
  }
}

bool archive::has(const std::string& part) const { return numbers_.contains(plain_name(part)); }

void archive::parse(const std::string& part, const xml_events& events) const {
  try {
    zip_stat_t declared;
    if (!has(part) || zip_stat_index(zip_.get(), numbers_.at(plain_name(part)), 0, &declared) != 0)
      throw std::runtime_error("this part is missing");
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(zip_.get(), declared.index, 0),
                                                                  zip_fclose);
    if (!file) throw std::runtime_error(zip_strerror(zip_.get()));
    xml_stream stream(events);
    std::vector<char> buffer(1 << 18);
    for (std::uint64_t size = 1, total = 0; size > 0;) {
      const zip_int64_t got = zip_fread(file.get(), buffer.data(), buffer.size());
      if (got < 0) throw std::runtime_error(fmt::format("it is damaged ({})", zip_file_strerror(file.get())));
      size = static_cast<std::uint64_t>(got);
      total += size;
      if (total > declared.size) throw std::runtime_error("it unpacks to more than the archive says");
      stream.feed({buffer.data(), size});
    }
  } catch (const std::exception& failure) {
    throw std::runtime_error(fmt::format("in {:?}, {}", part, failure.what()));
  }
}

std::optional<double> truth_in_xml(std::string_view text) {
  if (text == "1" || tabular::equal_but_for_case(text, "true")) return 1;
  if (text == "0" || tabular::equal_but_for_case(text, "false")) return 0;
  return std::nullopt;
}

void append_text(std::string& to, std::string_view part) {
  text_pool::require_fit(to.size() + part.size());
  to += part;
}

}  // namespace calc
