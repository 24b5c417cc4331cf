#include "host/loaded_code.hpp"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include <atomic>
#include <yoke/error.hpp>

#include "simd/machine_code.hpp"

namespace yoke::devices {
namespace {

void check(llvm::Error problem) {
  if (problem) throw device_error("the host cannot load generated code: " + llvm::toString(std::move(problem)));
}

/// Never destroyed: kernels may run while the program exits.
llvm::orc::LLJIT& linker() {
  static llvm::orc::LLJIT* const jit = [] {
    simd::register_native_target();
    auto made = llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create();
    check(made.takeError());
    return made->release();
  }();
  return *jit;
}

}  // namespace

/// A library for each object, since all objects use the same names.
struct loaded_code::resources {
  resources() {
    static std::atomic<std::uint64_t> serial;
    auto made = linker().createJITDylib(std::to_string(serial++));
    check(made.takeError());
    library = &*made;
  }
  ~resources() { llvm::consumeError(library->getExecutionSession().removeJITDylib(*library)); }
  resources(const resources&) = delete;
  resources& operator=(const resources&) = delete;

  llvm::orc::JITDylib* library;
};

loaded_code::loaded_code(const std::string& object) : resources_(std::make_unique<resources>()) {
  check(linker().addObjectFile(*resources_->library, llvm::MemoryBuffer::getMemBufferCopy(object)));
}

loaded_code::~loaded_code() = default;

void* loaded_code::address(const std::string& name) const {
  auto found = linker().lookup(*resources_->library, name);
  check(found.takeError());
  return found->toPtr<void*>();
}

}  // namespace yoke::devices
