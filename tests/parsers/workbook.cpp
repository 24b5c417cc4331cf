// .xlsx and .ods. An input is XML, <parts saved="0 to 2"><part name="...">...</part></parts>, and is zipped here. It is
// mutated as a tree, since few changes to its bytes would get past Expat.

#include <zip.h>

#include <deque>
#include <pugixml.hpp>
#include <random>
#include <sstream>

#include "books.hpp"
#include "fuzzing.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t room);

namespace fuzzing {
namespace {

std::string as_text(const pugi::xml_node& node) {
  std::ostringstream text;
  node.print(text, "", pugi::format_raw);
  return std::move(text).str();
}

std::filesystem::path zipped(const pugi::xml_node& parts) {
  const std::filesystem::path path = file_with("");
  zip_t* zip = zip_open(path.c_str(), ZIP_TRUNCATE, nullptr);
  std::deque<std::string> texts;
  for (const pugi::xml_node& part : parts) {
    const std::string& text = texts.emplace_back(as_text(part.first_child()));
    zip_source_t* source = zip_source_buffer(zip, text.data(), text.size(), 0);
    const zip_int64_t number = zip_file_add(zip, part.attribute("name").value(), source, 0);
    if (number < 0)
      zip_source_free(source);
    else
      zip_set_file_compression(zip, static_cast<zip_uint64_t>(number), ZIP_CM_STORE, 0);
  }
  require(zip_close(zip) == 0, "TMPDIR can be written");
  return path;
}

/// Whether its cells may be repeated into a sheet that is within the limits, and yet rightly takes seconds to fill.
bool is_large(const pugi::xml_document& input) {
  static const pugi::xpath_query large(
      "boolean(//@*[contains(name(), 'repeated') and . > 300 and . <= 16777216]"
      "[../descendant-or-self::*[contains(name(), 'cell') and (* or count(@*) > 1)]])");
  return large.evaluate_boolean(input);
}

std::string mutated(std::string text) {
  const std::size_t size = text.size();
  text.resize(size + 64);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  return text;
}

void mutate(pugi::xml_document& input, std::minstd_rand random) {
  const auto any = [&](const char* path) {
    const pugi::xpath_node_set all = input.select_nodes(path);
    return all.empty() ? pugi::xpath_node() : all[random() % all.size()];
  };
  pugi::xml_node node = any("/*/*//*").node();
  const pugi::xml_node other = any("/*/*//*").node();
  pugi::xml_attribute attribute = any("//@*[not(contains(name(), 'xmlns'))]").attribute();
  constexpr std::array extremes{"0", "1", "-1", "", "16384", "16777217", "2147483647", "1e308", "-1e308", "1e-320"};
  switch (random() % 12) {
    case 0: node.parent().remove_child(node); break;
    case 1: node.parent().insert_copy_after(node, node); break;
    case 2: node.append_copy(other); break;
    case 3: node.parent().insert_move_before(other, node); break;
    case 4: node.set_name(other.name()); break;
    case 5: node.remove_attribute(attribute.name()), node.append_copy(attribute); break;
    case 6: node.remove_attribute(node.last_attribute()); break;
    case 7: attribute.set_value(extremes[random() % extremes.size()]); break;
    case 8:
    case 9: attribute.set_value(mutated(attribute.value()).c_str()); break;
    default: node = any("//text()").node(), node.set_value(mutated(node.value()).c_str());
  }
}

}  // namespace

void try_input(std::string_view input) {
  pugi::xml_document tree;
  if (!tree.load_buffer(input.data(), input.size()) || is_large(tree)) return;
  const pugi::xml_node parts = tree.first_child();
  allowing_refusal([&] {
    calc::book book =
        calc::read_workbook(zipped(parts), static_cast<calc::saved_results>(parts.attribute("saved").as_uint() % 3));
    compute_and_write(book);
  });
}

}  // namespace fuzzing

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t room, unsigned seed) {
  pugi::xml_document tree;
  tree.load_buffer(bytes, size);
  fuzzing::mutate(tree, std::minstd_rand(seed));
  const std::string text = fuzzing::as_text(tree);
  return text.empty() || text.size() > room ? size : text.copy(reinterpret_cast<char*>(bytes), room);
}
