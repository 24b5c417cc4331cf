#include "variant.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <yoke/error.hpp>

#include "analysis/accesses.hpp"
#include "analysis/characteristics.hpp"
#include "analysis/deciding_slots.hpp"

namespace yoke::runtime {
namespace {

constinit std::atomic<std::uint64_t> variants_made = 0;

/// Writes listings into YOKE_DUMP as NAME-HASH.EXTENSION, beginning with the IR.
devices::listing_sink open_dump(const dump_request& dump, const ir::function& kernel) {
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
  return write;
}

bool is_irregular(const ir::function& kernel, const characteristics& traits) {
  constexpr double operations_that_matter = 50;
  const auto branches = [](const ir::instruction& in) { return in.code == ir::op::if_begin; };
  return traits.has_open_loop || (traits.operations_per_item > operations_that_matter &&
                                  std::any_of(kernel.code.begin(), kernel.code.end(), branches));
}

}  // namespace

variant::variant(ir::launch_layout for_layout, ir::function lowered, std::uint64_t of_source)
    : identity(of_source),
      layout(std::move(for_layout)),
      kernel(std::move(lowered)),
      shape(kernel),
      traits(ir::characterise(kernel)),
      irregular(is_irregular(kernel, traits)),
      written(ir::written_arrays(kernel)),
      serial_(++variants_made),
      deciding_slots_(ir::slots_deciding_accesses(kernel)) {}

std::uint64_t variant::hash_of_accesses(const launch& call) const {
  const auto values = call.bound.values;
  const auto sizes = values.subspan(kernel.first_size_slot);
  std::uint64_t hash = XXH3_64bits_withSeed(sizes.data(), sizes.size_bytes(),
                                            XXH3_64bits_withSeed(&call.range, sizeof call.range, serial_));
  for (const std::size_t slot : deciding_slots_) hash = XXH3_64bits_withSeed(&values[slot], sizeof values[slot], hash);
  return hash;
}

void variant::refuse_out_of_bounds(const launch& call) {
  const std::uint64_t hash = hash_of_accesses(call);
  std::atomic<std::uint64_t>& remembered = passed_[hash % passed_.size()];
  if (remembered.load(std::memory_order_relaxed) == hash) return;
  ir::refuse_out_of_bounds(kernel, shape, call.bound, call.range, call.source);
  remembered.store(hash, std::memory_order_relaxed);
}

variant::compiled& variant::entry_for(const devices::device& device) {
  const std::lock_guard lock(mutex_);
  for (compiled& entry : compiled_) {
    if (entry.device == &device) return entry;
  }
  compiled_.emplace_back().device = &device;
  return compiled_.back();
}

bool variant::is_compiled_for(const devices::device& device) {
  compiled& entry = entry_for(device);
  const std::lock_guard lock(entry.compiling);
  return entry.code != nullptr;
}

bool variant::was_tried_on(const devices::device& device) {
  const std::lock_guard lock(mutex_);
  return std::ranges::find(compiled_, &device, &compiled::device) != compiled_.end();
}

devices::executable& variant::code_for(devices::device& device, const dump_request& dump, report& outcome) {
  compiled& entry = entry_for(device);
  const std::lock_guard lock(entry.compiling);
  if (!entry.code && entry.failures < 2) {
    try {
      entry.code = device.compile(kernel, open_dump(dump, kernel));
      ++outcome.compilations;
      outcome.cache_hits += entry.code->from_cache ? 1 : 0;
    } catch (const device_error& failure) {
      entry.failure = failure.what();
      ++entry.failures;
    }
  }
  if (!entry.code) throw device_error(entry.failure);
  return *entry.code;
}

}  // namespace yoke::runtime
