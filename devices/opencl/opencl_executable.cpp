#include "opencl/opencl_executable.hpp"

#include <algorithm>
#include <yoke/error.hpp>

#include "ir/float_mode.hpp"
#include "opencl/signal_guard.hpp"

namespace yoke::devices {
namespace {

class opencl_chunk final : public running_chunk {
 public:
  opencl_chunk(connection& link, launcher& kernels, const chunk& work)
      : link_(link), has_all_cores_(link.is_coherent && !work.has_siblings) {
    record_.began = clock::now();
    noting_failure([&] { enqueue(kernels, work); });
  }

  /// Commands may still use the mirrors' memory.
  ~opencl_chunk() override {
    if (!quiet_) link_.drain();
  }
  opencl_chunk(const opencl_chunk&) = delete;
  opencl_chunk& operator=(const opencl_chunk&) = delete;

  bool ready() override {
    bool ended = true;
    noting_failure([&] { ended = commands_.ready(); });
    return ended;
  }

  chunk_record finish(clock::time_point expected) override {
    noting_failure([&] {
      // Intel's CPU runtime leaves one core to the thread that waits for it.
      if (has_all_cores_) commands_.join();
      commands_.wait(expected);
    });
    if (!failure_.empty()) throw device_error(failure_);
    quiet_ = true;
    const auto [uploaded, computed, downloaded] = commands_.stage_ends(record_.began);
    const clock::time_point delivering = clock::now();
    for (const mirror& m : mirrors_) m.deliver();
    record_.uploaded = uploaded;
    record_.computed = computed;
    record_.ended = downloaded + (clock::now() - delivering);
    return record_;
  }

  aftermath abandon() override {
    link_.drain();
    quiet_ = true;
    aftermath left{.ran = ran_ && !was_held_back(), .restored = true};
    for (const mirror& m : mirrors_) {
      try {
        if (left.ran) m.restore();
      } catch (const cl::Error&) {
        link_.drain();
        left.restored = false;
      }
    }
    return left;
  }

 private:
  /// Whether the kernel was given up unrun, because a command that it waited for failed.
  [[nodiscard]] bool was_held_back() const {
    const auto failed = [](const cl::Event& command) {
      cl_int status = CL_COMPLETE;
      clGetEventInfo(command(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
      return status < 0;
    };
    return std::ranges::any_of(inputs_, failed) && std::ranges::none_of(computed_, std::not_fn(failed));
  }

  /// Does nothing once the chunk has failed.
  template <class Action>
  void noting_failure(const Action& action) {
    if (!failure_.empty()) return;
    const ir::standard_float_mode mode;  // A CPU's driver may run the kernel on this thread.
    try {
      action();
    } catch (const cl::Error& failure) {
      failure_ = explain(failure);
    } catch (const device_error& failure) {
      failure_ = failure.what();
    } catch (const std::bad_alloc&) {
      failure_ = "the host has no memory left for its copies";
    }
  }

  void enqueue(launcher& kernels, const chunk& work) {
    mirrors_.reserve(kernels.groups().size());
    for (const std::uint32_t group : kernels.groups()) mirrors_.emplace_back(link_, work, group);
    for (mirror& m : mirrors_) record_.bytes_to_device += m.upload(commands_);
    commands_.close_stage(link_.uploads);

    // A command whose wait list holds a failed one never runs, so no kernel runs on data that did not arrive.
    inputs_ = commands_.all();
    if (const auto* before = static_cast<const opencl_chunk*>(work.after))
      inputs_.insert(inputs_.end(), before->computed_.begin(), before->computed_.end());
    const auto uploads = std::ssize(commands_.all());
    for (mirror& m : mirrors_) m.save(commands_, inputs_);
    inputs_.insert(inputs_.end(), commands_.all().begin() + uploads, commands_.all().end());
    ran_ = true;
    kernels.enqueue(work, mirrors_, inputs_, commands_);
    commands_.close_stage(link_.kernels);
    computed_ = commands_.latest();

    for (mirror& m : mirrors_) record_.bytes_from_device += m.download(commands_, computed_);
    commands_.close_stage(link_.downloads);
  }

  connection& link_;
  bool has_all_cores_;
  std::vector<mirror> mirrors_;
  completion commands_;
  std::vector<cl::Event> inputs_;
  std::vector<cl::Event> computed_;
  chunk_record record_;
  std::string failure_;
  bool ran_ = false;
  bool quiet_ = false;
};

class opencl_executable final : public executable {
 public:
  opencl_executable(connection& link, std::unique_ptr<launcher> kernels) : link_(link), launcher_(std::move(kernels)) {}

  [[nodiscard]] grain grain_for(const ir::box& range) const override { return launcher_->grain_for(range); }

  std::unique_ptr<running_chunk> start(const chunk& work) override {
    return std::make_unique<opencl_chunk>(link_, *launcher_, work);
  }

  void run(const chunk& work) override {
    const signal_guard guard;
    start(work)->finish({});
  }

 private:
  connection& link_;
  std::unique_ptr<launcher> launcher_;
};

}  // namespace

std::unique_ptr<executable> make_executable(connection& link, std::unique_ptr<launcher> kernels) {
  return std::make_unique<opencl_executable>(link, std::move(kernels));
}

}  // namespace yoke::devices
