#include "cuda/cuda_module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "accelerator/backend.hpp"
#include "cache.hpp"
#include "disk_cache.hpp"

namespace yoke::devices::cuda {
namespace {

constinit std::atomic<std::uint64_t> modules_made = 0;

/// Calls `build(count, options, values)` with the options that keep the compiler's complaints, and adds those to a
/// failure.
template <class Build>
void with_error_log(const Build& build) {
  std::string log(4096, '\0');
  std::array options{build_option::error_log, build_option::error_log_bytes};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an option's number stands in place of a pointer.
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  try {
    build(static_cast<unsigned>(options.size()), options.data(), values.data());
  } catch (const driver_error& failure) {
    if (log.front() == '\0') throw;
    throw driver_error(fmt::format("{}:\n{}", failure.what(), log.c_str()));
  }
}

/// What to load, and to keep. Only the driver's linker hands out machine code, and it compiles as for a library. That
/// costs registers where an instruction becomes a call, as many as 44 for N-body's 32. So such a kernel stays PTX,
/// whose machine code the driver keeps in its own cache.
std::string image_of(std::string text) {
  constexpr std::array calls{"\tdiv.", "\trem.", "\trcp.", "\tsqrt."};
  if (std::ranges::any_of(calls, [&](const char* opcode) { return text.find(opcode) != std::string::npos; }))
    return text;
  std::string image;
  with_error_log([&](auto... options) {
    CUlinkState_st* made = nullptr;
    api.cuLinkCreate(options..., &made);
    const std::unique_ptr<CUlinkState_st, status (*)(CUlinkState_st*)> linker(made, api.cuLinkDestroy.unchecked);
    api.cuLinkAddData(made, link_input::ptx, text.data(), text.size() + 1, "yoke.ptx", 0U, nullptr, nullptr);
    void* binary = nullptr;
    std::size_t size = 0;
    api.cuLinkComplete(made, &binary, &size);
    image.assign(static_cast<const char*>(binary), size);
  });
  return image;
}

}  // namespace

cuda_module::cuda_module(const primary_context& context, const ir::function& kernel, const listing_sink& listings)
    : serial(++modules_made),
      plan_(ptx::plan_threads(kernel, static_cast<std::int64_t>(context.of.info.local_memory_bytes))),
      words_(plan_.words.size()) {
  for (std::size_t k = 0; k < std::min(words_.size(), ptx::most_parameters); ++k) parameters_.push_back(&words_[k]);
  constexpr auto entry = support::entry_kind::cuda_binary;
  const std::string key =
      fmt::format("{}\n{}\n{}", cache_key_of(context.of.info), plan_.team_workers, ir::serialize(plan_.code));
  if (const std::optional<std::string> binary = listings ? std::nullopt : support::read_cache(entry, key)) {
    try {
      load(context.get(), *binary);
      from_cache = true;
      return;
    } catch (const driver_error&) {  // NOLINT(bugprone-empty-catch): a driver may refuse another version's binary.
    }
  }
  const std::string text = ptx::to_ptx(plan_);
  if (listings) listings("ptx", text);
  const std::string image = image_of(text);
  load(context.get(), image);
  if (can_keep_code()) support::write_cache(entry, key, image);
}

void cuda_module::load(CUctx_st* context, const std::string& image) {
  CUmod_st* loaded = nullptr;
  with_error_log([&](auto... options) { api.cuModuleLoadDataEx(&loaded, image.data(), options...); });
  module_ = {loaded, {context}};
  api.cuModuleGetFunction(&function_, loaded, ptx::entry_name);
  const auto ask = [&](function_attribute what) {
    int answer = 0;
    api.cuFuncGetAttribute(&answer, what, function_);
    return answer;
  };
  largest_group = plan_.team_workers != 0 ? plan_.team_workers : ask(function_attribute::most_threads);
  private_bytes = static_cast<std::uint64_t>(ask(function_attribute::local_bytes));
  // A kernel has to ask for more than this.
  constexpr std::int64_t usual_shared_bytes = std::int64_t{48} << 10;
  if (plan_.shared_bytes > usual_shared_bytes)
    api.cuFuncSetAttribute(function_, function_attribute::most_dynamic_shared_bytes,
                           static_cast<int>(plan_.shared_bytes));
  if (words_.size() > ptx::most_parameters)
    api.cuModuleGetGlobal(&further_words_, nullptr, loaded, ptx::further_words_name);
}

// The copy follows the earlier launches that read the old words, and the next launch changes its source.
void cuda_module::send_further_words(CUstream_st* on) {
  const std::span further = std::span(words_).subspan(ptx::most_parameters);
  if (std::ranges::equal(further, further_words_sent_)) return;
  further_words_sent_.clear();
  api.cuMemcpyHtoDAsync(further_words_, further.data(), further.size_bytes(), on);
  api.cuStreamSynchronize(on);
  further_words_sent_.assign(further.begin(), further.end());
}

launch_call cuda_module::call_for(const launch_shape& shape, const ir::bindings& bound,
                                  std::span<const array_place> places) {
  const auto value_of = [&](const ptx::word& wanted) -> std::uint64_t {
    using kind = ptx::word::kind;
    const auto bits = [](std::int64_t number) { return static_cast<std::uint64_t>(number); };
    if (wanted.what == kind::first) return bits(shape.items.first[wanted.of]);
    if (wanted.what == kind::extent) return bits(shape.items.extent(wanted.of));
    if (wanted.what == kind::value) return bound.values[wanted.of];
    const std::int64_t in_host = ir::address_of(bound.arrays[wanted.of]);
    if (wanted.what == kind::distance) return bits(in_host - ir::address_of(bound.arrays[wanted.from]));
    const auto [memory, origin] = places[plan_.code.arrays[wanted.of].alias];
    return range_of(*memory).first + bits(in_host - origin);
  };
  std::ranges::transform(plan_.words, words_.begin(), value_of);

  launch_call call{function_, {}, {}, static_cast<unsigned>(plan_.shared_bytes), parameters_.data(), nullptr};
  for (unsigned d = 0; d < ir::dimensions; ++d) {
    call.blocks[d] = static_cast<unsigned>(shape.groups(d, plan_.team_workers != 0));
    call.threads[d] = static_cast<unsigned>(shape.group[d]);
  }
  return call;
}

void cuda_module::launch(CUstream_st* on, const launch_shape& shape, const ir::bindings& bound,
                         std::span<const array_place> places) {
  const auto [function, blocks, threads, shared_bytes, parameters, extra] = call_for(shape, bound, places);
  if (has_further_words()) send_further_words(on);
  api.cuLaunchKernel(function, blocks[0], blocks[1], blocks[2], threads[0], threads[1], threads[2], shared_bytes, on,
                     parameters, extra);
}

}  // namespace yoke::devices::cuda
