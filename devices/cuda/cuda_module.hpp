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
