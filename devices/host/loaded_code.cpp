#include "host/loaded_code.hpp"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include <yoke/error.hpp>

namespace yoke::devices {
namespace {

void check(llvm::Error problem) {
  if (problem) throw device_error("the host cannot load generated code: " + llvm::toString(std::move(problem)));
}

/// Never destroyed: kernels may run while the program exits.
llvm::orc::LLJIT& linker() {
  static llvm::orc::LLJIT* const jit = [] {
    auto made = llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create();
    check(made.takeError());
    return made->release();
  }();
  return *jit;
}

}  // namespace

struct loaded_code::resources {
  llvm::orc::ResourceTrackerSP tracker = linker().getMainJITDylib().createResourceTracker();
};

loaded_code::loaded_code(const std::string& object) : resources_(std::make_unique<resources>()) {
  check(linker().addObjectFile(resources_->tracker, llvm::MemoryBuffer::getMemBufferCopy(object)));
}

loaded_code::~loaded_code() { llvm::consumeError(resources_->tracker->remove()); }

void* loaded_code::address(const std::string& name) const {
  auto found = linker().lookup(resources_->tracker->getJITDylib(), name);
  check(found.takeError());
  return found->toPtr<void*>();
}

}  // namespace yoke::devices
