#pragma once

// The OpenCL C of the sorts. It follows the types `key` and `value`, and `rank_of`.

namespace yoke::runtime {

/// One pass of a radix sort by 8 bits. To keep equal digits in order, a work-group takes a round of neighbouring keys
/// at a time: each work-item sets its own bit in its digit's mask, and the lower bits there count those before it.
inline constexpr const char* radix_kernels = R"(
#define MASK_WORDS ((GROUP + 31) / 32)

__kernel void count_digits(__global const key* keys, __global long* counts, __local uint* own, long count, long tile,
                           long shift) {
  const long first = get_group_id(0) * tile;
  const long last = min(first + tile, count);
  for (int d = get_local_id(0); d < 256; d += GROUP) own[d] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (long k = first + get_local_id(0); k < last; k += GROUP) {
    const uchar digit = rank_of(keys[k]) >> (int)shift;
    GROUP == 1 ? own[digit]++ : atomic_inc(&own[digit]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int d = get_local_id(0); d < 256; d += GROUP) counts[get_group_id(0) * 256 + d] = own[d];
}

__kernel void scatter_digits(__global const key* keys, __global const value* values, __global const long* starts,
                             __global key* keys_out, __global value* values_out, __local long* next, long count,
                             long tile, long shift) {
  const int own = get_local_id(0);
  const long first = get_group_id(0) * tile;
  const long last = min(first + tile, count);
  for (int d = own; d < 256; d += GROUP) next[d] = starts[get_group_id(0) * 256 + d];
#if GROUP == 1
  for (long k = first; k < last; ++k) {
    const key bits = keys[k];
    const long place = next[(uchar)(rank_of(bits) >> (int)shift)]++;
    keys_out[place] = bits;
    values_out[place] = values[k];
  }
#else
  __local uint* masks = (__local uint*)(next + 256);
  for (int k = own; k < 256 * MASK_WORDS; k += GROUP) masks[k] = 0;
  for (long round = first; round < last; round += GROUP) {
    const bool has_key = round + own < last;
    const key bits = has_key ? keys[round + own] : 0;
    const uchar digit = rank_of(bits) >> (int)shift;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_key) atomic_or(&masks[own / 32 * 256 + digit], 1u << own % 32);
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = popcount(masks[own / 32 * 256 + digit] & ((1u << own % 32) - 1));
    int alike = 0;
    for (int word = 0; word < MASK_WORDS; ++word) {
      const int set = popcount(masks[word * 256 + digit]);
      before += word < own / 32 ? set : 0;
      alike += set;
    }
    const long place = next[digit] + before;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_key) {
      keys_out[place] = bits;
      values_out[place] = values[round + own];
    }
    if (has_key && before == 0) {
      next[digit] = place + alike;
      for (int word = 0; word < MASK_WORDS; ++word) masks[word * 256 + digit] = 0;
    }
  }
#endif
}
)";

/// A merge sort of each segment of at most `longest`, by one work-group. A record's place in a merge is its place in
/// its own run, plus the number in the other run that come before it.
inline constexpr const char* segment_kernel = R"(
void merge_runs(__global const key* keys, __global const value* values, __global key* keys_out,
                __global value* values_out, int count, int run) {
  for (int k = get_local_id(0); k < count; k += GROUP) {
    const key rank = rank_of(keys[k]);
    const int other = min((k ^ run) & -run, count);
    int low = other;
    for (int high = min(other + run, count); low < high;) {
      const int middle = (low + high) / 2;
      const key there = rank_of(keys[middle]);
      const bool is_before = there < rank || (there == rank && middle < k);
      low = is_before ? middle + 1 : low;
      high = is_before ? high : middle;
    }
    const int place = (k & ~run) + low - other;
    keys_out[place] = keys[k];
    values_out[place] = values[k];
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
}

__kernel void sort_segments(__global key* keys, __global value* values, __global key* spare_keys,
                            __global value* spare_values, __global const long* offsets, long longest) {
  const long first = offsets[get_group_id(0)];
  const long length = offsets[get_group_id(0) + 1] - first;
  const int count = length > longest ? 0 : length;
  for (int run = 1; run < count; run *= 4) {
    merge_runs(keys + first, values + first, spare_keys + first, spare_values + first, count, run);
    merge_runs(spare_keys + first, spare_values + first, keys + first, values + first, count, 2 * run);
  }
}
)";

}  // namespace yoke::runtime
