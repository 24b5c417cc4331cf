#pragma once

#include "cuda/context.hpp"
#include "ptx/ptx_source.hpp"

namespace yoke::devices::cuda {

/// A traced kernel in a context, which is current in each call.
class cuda_module final : public kernel_module {
 public:
  /// Throws driver_error.
  cuda_module(const primary_context& context, const ir::function& kernel, const listing_sink& listings);

  /// Throws driver_error if the launch is not accepted.
  void launch(CUstream_st* on, const launch_shape& shape, const ir::bindings& bound,
              std::span<const array_place> places);

  /// What that launch would give the driver. Its parameters point to `words()`, which the next call changes.
  launch_call call_for(const launch_shape& shape, const ir::bindings& bound, std::span<const array_place> places);
  [[nodiscard]] const std::vector<std::uint64_t>& words() const { return words_; }
  /// Whether it has more than fit its parameters, so that a launch must first copy the rest.
  [[nodiscard]] bool has_further_words() const { return further_words_ != 0; }

  const std::uint64_t serial;  ///< No other module of this process has it.

 private:
  void load(CUctx_st* context, const std::string& image);
  void send_further_words(CUstream_st* on);

  const ptx::thread_plan plan_;
  owned_module module_;
  CUfunc_st* function_ = nullptr;
  std::vector<std::uint64_t> words_;
  std::vector<void*> parameters_;  ///< Each points to one of the words.
  device_address further_words_ = 0;
  std::vector<std::uint64_t> further_words_sent_;
};

}  // namespace yoke::devices::cuda
