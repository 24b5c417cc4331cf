#pragma once

// Which of the process's code is a driver's: the shared objects that were loaded while Yoke was calling a driver, and
// LLVM, which a driver may share with Yoke. A CPU's driver may load each kernel as such an object.
//
// The caller provides the lock.

#include <map>
#include <string>

namespace yoke::devices {

class driver_code {
 public:
  /// Around each call. Calls may overlap.
  void begin_call();
  void end_call();

  /// It allocates nothing, and does not wait for a driver that is being loaded.
  [[nodiscard]] bool contains(const void* address) const;

 private:
  void note_new_files();

  std::map<std::string, bool, std::less<>> is_drivers_;  ///< By file.
  unsigned long long loads_ = 0;                         ///< The dynamic linker's count when that was up to date.
  int calls_ = 0;
};

}  // namespace yoke::devices
