#include "accelerator/driver_code.hpp"

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "function_ref.hpp"

namespace yoke::devices {
namespace {

/// Stops at the first for which `visit` returns true.
void visit_loaded_files(support::function_ref<bool(const dl_phdr_info&)> visit) {
  const auto call = [](dl_phdr_info* file, std::size_t /*size*/, void* with) {
    return (*static_cast<decltype(visit)*>(with))(*file) ? 1 : 0;
  };
  dl_iterate_phdr(call, &visit);
}

}  // namespace

void driver_code::begin_call() {
  note_new_files();
  ++calls_;
}

void driver_code::end_call() {
  note_new_files();
  --calls_;
}

void driver_code::note_new_files() {
  visit_loaded_files([this, before = loads_](const dl_phdr_info& file) {
    loads_ = file.dlpi_adds;
    if (loads_ == before) return true;
    const std::string_view name = file.dlpi_name;
    if (!is_drivers_.contains(name)) is_drivers_.emplace(name, calls_ > 0 || name.find("libLLVM") != name.npos);
    return false;
  });
}

bool driver_code::contains(const void* address) const {
  bool found = false;
  visit_loaded_files([&](const dl_phdr_info& file) {
    const auto holds_it = [&](const ElfW(Phdr) & segment) {
      return segment.p_type == PT_LOAD &&
             reinterpret_cast<std::uintptr_t>(address) - file.dlpi_addr - segment.p_vaddr < segment.p_memsz;
    };
    if (std::ranges::none_of(std::span(file.dlpi_phdr, file.dlpi_phnum), holds_it)) return false;
    const auto known = is_drivers_.find(std::string_view(file.dlpi_name));
    found = known == is_drivers_.end() ? calls_ > 0 : known->second;
    return true;
  });
  return found;
}

}  // namespace yoke::devices
