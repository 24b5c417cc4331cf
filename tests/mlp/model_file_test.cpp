#include "mlp/model_file.hpp"

#include "mlp/prediction.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

/// Format 1, spelled out, so that it keeps opening. It gives 10 + 4 · max(2 · (x - 3) / 2 + [colour is blue] - 1, 0).
std::string first_format(const std::string& version = "1") {
  const std::string header =
      R"({"__metadata__":{"format":"yoke-mlp","format_version":")" + version + R"(","activation":"relu",
    "columns":"{\"width\":3,\"label\":{\"name\":\"y\",\"position\":2,\"origin\":0},\"features\":[{\"name\":\"x\",\"position\":0,\"origin\":1},{\"name\":\"colour\",\"position\":1,\"words\":[\"red\",\"blue\"]}]}"},
    "input.offset":{"dtype":"F64","shape":[3],"data_offsets":[0,24]},
    "input.factor":{"dtype":"F64","shape":[3],"data_offsets":[24,48]},
    "label.offset":{"dtype":"F64","shape":[1],"data_offsets":[48,56]},
    "label.factor":{"dtype":"F64","shape":[1],"data_offsets":[56,64]},
    "layers.0.weight":{"dtype":"F32","shape":[3,1],"data_offsets":[64,76]},
    "layers.0.bias":{"dtype":"F32","shape":[1],"data_offsets":[76,80]},
    "layers.1.weight":{"dtype":"F32","shape":[1,1],"data_offsets":[80,84]},
    "layers.1.bias":{"dtype":"F32","shape":[1],"data_offsets":[84,88]}})";
  const auto bytes_of = [](const auto& value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  return bytes_of(std::uint64_t{header.size()}) + header +
         bytes_of(std::array<double, 8>{3, 0, 0, 0.5, 1, 1, 10, 0.25}) +
         bytes_of(std::array<float, 6>{2, 0, 1, -1, 1, 0});
}

std::string refusal_of(const std::string& bytes) {
  return message_of<std::runtime_error>([&] { mlp::from_safetensors("m", bytes); });
}

TEST(model_files, format_1_opens_and_survives_being_saved_again) {
  const scratch_folder folder;
  folder.write("new", "colour,x\nblue,5\nred,5\ngreen,6\nred,0\n");
  for (const std::string& bytes : {first_format(), mlp::to_safetensors(mlp::from_safetensors("m", first_format()))}) {
    const mlp::model model = mlp::from_safetensors("m", bytes);
    EXPECT_THAT(mlp::predict(model, tabular::read_unlabelled(tabular::source(folder.path / "new"), model.columns)),
                ElementsAre(18, 14, 18, 10));
  }
}

TEST(model_files, format_1_takes_words_in_any_case_and_the_mean_for_a_gap) {
  const scratch_folder folder;
  folder.write("new", "colour,x\nBLUE,5\nblue,\n,5\n");
  const mlp::model model = mlp::from_safetensors("m", first_format());
  EXPECT_THAT(mlp::predict(model, tabular::read_unlabelled(tabular::source(folder.path / "new"), model.columns)),
              ElementsAre(18, 10, 14));
}

TEST(model_files, format_2_keeps_the_missing_words_and_the_order_of_dates) {
  mlp::model model = mlp::from_safetensors("m", first_format());
  EXPECT_THAT(mlp::to_safetensors(model), HasSubstr(R"("format_version":"1")"));
  model.columns.dates = tabular::date_order::day_first;
  model.columns.missing_words = {"-999"};
  const std::string bytes = mlp::to_safetensors(model);
  EXPECT_THAT(bytes, HasSubstr(R"("format_version":"2")"));
  const tabular::hints hints = mlp::from_safetensors("m", bytes).columns.informing({});
  EXPECT_EQ(hints.training.dates, tabular::date_order::day_first);
  EXPECT_EQ(hints.rules.missing, model.columns.missing_words);
}

TEST(model_files, a_newer_or_foreign_one_is_named) {
  EXPECT_THAT(refusal_of(first_format("3")),
              HasSubstr("m has format version \"3\", and this Yoke reads versions 1 and 2"));
  EXPECT_THAT(refusal_of("1,2,3,a\n4,5,6,b\n"), HasSubstr("is not a model"));
  EXPECT_THAT(refusal_of(std::string("\2\0\0\0\0\0\0\0{}", 10)), HasSubstr("is not a model"));
}

TEST(model_files, every_cut_and_every_changed_byte_is_noticed) {
  const std::string whole = mlp::to_safetensors(mlp::from_safetensors("m", first_format()));
  for (std::size_t at = 0; at < whole.size(); ++at) {
    EXPECT_THAT(refusal_of(whole.substr(0, at)), ::testing::StartsWith("m ")) << at;
    std::string changed = whole;
    changed[at] ^= 4;
    // Without its checksum it is the same model.
    const std::string message = message_of<std::runtime_error>(
        [&] { EXPECT_TRUE(mlp::to_safetensors(mlp::from_safetensors("m", changed)) == whole) << at; });
    EXPECT_TRUE(message.starts_with("m ") || (at >= whole.find("crc32") && at < whole.find("crc32") + 5)) << at;
  }
}

}  // namespace
}  // namespace yoke::testing
