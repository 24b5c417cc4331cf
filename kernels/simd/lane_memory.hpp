#pragma once

#include <span>

#include "simd/lane_values.hpp"

namespace yoke::simd {

/// Loads and stores for one vector of items. A lane that is off touches no memory of the user's. Every mask that is
/// passed in has a lane on.
class lane_memory {
 public:
  /// `bases` holds each array's first element, and null for the private ones that are to be on the stack. For
  /// `streams`, see lane_plan.
  lane_memory(vector_builder& builder, const ir::function& kernel, lane_values& values, std::span<Value* const> bases,
              bool streams);

  Value* load(ir::id at, Value* mask);
  void store(ir::id at, Value* mask);
  /// An atomic, lane after lane. Returns what the elements held.
  Value* update(ir::id at, Value* mask);
  void clear(ir::id at);
  Value* lookup(ir::id at);

 private:
  /// Elements `spacing` elements apart, from `base`.
  struct place {
    Value* base;
    ir::scalar type;
    std::int64_t spacing;
    llvm::MDNode* alias_tag;
  };

  place place_of(ir::id access);
  Value* address(const place& array, Value* index);
  Value* lane_address(const place& array, Value* first, std::int64_t stride, unsigned lane);
  Value* read(const place& array, llvm::Type* type, Value* pointer);
  llvm::StoreInst* write(const place& array, Value* value, Value* pointer);

  /// An index for each lane, in as few bits as the arrays allow.
  Value* indices(ir::id index);
  /// Lane 0's index and the stride, if the lanes that are on are evenly spaced.
  Value* first_index(ir::id index);
  Value* are_consecutive(Value* lane_indices, Value* mask);

  void prefetch_next_page(const place& array, Value* first);
  Value* load_lanes(ir::id at, Value* mask, bool has_lane_on);
  Value* load_uniform(const place& array, Value* index, Value* wanted);
  Value* load_spaced(const place& array, Value* first, std::int64_t stride, Value* mask);
  Value* gather(const place& array, Value* lane_indices, Value* mask);
  Value* gather_spaced(const place& array, Value* first, std::int64_t stride);
  Value* gather_lane_by_lane(const place& array, Value* lane_indices, Value* mask);
  void store_consecutive(const place& array, Value* first, Value* value, Value* mask);
  void store_past_caches(const place& array, Value* first, Value* value);
  void scatter(const place& array, Value* lane_indices, Value* value, Value* mask);
  Value* update_element(const place& array, ir::op effect, bool is_shared, Value* index, Value* value);
  /// `expected` is null for an exchange with no condition.
  Value* exchange_element(const place& array, bool is_shared, Value* index, Value* value, Value* expected);
  Value* private_indices(ir::id access);
  Value* element_of(Value* vector_in_memory, Value* vector, Value* lane);
  Value* spill(Value* vector);

  vector_builder& b_;
  const ir::function& kernel_;
  lane_values& values_;
  std::vector<Value*> bases_;
  const bool streams_;
  const std::vector<bool> is_read_;
  std::vector<bool> prefetches_;  ///< By instruction, if the kernel has any loads that may.
};

}  // namespace yoke::simd
