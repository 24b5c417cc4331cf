#include "opencl/opencl_device.hpp"

#include <fmt/format.h>

#include <yoke/error.hpp>

#include "cache.hpp"
#include "disk_cache.hpp"
#include "exactness.hpp"
#include "ir/float_mode.hpp"
#include "opencl/foreign_launcher.hpp"
#include "opencl/foreign_source.hpp"
#include "opencl/kernel_launcher.hpp"
#include "opencl/opencl_executable.hpp"
#include "opencl/signal_guard.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {
namespace {

class opencl_device final : public device {
 public:
  opencl_device(cl::Device handle, device_info info, std::size_t position)
      : handle_(std::move(handle)), info_(std::move(info)), position_(position) {}

  [[nodiscard]] const std::string& id() const override { return info_.id; }
  [[nodiscard]] std::size_t number() const override { return position_ + 1; }
  std::string identity() override { return fmt::format("{}\n{}\n{}", info_.name, info_.vendor, info_.driver); }
  const device_info& info() override { return info_; }

  const std::string& why_inexact() override {
    std::call_once(probed_, [&] { why_inexact_ = cached_exactness_probe(*this); });
    return why_inexact_;
  }

  device_memory* memory() override { return &connected().memory; }

  std::unique_ptr<executable> compile(const ir::function& kernel, const listing_sink& listings) override {
    const signal_guard guard;
    const ir::standard_float_mode mode;
    const support::exit_watch watch;
    try {
      return kernel.foreign ? compile_foreign(kernel, listings) : compile_traced(kernel, listings);
    } catch (const cl::BuildError& failure) {
      const cl::BuildLogType logs = failure.getBuildLog();
      throw device_error(explain(failure) + (logs.empty() ? "" : ":\n" + logs.front().second));
    } catch (const cl::Error& failure) {
      throw device_error(explain(failure));
    }
  }

 private:
  connection& connected() {
    const std::lock_guard lock(connecting_);
    try {
      if (!connection_) connection_ = std::make_unique<connection>(handle_, info_);
    } catch (const cl::Error& failure) {
      throw device_error(explain(failure));
    }
    return *connection_;
  }

  std::unique_ptr<executable> compile_traced(const ir::function& kernel, const listing_sink& listings) {
    const ir::opencl_source source = ir::to_opencl(kernel, info_.type == device_type::cpu);
    // Asking for correct rounding is an error on a device that does not declare it.
    const bool rounds = (handle_.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    const char* options = rounds ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt" : "-cl-std=CL1.2 -w";
    return load_or_build(source.text, options, listings, [&](const cl::Program& program) {
      return std::make_unique<kernel_launcher>(connected(), handle_, info_, kernel, source, program);
    });
  }

  std::unique_ptr<executable> compile_foreign(const ir::function& kernel, const listing_sink& listings) {
    const foreign_signature signature = inspect(connected().context, handle_, identity(), *kernel.foreign);
    const std::string text = source_for_chunks(*kernel.foreign, signature, info_);
    return load_or_build(text, kernel.foreign->build_options, listings, [&](const cl::Program& program) {
      return make_foreign_launcher(connected(), handle_, info_, kernel, signature, program);
    });
  }

  std::unique_ptr<executable> load_or_build(
      const std::string& text, const std::string& options, const listing_sink& listings,
      const std::function<std::unique_ptr<launcher>(const cl::Program&)>& launcher_of) {
    if (listings) listings("cl", text);
    connection& link = connected();
    const auto build = [&](const cl::Program& program) {
      program.build({handle_}, options.c_str());
      return make_executable(link, launcher_of(program));
    };

    const std::string key = fmt::format("{}\n{}\n{}", identity(), options, text);
    // The key does not cover the files that a user's source includes.
    const bool is_cached = !reads_other_files(text, options);
    if (const auto binary =
            is_cached && !listings ? support::read_cache(support::entry_kind::opencl_binary, key) : std::nullopt) {
      try {
        auto loaded = build({link.context, {handle_}, cl::Program::Binaries{{binary->begin(), binary->end()}}});
        loaded->from_cache = true;
        return loaded;
      } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch): a driver may refuse its own binary.
      }
    }
    const cl::Program program(link.context, text);
    auto built = build(program);
    // Some drivers compile once more to make the binary.
    if (is_cached && can_keep_code()) keep_binary(program, key);
    return built;
  }

  static void keep_binary(const cl::Program& program, const std::string& key) {
    std::size_t size = 0;
    if (clGetProgramInfo(program(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS) return;
    std::string binary(size, '\0');
    char* bytes = binary.data();
    if (size > 0 && clGetProgramInfo(program(), CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes),
                                     nullptr) == CL_SUCCESS)
      support::write_cache(support::entry_kind::opencl_binary, key, binary);
  }

  cl::Device handle_;
  device_info info_;
  std::size_t position_;
  std::once_flag probed_;
  std::string why_inexact_;
  std::mutex connecting_;
  std::unique_ptr<connection> connection_;
};

}  // namespace

std::unique_ptr<device> make_opencl_device(cl::Device handle, device_info info, std::size_t position) {
  return std::make_unique<opencl_device>(std::move(handle), std::move(info), position);
}

}  // namespace yoke::devices
