#include "build_id.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <span>

namespace yoke::support {

const std::string& build_id() {
  static const std::string* const id = [] {
    auto* text = new std::string(YOKE_VERSION);
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&build_id), &library);
    const auto* base = static_cast<const char*>(library.dli_fbase);
    const auto* file = static_cast<const ElfW(Ehdr)*>(library.dli_fbase);
    // The hash is one of the notes.
    for (const auto& segment : std::span(reinterpret_cast<const ElfW(Phdr)*>(base + file->e_phoff), file->e_phnum)) {
      if (segment.p_type == PT_NOTE) text->append(base + segment.p_vaddr, segment.p_memsz);
    }
    return text;
  }();
  return *id;
}

std::filesystem::path library_path() {
  Dl_info library{};
  void* loaded = nullptr;
  dladdr1(reinterpret_cast<void*>(&build_id), &library, &loaded, RTLD_DL_LINKMAP);
  std::array<char, PATH_MAX> folder{};
  dlinfo(loaded, RTLD_DI_ORIGIN, folder.data());
  std::error_code is_gone;
  return weakly_canonical(folder.data() / std::filesystem::path(library.dli_fname).filename(), is_gone);
}

}  // namespace yoke::support
