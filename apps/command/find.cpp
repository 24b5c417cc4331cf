#include "command/find.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "command/flush_output.hpp"
#include "command/json_output.hpp"
#include "files/output.hpp"
#include "find/best_finder.hpp"
#include "find/ppm.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using json = nlohmann::ordered_json;

class search {
 public:
  search(const find_request& request, const std::vector<fs::path>& frames)
      : request_(request), inputs_(find::fragment_files(request.fragments)), fragments_(find::read_fragments(inputs_)) {
    inputs_.insert(inputs_.end(), frames.begin(), frames.end());
    if (!request.annotate.empty() && !fs::is_directory(request.annotate)) {
      if (frames.size() > 1) throw std::invalid_argument("With several frames, --annotate takes a folder that exists.");
      files::require_writable(request.annotate, inputs_);
    }
    if (request.best)
      best_.emplace(fragments_, find::threshold{request.threshold, request.tolerance.value_or(255)});
    else
      every_.emplace(fragments_, request.tolerance.value_or(0));
  }

  void in_file(const fs::path& path) {
    find::image frame = find::read_image(path);
    in_frame(frame, path.string(), path.stem().string());
  }

  void in_stream() {
    if (isatty(STDIN_FILENO) != 0)
      throw std::invalid_argument("Name a frame before --fragment, or pipe a stream of PPM images in.");
    find::image frame;
    std::size_t number = 1;
    for (; find::read_ppm(fmt::format("frame {} of standard input", number), stdin, frame); ++number)
      in_frame(frame, fmt::format("stdin:{}", number), fmt::format("frame-{:06}", number));
    if (number == 1) throw std::runtime_error("Standard input has no frame.\nName frames before --fragment.");
  }

  bool has_found = false;

 private:
  void in_frame(find::image& frame, const std::string& name, const std::string& stem) {
    screen_.upload(frame);
    const find::findings found = best_ ? best_->search(screen_) : every_->search(screen_, request_.limit);
    has_found = has_found || !found.matches.empty();
    if (request_.json)
      print_as_json(name, found);
    else
      print_lines(name, found);
    flush_output();
    for (const std::size_t number : found.cut_short) {
      fmt::print(stderr, "yoke: {}: {:?} has more matches than the limit of {}. Raise --limit to see them.\n", name,
                 fragments_[number].name, request_.limit);
    }
    if (request_.annotate.empty()) return;
    find::draw_boxes(frame, fragments_, found.matches);
    const fs::path path =
        fs::is_directory(request_.annotate) ? request_.annotate / (unused_stem(stem) + ".png") : request_.annotate;
    files::require_writable(path, inputs_);
    files::write(path, find::to_png(frame));
  }

  std::string unused_stem(const std::string& stem) {
    std::string result = stem;
    for (int copy = 2; !stems_.insert(result).second; ++copy) result = fmt::format("{}-{}", stem, copy);
    return result;
  }

  void print_lines(const std::string& name, const find::findings& found) const {
    for (const find::match& own : found.matches)
      fmt::print("{}: {} at {},{} (score {})\n", name, fragments_[own.fragment].name, own.x, own.y, own.score);
  }

  void print_as_json(const std::string& name, const find::findings& found) const {
    json line{{"format_version", 1}, {"frame", name}, {"matches", json::array()}, {"limit_reached", json::array()}};
    for (const find::match& own : found.matches) {
      const find::fragment& wanted = fragments_[own.fragment];
      line["matches"].push_back({{"fragment", wanted.name},
                                 {"x", own.x},
                                 {"y", own.y},
                                 {"width", wanted.picture.width},
                                 {"height", wanted.picture.height},
                                 {"score", own.score}});
    }
    for (const std::size_t number : found.cut_short) line["limit_reached"].push_back(fragments_[number].name);
    print_json(line);
  }

  const find_request& request_;
  std::vector<fs::path> inputs_;
  std::vector<find::fragment> fragments_;
  std::optional<find::finder> every_;
  std::optional<find::best_finder> best_;
  find::screen screen_;
  std::set<std::string> stems_;
};

}  // namespace

int run_find(const find_request& request) {
  const std::vector<fs::path> frames = request.frames.empty() ? std::vector<fs::path>{"-"} : request.frames;
  search looking(request, frames);
  bool has_failed = false;
  for (const fs::path& path : frames) {
    try {
      if (path == "-")
        looking.in_stream();
      else
        looking.in_file(path);
    } catch (const std::runtime_error& failure) {
      flush_output();
      fmt::print(stderr, "yoke: {}\n", failure.what());
      has_failed = true;
    }
  }
  return has_failed ? 2 : looking.has_found ? 0 : 1;
}

}  // namespace command
