#include "programs/compiled_code.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <yoke/error.hpp>

#include "registry.hpp"

namespace yoke::runtime {
namespace {

/// Writes listings into YOKE_DUMP as NAME-HASH.EXTENSION, beginning with those that `device` will not make.
devices::listing_sink open_dump(const dump_request& dump, const ir::function& kernel, const devices::device& device) {
  if (dump.folder.empty()) return {};
  constexpr std::size_t longest_name = 64;
  std::string name(dump.name.empty() ? "kernel" : dump.name.substr(0, longest_name));
  const auto unsafe = [](char c) { return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9'); };
  std::replace_if(name.begin(), name.end(), unsafe, '_');
  const std::string text = ir::to_string(kernel);
  const std::filesystem::path folder = dump.folder;
  const std::string stem = folder / fmt::format("{}-{:08x}", name, XXH32(text.data(), text.size(), 0));

  std::error_code reported_below;
  std::filesystem::create_directories(folder, reported_below);
  auto write = [stem](std::string_view extension, std::string_view listing) {
    const std::string path = fmt::format("{}.{}", stem, extension);
    if (!(std::ofstream(path) << listing << std::flush)) {
      throw usage_error(fmt::format("cannot write {}.\nSet YOKE_DUMP to a writable folder, or unset it.", path));
    }
  };
  write("ir", text);
  for (const devices::backend& each : devices::backends()) {
    if (each.list && !kernel.foreign && !device.id().starts_with(each.name + ':')) each.list(kernel, write);
  }
  return write;
}

}  // namespace

compiled_code::entry* compiled_code::entry_for(const devices::device& device, bool adds) {
  const std::lock_guard lock(mutex_);
  if (const auto known = std::ranges::find(entries_, &device, &entry::device); known != entries_.end()) return &*known;
  if (!adds) return nullptr;
  entries_.emplace_back().device = &device;
  return &entries_.back();
}

devices::executable* compiled_code::find(const devices::device& device) {
  const entry* own = entry_for(device, false);
  return own == nullptr ? nullptr : own->ready.load();
}

bool compiled_code::was_tried_on(const devices::device& device) { return entry_for(device, false) != nullptr; }

devices::executable& compiled_code::get(devices::device& device, const dump_request& dump, report& outcome) {
  entry& own = *entry_for(device, true);
  if (devices::executable* code = own.ready) return *code;
  const std::lock_guard lock(own.compiling);
  if (!own.code && own.failures < 2) {
    try {
      own.code = device.compile(kernel_, open_dump(dump, kernel_, device));
      own.ready = own.code.get();
      ++outcome.compilations;
      outcome.cache_hits += own.code->from_cache ? 1 : 0;
    } catch (const device_error& failure) {
      own.failure = std::current_exception();
      own.failures += devices::means_unavailable(failure) ? 0 : 1;
    }
  }
  if (!own.code) std::rethrow_exception(own.failure);
  return *own.code;
}

}  // namespace yoke::runtime
