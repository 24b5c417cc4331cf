#pragma once

#include "host/versions.hpp"
#include "tuner.hpp"

namespace yoke::devices {

/// Runs each chunk in the version that suits it. A kind of chunk gets versions only once it has taken longer in the
/// first code than they take to compile, and a tuner then chooses among them. Threads may share it.
class version_chooser {
 public:
  /// `first` was compiled from `kernel`, in its `legal` form, to the `usual` plan, and has that `key` in the disk
  /// cache.
  version_chooser(std::string key, ir::function kernel, const ir::function& legal, const simd::lane_plan& usual,
                  const simd_code& first);

  void run(const chunk& work, simd_code::fallback guarded);

 private:
  struct kind_record {
    chunk_kind kind;
    double seconds = 0;  ///< In the first code, until it has versions.
    std::vector<version> versions;
    /// Empty until it is needed, and null where the first code runs.
    std::vector<std::optional<std::unique_ptr<version_code>>> code;
    std::optional<tuner> choices;
  };

  std::shared_ptr<kind_record> record_of(const chunk_kind& kind);
  [[nodiscard]] double seconds_to_earn(const chunk_kind& kind) const;
  const version_code* code_for(kind_record& record, std::size_t number);

  const std::string key_;
  const ir::function kernel_;
  const simd_code& first_;
  const chunk_sorter sorter_;
  const double seconds_to_compile_;
  const double seconds_for_a_row_;  ///< In the first code, however short the row is.
  support::mutex mutex_;
  std::vector<std::shared_ptr<kind_record>> records_;
};

}  // namespace yoke::devices
