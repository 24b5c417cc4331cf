#include "apps/run_yoke.hpp"
#include "find/pictures.hpp"

namespace yoke::testing {
namespace {

class find_command : public ::testing::Test {
 protected:
  find_command() {
    folder.write("frame.png", find::to_png(frame));
    folder.write("other.ppm", to_ppm(noise(30, 30, 256, 2)));
    folder.write("icons/\"ok\".png", find::to_png(cut_from(frame, 20, 10, 8, 6)));
    find::image faded = cut_from(frame, 52, 34, 8, 6);
    faded.bytes[0] ^= 3;
    faded.bytes[1] ^= 4;
    folder.write("icons/faded.PNG", find::to_png(faded));
    folder.write("icons/notes.txt", "not an image");
  }

  [[nodiscard]] std::string at(const char* name) const { return ' ' + quoted(folder.path / name) + ' '; }

  const scratch_folder folder;
  const find::image frame = noise(60, 40, 256);
  const std::string icons = " --fragment" + at("icons");
};

TEST_F(find_command, it_reports_matches_and_has_the_status_of_grep) {
  EXPECT_EQ(json_from("find" + at("frame.png") + icons).at("matches"),
            nlohmann::json::parse(R"([{"fragment":"\"ok\"","x":20,"y":10,"width":8,"height":6,"score":0}])"));
  for (const char* way : {"--tolerance 4", "--best"}) {
    const command_result found = run_yoke("find" + at("frame.png") + icons + way);
    EXPECT_THAT(found.output, HasSubstr("frame.png: faded at 52,34 (score "));
    EXPECT_EQ(found.status, 0);
  }
  EXPECT_EQ(run_yoke("find" + at("other.ppm") + icons).status, 1);
  EXPECT_EQ(run_yoke("find" + at("frame.png") + icons + ">/dev/full").status, 2);
  EXPECT_EQ(run_yoke("find" + at("icons/faded.PNG") + "--best --fragment" + at("frame.png")).status, 1);
  const command_result partly = run_yoke("find" + at("icons/notes.txt") + at("frame.png") + icons);
  EXPECT_THAT(partly.output, AllOf(HasSubstr("notes.txt is not a PNG"), HasSubstr("at 20,10")));
  EXPECT_EQ(partly.status, 2);
  for (const std::string& wrong : {icons + "--tolerance 256", icons + "--threshold 1", icons + "--best --threshold=-1",
                                   "--fragment" + at("none"), std::string()})
    EXPECT_EQ(run_yoke("find" + at("frame.png") + wrong).status, 2) << wrong;
  EXPECT_THAT(run_yoke("find" + at("frame.png") + icons + "--tolerance 255 --limit 3 --json").output,
              AllOf(HasSubstr("more matches than the limit of 3"), HasSubstr(R"("limit_reached":["\"ok\"","faded"])")));
}

TEST_F(find_command, the_best_place_must_meet_a_threshold) {
  // Its score is 3² + 4², over 144 channels.
  const std::string faded = "--best --fragment" + at("icons/faded.PNG");
  for (const auto& [frame_name, limit, status] : {std::tuple{"frame.png", "--threshold 25", 0},
                                                  {"frame.png", "--threshold 24", 1},
                                                  {"frame.png", "--tolerance 1", 0},
                                                  {"frame.png", "--tolerance 0", 1},
                                                  {"other.ppm", "--tolerance 20", 1},
                                                  {"other.ppm", "", 0}}) {
    const command_result found = run_yoke("find" + at(frame_name) + faded + limit);
    EXPECT_EQ(found.status, status) << frame_name << limit;
    EXPECT_EQ(found.output.find("faded at") != std::string::npos, status == 0);
  }
}

TEST_F(find_command, a_fragment_in_another_format_is_refused_and_not_passed_over) {
  folder.write("icons/cancel.gif", "GIF89a");
  const command_result refused = run_yoke("find" + at("frame.png") + icons);
  EXPECT_THAT(refused.output, HasSubstr("cancel.gif is not a PNG"));
  EXPECT_EQ(refused.status, 2);
}

TEST_F(find_command, it_answers_each_frame_of_a_stream_before_the_next_comes) {
  folder.write("first", to_ppm(frame));
  folder.write("rest", to_ppm(noise(30, 30, 256)) + to_ppm(frame).substr(0, 100));
  const std::string wait =
      "for k in $(seq 3000); do test -s" + at("out") + "&& break; sleep 0.02; done; test -s" + at("out");
  const command_result ended = run_command("((cat" + at("first") + "; " + wait + "&& cat" + at("rest") + ") | " +
                                           quoted(YOKE_COMMAND) + " find --json" + icons + ">" + at("out") + ")");
  EXPECT_THAT(ended.output, HasSubstr("frame 3 of standard input is cut short"));
  EXPECT_EQ(ended.status, 2);
  EXPECT_THAT(run_command("cat" + at("out")).output,
              ::testing::MatchesRegex(".*stdin:1.*\"x\":20.*\n.*stdin:2\",\"matches\":\\[\\].*\n"));
}

TEST_F(find_command, it_draws_boxes_around_matches_and_replaces_no_input) {
  ASSERT_EQ(run_yoke("find" + at("frame.png") + icons + "--best --annotate" + at("boxed.png")).status, 0);
  const find::image boxed = find::read_image(folder.path / "boxed.png");
  EXPECT_EQ(cut_from(boxed, 20, 10, 8, 6).bytes, cut_from(frame, 20, 10, 8, 6).bytes);
  EXPECT_THAT(cut_from(boxed, 28, 16, 1, 1).bytes, ElementsAre(255, 0, 0, 255));
  EXPECT_THAT(cut_from(boxed, 59, 39, 1, 1).bytes, ElementsAre(0, 200, 0, 255));
  for (const char* place : {"frame.png", "."})
    EXPECT_THAT(run_yoke("find" + at("frame.png") + icons + "--annotate" + at(place)).output,
                HasSubstr("would replace"));
  folder.write("boxes/x", "");
  EXPECT_EQ(run_yoke("find" + at("frame.png") + at("other.ppm") + at("frame.png") + icons + "--annotate" + at("boxes"))
                .status,
            0);
  for (const char* name : {"frame.png", "other.png", "frame-2.png"})
    EXPECT_TRUE(std::filesystem::exists(folder.path / "boxes" / name));
}

}  // namespace
}  // namespace yoke::testing
