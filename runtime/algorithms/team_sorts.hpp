#pragma once

// The sorts' kernels, for any device.

#include "algorithms/host_sort.hpp"

namespace yoke::runtime {

/// Moves the records into the order of one byte of their keys' ranks, and keeps the order of those that agree in it.
void sort_by_byte(const steps& call, const records& from, const records& to, std::int64_t byte);

/// A merge sort of each segment of at most `longest`, by one team. It overwrites `spare`, which is as large as `data`.
void merge_sort_segments(const steps& call, const records& data, const records& spare, const segments& parts,
                         std::int64_t longest);

}  // namespace yoke::runtime
