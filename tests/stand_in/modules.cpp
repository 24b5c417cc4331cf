// The stand-in's compiler, modules and launches. Its machine code is the PTX behind a mark.

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "stand_in/state.hpp"

// NOLINTBEGIN(readability-identifier-naming): the driver's own names.
struct CUlinkState_st {
  CUctx_st* context = nullptr;
  std::span<char> log;
  std::string binary;
};

struct CUfunc_st {
  CUmod_st* module = nullptr;
};

struct CUmod_st {
  CUctx_st* context = nullptr;
  CUfunc_st entry;
  std::shared_ptr<stand_in::ptx::program> code;
  std::map<std::string, stand_in::device_address> variables;
  int most_shared_bytes = 48 << 10;
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {
namespace {

constexpr std::string_view binary_mark = "\177compiled\n";

live_objects<CUlinkState_st>& linkers() {
  static auto* const all = new live_objects<CUlinkState_st>;
  return *all;
}

live_objects<CUmod_st>& modules() {
  static auto* const all = new live_objects<CUmod_st>;
  return *all;
}

/// Several processes may keep the same text at once.
void keep(const std::string& text) {
  const char* const folder = std::getenv("STAND_IN_CUDA_KEEP");
  if (folder == nullptr) return;
  std::filesystem::create_directories(folder);
  const std::filesystem::path own = std::filesystem::path(folder) / std::to_string(getpid());
  std::ofstream(own) << text;
  std::filesystem::rename(own, own.parent_path() / (std::to_string(std::hash<std::string>()(text)) + ".ptx"));
}

std::span<char> log_among(unsigned count, const build_option* options, void** values) {
  if (count == 0) return {};
  require(count == 2 && options[0] == build_option::error_log && options[1] == build_option::error_log_bytes,
          "options of a build that the stand-in does not know");
  return {static_cast<char*>(values[0]), reinterpret_cast<std::size_t>(values[1])};
}

status check_text(const std::string& text, std::span<char> log) {
  try {
    const ptx::program code = ptx::parse(text, [](const auto&...) { return 0; });
    // CUDA 11.4 takes version 7.4, and 12.4 takes 8.4.
    const std::int64_t driver = setting("version", 12'040);
    if (code.version > (driver / 1000 - 4) * 10 + driver % 1000 / 10) return unsupported_ptx;
    return code.target > setting("capability", 90) ? invalid_ptx : status::success;
  } catch (const ptx::error& refusal) {
    std::snprintf(log.data(), log.size(), "%s", refusal.what());
    return invalid_ptx;
  }
}

}  // namespace

status cuLinkCreate_v2(unsigned count, build_option* options, void** values, CUlinkState_st** made) {
  return in_current_context(__func__, [&](CUctx_st&) {
    *made = linkers().add();
    (*made)->log = log_among(count, options, values);
    return status::success;
  });
}

status cuLinkAddData_v2(CUlinkState_st* linker, link_input type, void* data, std::size_t size, const char* /*name*/,
                        unsigned count, build_option* /*options*/, void** /*values*/) {
  return in_current_context(__func__, [&](CUctx_st&) {
    const char* const text = static_cast<const char*>(data);
    require(type == link_input::ptx && count == 0 && text[size - 1] == '\0',
            "the linker takes PTX that ends in a null");
    const status checked = check_text(text, linkers()[linker].log);
    if (checked == status::success) linker->binary = std::string(binary_mark) + text;
    ++control().linked;
    return checked;
  });
}

status cuLinkComplete(CUlinkState_st* linker, void** binary, std::size_t* size) {
  return in_current_context(__func__, [&](CUctx_st&) {
    *binary = linkers()[linker].binary.data();
    *size = linker->binary.size() + 1;
    return status::success;
  });
}

status cuLinkDestroy(CUlinkState_st* linker) { return linkers().remove(linker); }

status cuModuleLoadDataEx(CUmod_st** made, const void* image, unsigned count, build_option* options, void** values) {
  return in_current_context(__func__, [&](CUctx_st&) {
    std::string text = static_cast<const char*>(image);
    if (text.starts_with(binary_mark)) {
      text.erase(0, binary_mark.size());
    } else if (const status checked = check_text(text, log_among(count, options, values)); checked != status::success) {
      return checked;
    }
    keep(text);
    CUmod_st& own = *(*made = modules().add());
    own.entry.module = &own;
    own.code =
        std::make_shared<ptx::program>(ptx::parse(text, [&](const std::string& name, std::vector<std::byte> content) {
          return own.variables[name] = allocate(std::move(content));
        }));
    return status::success;
  });
}

status cuModuleUnload(CUmod_st* module) {
  const std::lock_guard lock(the_lock());
  require(modules()[module].code.use_count() == 1, "a module is unloaded while a launch may use it");
  for (const auto& [name, first] : module->variables) free_allocation(first);
  return modules().remove(module);
}

status cuModuleGetFunction(CUfunc_st** function, CUmod_st* module, const char* name) {
  return in_current_context(__func__, [&](CUctx_st&) {
    *function = &modules()[module].entry;
    return module->code->entry == name ? status::success : not_found;
  });
}

status cuModuleGetGlobal_v2(device_address* first, std::size_t* /*bytes*/, CUmod_st* module, const char* name) {
  return in_current_context(__func__, [&](CUctx_st&) {
    if (!modules()[module].variables.contains(name)) return not_found;
    *first = module->variables[name];
    return status::success;
  });
}

status cuFuncGetAttribute(int* answer, function_attribute which, CUfunc_st* function) {
  return in_current_context(__func__, [&](CUctx_st&) {
    const ptx::program& code = *modules()[function->module].code;
    // As for a kernel with the most registers.
    *answer = which == function_attribute::most_threads ? 256 : static_cast<int>(code.local_bytes);
    return which == function_attribute::most_dynamic_shared_bytes ? invalid_value : status::success;
  });
}

status cuFuncSetAttribute(CUfunc_st* function, function_attribute which, int value) {
  return in_current_context(__func__, [&](CUctx_st&) {
    if (which != function_attribute::most_dynamic_shared_bytes || value > 99 << 10) return invalid_value;
    modules()[function->module].most_shared_bytes = value;
    return status::success;
  });
}

copied_launch copy_launch(const launch_call& call) {
  const auto& [function, blocks, threads, shared_bytes, parameters, extra] = call;
  const CUmod_st& module = modules()[function->module];
  const auto within = [](std::uint64_t count, std::uint64_t most) { return count >= 1 && count <= most; };
  require(within(blocks[0], INT32_MAX) && within(blocks[1], 65'535) && within(blocks[2], 65'535),
          "a grid is too large, or empty");
  require(within(std::uint64_t{threads[0]} * threads[1] * threads[2], 256) && threads[2] <= 64,
          "a block is too large, or empty");
  require(std::cmp_less_equal(shared_bytes, module.most_shared_bytes) && extra == nullptr,
          "a block has too much shared memory");
  ptx::grid grid{{blocks[0], blocks[1], blocks[2]},
                 {threads[0], threads[1], threads[2]},
                 shared_bytes,
                 std::vector<ptx::bits>(module.code->parameters)};
  for (std::size_t k = 0; k < grid.parameters.size(); ++k)
    std::memcpy(&grid.parameters[k], parameters[k], sizeof(ptx::bits));
  return {function->module, grid};
}

void enqueue_launch(CUstream_st* on, const copied_launch& launch) {
  ++control().launches;
  enqueue(on, [&own = current_context(), code = modules()[launch.module].code, grid = launch.grid] {
    try {
      ptx::run(*code, grid, [&](ptx::bits address) { return bytes_at(address, own); });
    } catch (const ptx::error& fault) {
      require(false, fault.what());
    }
  });
}

status cuLaunchKernel(CUfunc_st* function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                      unsigned threads_y, unsigned threads_z, unsigned shared_bytes, CUstream_st* on, void** parameters,
                      void** extra) {
  return in_current_context(__func__, [&](CUctx_st&) {
    enqueue_launch(on, copy_launch({function,
                                    {blocks_x, blocks_y, blocks_z},
                                    {threads_x, threads_y, threads_z},
                                    shared_bytes,
                                    parameters,
                                    extra}));
    return status::success;
  });
}

}  // namespace stand_in
