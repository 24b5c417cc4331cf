#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace files {

/// A file's bytes, which are in memory only while they are being read. The file must not change meanwhile.
class mapping {
 public:
  /// It has no bytes unless the file is a plain one, not gzip, that `read` would accept.
  explicit mapping(const std::filesystem::path& path = {});

  [[nodiscard]] std::string_view bytes() const { return {data_.get(), size_}; }
  void spare_memory() const;

 private:
  std::shared_ptr<char> data_;
  std::size_t size_ = 0;
};

}  // namespace files
