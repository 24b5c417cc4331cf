#include "mlp/model_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

namespace mlp {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr const char* format_name = "yoke-mlp";
constexpr std::size_t length_bytes = 8;
constexpr std::uint64_t longest_header = 100'000'000;  // The format's own limit.

constexpr std::array<std::string_view, 4> date_order_names{"", "day-first", "month-first", "year-first"};

template <class T>
constexpr const char* type_name = sizeof(T) == 4 ? "F32" : "F64";

json to_json(const tabular::column& own) {
  json result{{"name", own.name}, {"position", own.position}};
  result[own.is_nominal ? "words" : "origin"] = own.is_nominal ? json(own.words) : json(own.origin);
  return result;
}

std::string describe_columns(const tabular::schema& columns) {
  json features = json::array();
  for (const tabular::column& feature : columns.features) features.push_back(to_json(feature));
  json all{{"features", features},
           {"label", to_json(columns.label)},
           {"width", columns.width},
           {"separator", std::string(1, columns.separator)}};
  if (columns.decimal) all["decimal_comma"] = *columns.decimal == ',';
  if (columns.dates != tabular::date_order::unknown)
    all["dates"] = date_order_names[static_cast<std::size_t>(columns.dates)];
  if (columns.missing_words) all["missing_words"] = *columns.missing_words;
  return all.dump();
}

/// A model is in the first version unless it needs what the second adds.
const char* version_for(const tabular::schema& columns) {
  return columns.dates != tabular::date_order::unknown || columns.missing_words ? "2" : "1";
}

/// Of all that a change could go unnoticed in.
std::string checksum_of(const json& about, std::string_view data) {
  uLong sum = 0;
  for (const std::string_view part :
       {about.at("activation").get<std::string_view>(), about.at("columns").get<std::string_view>(), data})
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(part.data()), part.size());
  return fmt::format("{:08x}", sum);
}

void require(bool holds, std::string_view cause) {
  if (!holds) throw std::invalid_argument(std::string(cause));
}

/// The library recurses, so a depth that no model has is refused first.
json parse_shallow(std::string_view text) {
  return json::parse(text, [](int depth, json::parse_event_t /*event*/, const json& /*value*/) {
    require(depth < 16, "its JSON is nested too deeply");
    return true;
  });
}

class tensors {
 public:
  tensors(const json& header, std::string_view data) : header_(header), data_(data) {}

  template <class T>
  void append(std::vector<T>& to, const std::string& name, const std::vector<std::int64_t>& shape) const {
    require(header_.contains(name), "it lacks " + name);
    const json& entry = header_.at(name);
    require(entry.at("dtype") == type_name<T> && entry.at("shape") == shape, name + " has the wrong type or shape");
    const auto count = static_cast<std::size_t>(shape[0] * (shape.size() == 2 ? shape[1] : 1));
    const auto [first, last] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
    require(first <= last && last <= data_.size() && last - first == count * sizeof(T),
            "it ends before " + name + " does");
    to.resize(to.size() + count);
    std::memcpy(&to[to.size() - count], data_.data() + first, last - first);
    require(std::ranges::all_of(to, [](T value) { return std::isfinite(value); }), name + " is not finite");
  }

  [[nodiscard]] scaling scaling_of(const std::string& prefix, std::int64_t count) const {
    scaling result;
    append(result.offsets, prefix + ".offset", {count});
    append(result.factors, prefix + ".factor", {count});
    return result;
  }

 private:
  const json& header_;
  std::string_view data_;
};

tabular::schema parse_columns(std::string_view text) {
  const json all = parse_shallow(text);
  const std::size_t width = all.at("width");
  const auto parse_column = [&](const json& own) {
    tabular::column result{own.at("name"), own.at("position"), own.contains("words"), own.value("origin", 0.0),
                           own.value("words", std::vector<std::string>())};
    require(result.position < width && result.is_nominal == !result.words.empty(), "a column is not described rightly");
    return result;
  };
  tabular::schema result{{}, parse_column(all.at("label")), width};
  result.separator = all.value("separator", ",")[0];
  if (all.contains("decimal_comma")) result.decimal = all.at("decimal_comma") ? ',' : '.';
  const auto* const order = std::ranges::find(date_order_names, all.value("dates", ""));
  require(order != date_order_names.end(), "its order of dates is unknown");
  result.dates = static_cast<tabular::date_order>(order - date_order_names.begin());
  if (all.contains("missing_words")) result.missing_words = all.at("missing_words").get<std::vector<std::string>>();
  for (const json& feature : all.at("features")) {
    result.features.push_back(parse_column(feature));
    require(result.features.back().position != result.label.position, "its label is a feature too");
  }
  require(!result.features.empty(), "it has no features");
  return result;
}

model parse_model(const json& header, std::string_view data) {
  const json& about = header.at("__metadata__");
  model result{parse_columns(about.at("columns").get<std::string_view>())};
  const auto* const name = std::ranges::find(activation_names, about.at("activation").get<std::string_view>());
  require(name != activation_names.end(), "its activation is unknown");
  result.hidden = static_cast<activation>(name - activation_names.begin());
  const tensors stored(header, data);
  std::int64_t inputs = input_count(result.columns);
  result.of_inputs = stored.scaling_of("input", inputs);
  if (result.is_regression()) result.of_label = stored.scaling_of("label", 1);
  require(!result.is_regression() || result.of_label.factors[0] > 0, "label.factor is not positive");
  for (std::string prefix = "layers.0"; header.contains(prefix + ".weight");
       prefix = fmt::format("layers.{}", result.layers.size())) {
    layer& own = result.layers.emplace_back(layer{inputs, header.at(prefix + ".weight").at("shape").at(1)});
    require(own.outputs > 0 && own.outputs <= most_weights && result.layers.size() <= most_hidden_layers + 1,
            "it is beyond the limits");
    stored.append(own.weights, prefix + ".weight", {inputs, own.outputs});
    stored.append(own.weights, prefix + ".bias", {own.outputs});
    inputs = own.outputs;
  }
  require(!result.layers.empty() && inputs == output_count(result.columns), "its last layer does not fit its label");
  require(header.size() == 1 + 2 * (result.layers.size() + (result.is_regression() ? 2 : 1)),
          "it has a tensor that belongs to no layer");
  require(!about.contains("crc32") || about.at("crc32") == checksum_of(about, data), "its checksum does not match");
  return result;
}

}  // namespace

void require_storable(const tabular::dataset& data) {
  if (3 * describe_columns(data.columns).size() > longest_header)
    throw std::runtime_error(data.name +
                             " has more words than a model can hold.\nLeave such columns out with --ignore.");
}

std::string to_safetensors(const model& trained) {
  json header;
  std::string data;
  const auto add = [&]<class T>(const std::string& name, std::span<const T> values,
                                const std::vector<std::int64_t>& shape) {
    header[name] = {
        {"dtype", type_name<T>}, {"shape", shape}, {"data_offsets", {data.size(), data.size() + values.size_bytes()}}};
    data.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  };
  for (const auto& [prefix, own] :
       {std::pair<std::string, const scaling&>("input", trained.of_inputs), {"label", trained.of_label}}) {
    if (own.offsets.empty()) continue;
    add(prefix + ".offset", std::span(own.offsets), {std::ssize(own.offsets)});
    add(prefix + ".factor", std::span(own.factors), {std::ssize(own.factors)});
  }
  for (int number = 0; const layer& own : trained.layers) {
    const std::span all(own.weights);
    const auto biases = static_cast<std::size_t>(own.outputs);
    add(fmt::format("layers.{}.weight", number), all.first(all.size() - biases), {own.inputs, own.outputs});
    add(fmt::format("layers.{}.bias", number++), all.last(biases), {own.outputs});
  }
  json& about = header["__metadata__"] = {{"format", format_name},
                                          {"format_version", version_for(trained.columns)},
                                          {"activation", activation_names[static_cast<std::size_t>(trained.hidden)]},
                                          {"columns", describe_columns(trained.columns)}};
  if (!trained.is_regression()) about["classes"] = json(trained.columns.label.words).dump();
  about["crc32"] = checksum_of(about, data);

  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const auto length = std::bit_cast<std::array<char, length_bytes>>(std::uint64_t{text.size()});
  return std::string(length.begin(), length.end()) + text + data;
}

model from_safetensors(const std::string& name, std::string_view bytes) {
  const auto refusal = [&](std::string_view cause) { return std::runtime_error(fmt::format("{} {}", name, cause)); };
  const auto damage = [&](std::string_view cause) {
    return refusal(fmt::format("is damaged: {}.\nCopy it again, or train it anew.", cause));
  };
  const char* const other_file = "is not a model from `yoke mlp train`.";
  if (bytes.size() <= length_bytes || bytes[length_bytes] != '{') throw refusal(other_file);
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), length_bytes);
  if (length > std::min(longest_header, bytes.size() - length_bytes)) throw damage("it ends inside its header");
  try {
    const json header = parse_shallow(bytes.substr(length_bytes, length));
    if (header.value("/__metadata__/format"_json_pointer, "") != format_name) throw refusal(other_file);
    const std::string version = header.at("__metadata__").at("format_version");
    if (version != "1" && version != "2") {
      throw refusal(fmt::format("has format version {}, and this Yoke reads versions 1 and 2.\nUse a newer Yoke.",
                                tabular::shown(version)));
    }
    return parse_model(header, bytes.substr(length_bytes + length));
  } catch (const json::exception&) {
    throw damage("its header cannot be read");
  } catch (const std::invalid_argument& cause) {
    throw damage(cause.what());
  }
}

}  // namespace mlp
