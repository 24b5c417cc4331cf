#include "api/captured_buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <yoke/error.hpp>

namespace yoke::runtime {
namespace {

thread_local captured_buffers* noted_in = nullptr;

}  // namespace

captured_buffers::noting::noting(captured_buffers& list) : outer_(std::exchange(noted_in, &list)) {}
captured_buffers::noting::~noting() { noted_in = outer_; }

captured_buffers* captured_buffers::current() { return noted_in; }

void captured_buffers::add(const std::shared_ptr<const detail::lifetime>& holding, detail::site where) {
  if (std::ranges::count(uses_, holding, &use::holding) == 0) uses_.push_back({holding, *holding, where});
}

void captured_buffers::require_unchanged(const ir::origin& source) const {
  for (const auto& [holding, held, where] : uses_) {
    if (*holding == held) continue;
    throw usage_error(
        fmt::format("{} captured the buffer that it uses at {}:{}, which has been replaced or swapped since.\nA "
                    "yoke::kernel is traced once. Give it that buffer as a yoke::span parameter, or launch a lambda.",
                    source.prefix(), where.file, where.line));
  }
}

}  // namespace yoke::runtime
