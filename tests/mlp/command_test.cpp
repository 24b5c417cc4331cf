#include <fmt/format.h>

#include <pugixml.hpp>

#include "apps/run_yoke.hpp"
#include "files/input.hpp"

namespace yoke::testing {
namespace {

class mlp_command : public ::testing::Test {
 protected:
  mlp_command() {
    std::string text = "kind,x,colour,y\n";
    for (int row = 0; row < 200; ++row) {
      const int x = row * 37 % 101;
      const bool is_red = row % 3 == 0;
      text += fmt::format("{},{},{},{}\n", (x > 50) == is_red ? "\"a, b\"" : "c", x, is_red ? "red" : "blue",
                          1'000'000 + 2 * x + (is_red ? 50 : 0));
    }
    folder.write("data", text);
  }

  [[nodiscard]] std::string at(const char* name) const { return ' ' + quoted(folder.path / name) + ' '; }

  const scratch_folder folder;
  const std::string train = "mlp train" + at("data") + "--label kind --ignore y -o" + at("model");
};

TEST_F(mlp_command, it_learns_classes_and_predicts_each_row_in_its_place) {
  const nlohmann::json trained = json_from(train + "--hidden 32,16 --test" + at("data") + "--plot" + at("plot"));
  EXPECT_GT(trained.at("test_accuracy"), 0.97);
  EXPECT_EQ(trained.at("layers"), nlohmann::json({3, 32, 16, 2}));
  EXPECT_EQ(trained.at("losses").size(), 100);
  const nlohmann::json again = json_from("mlp predict" + at("model") + at("data"));
  EXPECT_EQ(again.at("accuracy"), trained.at("test_accuracy"));
  EXPECT_EQ(again.at("confusion"), trained.at("confusion"));
  pugi::xml_document plot;
  EXPECT_TRUE(plot.load_file((folder.path / "plot").c_str()) && plot.select_nodes("//polyline").size() == 1);

  folder.write("new", "90,red,0\n?,red,0\n90,blue,0\n");
  EXPECT_THAT(run_yoke("mlp predict" + at("model") + at("new") + "--missing drop -o" + at("out")).output,
              HasSubstr("1 of 3 rows"));
  EXPECT_EQ(files::read(folder.path / "out"), "a, b\n?\nc\n");
  EXPECT_THAT(run_yoke("mlp predict" + at("model") + at("data") + "-o" + at("out")).output,
              HasSubstr("True classes down"));
  folder.write("new", "90,Red\n?,blue\n,\n");
  EXPECT_EQ(run_yoke("mlp predict" + at("model") + at("new") + "-o" + at("out.csv")).status, 0);
  EXPECT_THAT(files::read(folder.path / "out.csv"), ::testing::MatchesRegex("\"a, b\"\n(c|\"a, b\")\n[?]\n"));
  folder.write("new", "90,red,1,2,3\n");
  EXPECT_THAT(run_yoke("mlp predict" + at("model") + at("new")).output,
              HasSubstr("has 5 columns, and the training table has 4"));
}

TEST_F(mlp_command, it_learns_a_quantity_far_from_zero) {
  EXPECT_LT(json_from("mlp train" + at("data") + "--regression --ignore kind --test" + at("data") + "-o" + at("model"))
                .at("test_rmse"),
            1);
  folder.write("new", "colour;x\nred;25\n");
  EXPECT_NEAR(json_from("mlp predict" + at("model") + at("new")).at("predictions").at(0), 1'000'100, 2);
}

TEST_F(mlp_command, a_failure_leaves_the_earlier_model) {
  folder.write("model", "earlier");
  folder.write("latin", "1,caf\xe9\n2,tea\n");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, const char*>>{
           {train + "--optimizer sgd --learning-rate 1e9", "diverged in epoch 1"},
           {train + "--learning-rate nan", "--learning-rate must"},
           {train + "--batch 0", "--batch must"},
           {train + "--hidden 8,0", "at least one unit"},
           {train + "--hidden 100000,100000", "which is the limit"},
           {train + "--plot" + at("data"), "would replace"},
           {"mlp train" + at("latin") + "-o" + at("model"), "--encoding"},
           {"mlp train" + at("latin") + "-o" + at("model.onnx"), ".onnx files cannot be written"},
           {"mlp predict" + at("model") + at("data"), "is not a model"},
       }) {
    const command_result result = run_yoke(arguments);
    EXPECT_EQ(result.status, 1) << arguments;
    EXPECT_THAT(result.output, HasSubstr(cause));
  }
  EXPECT_EQ(files::read(folder.path / "model"), "earlier");
}

TEST_F(mlp_command, an_interruption_keeps_the_last_finished_epoch) {
  const command_result stopped = run_command(
      quoted(YOKE_COMMAND) + ' ' + train + "--no-decay --epochs 100000000 --json >" + at("json") + "2>" + at("log") +
      "& until grep -qs 'Epoch 2'" + at("log") + "|| ! kill -0 $!; do sleep 0.02; done; kill -INT $!; wait $!");
  EXPECT_EQ(stopped.status, 130);
  const std::string kept = files::read(folder.path / "model");
  json_from(train + "--no-decay --epochs " +
            nlohmann::json::parse(files::read(folder.path / "json")).at("kept_epoch").dump());
  EXPECT_TRUE(files::read(folder.path / "model") == kept);
}

TEST_F(mlp_command, it_learns_fashion_mnist) {
  if (!std::filesystem::exists("/usr/share/datasets/fashion-mnist")) GTEST_SKIP() << "needs dataset-fashion-mnist";
  const auto file = [](const char* name) {
    return fmt::format(" /usr/share/datasets/fashion-mnist/{}-ubyte.gz ", name);
  };
  const nlohmann::json trained =
      json_from("mlp train" + file("train-images-idx3") + "--labels" + file("train-labels-idx1") + "--test" +
                file("t10k-images-idx3") + "--test-labels" + file("t10k-labels-idx1") + "--epochs 10 -o" + at("model"));
  EXPECT_EQ(trained.at("layers"), nlohmann::json({784, 128, 10}));
  EXPECT_GE(trained.at("test_accuracy"), 0.875);
}

}  // namespace
}  // namespace yoke::testing
