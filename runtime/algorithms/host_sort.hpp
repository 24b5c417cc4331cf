#pragma once

#include "algorithms/steps.hpp"

namespace yoke::runtime {

/// Keys, and as many values.
struct records {
  sequence keys;
  sequence values;

  [[nodiscard]] std::int64_t count() const { return keys.count; }
  [[nodiscard]] records part(std::int64_t first, std::int64_t last) const {
    return {part_of(keys, first, last), part_of(values, first, last)};
  }
};

/// Sorts `data` on the host's threads, and overwrites `spare`, which is as large.
void sort_on_host(const records& data, const records& spare);

}  // namespace yoke::runtime
