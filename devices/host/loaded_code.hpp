#pragma once

#include <memory>
#include <string>

namespace yoke::devices {

/// An object file, linked into this process by LLVM's ORC for as long as this lives.
class loaded_code {
 public:
  /// Throws device_error.
  explicit loaded_code(const std::string& object);
  ~loaded_code();
  loaded_code(const loaded_code&) = delete;
  loaded_code& operator=(const loaded_code&) = delete;

  template <class Function>
  [[nodiscard]] Function* find(const std::string& name) const {
    return reinterpret_cast<Function*>(address(name));
  }

 private:
  [[nodiscard]] void* address(const std::string& name) const;

  struct resources;
  std::unique_ptr<resources> resources_;
};

}  // namespace yoke::devices
