#include "simd/lane_memory.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

#include "analysis/index_offsets.hpp"
#include "simd/lane_plan.hpp"

namespace yoke::simd {

using namespace ir;

namespace {

llvm::Align alignment(scalar type) { return llvm::Align(size_of(type)); }

/// By instruction: the loads that no other of their array is a fixed distance ahead of, as one of a stencil's is of the
/// rest.
std::vector<bool> foremost_loads(const function& kernel) {
  const std::vector<index_offset> offsets = find_index_offsets(kernel);
  std::map<std::pair<std::uint64_t, std::uint32_t>, id> foremost;
  for (id at = 0; at < kernel.size(); ++at) {
    if (kernel[at].code != op::load) continue;
    id& known = foremost.try_emplace({kernel[at].immediate, offsets[at].formula}, at).first->second;
    if (offsets[at].offset > offsets[known].offset) known = at;
  }
  std::vector<bool> loads(kernel.size());
  for (const auto& [place, at] : foremost) loads[at] = true;
  return loads;
}

}  // namespace

lane_memory::lane_memory(vector_builder& builder, const function& kernel, lane_values& values,
                         std::span<Value* const> bases, bool streams)
    : b_(builder),
      kernel_(kernel),
      values_(values),
      bases_(bases.begin(), bases.end()),
      streams_(streams),
      is_read_(read_arrays(kernel)) {
  if (streams || (kernel.has_teams() && kernel.team_size() == kernel.members[column_dimension]))
    prefetches_ = foremost_loads(kernel);
}

lane_memory::place lane_memory::place_of(id access) {
  // Alias sets do not overlap. Giving each a type of its own tells that to LLVM's alias analysis.
  const array_info& array = kernel_.array_of(access);
  llvm::MDBuilder metadata(b_.getContext());
  llvm::MDNode* alias =
      metadata.createTBAAScalarTypeNode(std::to_string(array.alias), metadata.createTBAARoot("aliases"));
  return {bases_[kernel_[access].immediate], array.type, array.spacing(),
          metadata.createTBAAStructTagNode(alias, alias, 0)};
}

Value* lane_memory::address(const place& array, Value* index) {
  Value* element = b_.CreateSExt(index, b_.getInt64Ty());
  if (array.spacing != 1) element = b_.CreateMul(element, b_.getInt64(static_cast<std::uint64_t>(array.spacing)));
  return b_.CreateGEP(b_.scalar_type(array.type), array.base, element);
}

Value* lane_memory::lane_address(const place& array, Value* first, std::int64_t stride, unsigned lane) {
  Value* distance = llvm::ConstantInt::getSigned(b_.getInt64Ty(), lane * stride * array.spacing);
  return b_.CreateGEP(b_.scalar_type(array.type), address(array, first), distance);
}

Value* lane_memory::read(const place& array, llvm::Type* type, Value* pointer) {
  llvm::LoadInst* result = b_.CreateAlignedLoad(type, pointer, alignment(array.type));
  result->setMetadata(llvm::LLVMContext::MD_tbaa, array.alias_tag);
  return result;
}

llvm::StoreInst* lane_memory::write(const place& array, Value* value, Value* pointer) {
  llvm::StoreInst* result = b_.CreateAlignedStore(value, pointer, alignment(array.type));
  result->setMetadata(llvm::LLVMContext::MD_tbaa, array.alias_tag);
  return result;
}

Value* lane_memory::indices(id index) { return kernel_.compact ? values_.low(index) : values_.all(index); }

// A lane that is on has an index inside the array. In a compact launch that is below 2³¹, so the low 32 bits decide it,
// even where lane 0 is off and has wrapped.
Value* lane_memory::first_index(id index) {
  const lane_shape& shape = values_.shape(index);
  if (!shape.linear()) return nullptr;
  if (shape.whole) return values_.first(index);
  if (!kernel_.compact) return nullptr;
  constexpr std::uint64_t room_below = std::uint64_t{1} << 30;
  Value* raised = b_.CreateTrunc(b_.CreateAdd(values_.first(index), b_.getInt64(room_below)), b_.getInt32Ty());
  return b_.CreateSub(b_.CreateZExt(raised, b_.getInt64Ty()), b_.getInt64(room_below));
}

Value* lane_memory::are_consecutive(Value* lane_indices, Value* mask) {
  Value* expected = b_.ramp(b_.CreateExtractElement(lane_indices, std::uint64_t{0}), 1);
  return b_.all(b_.both(mask, b_.to_mask(b_.CreateICmpEQ(lane_indices, expected))));
}

Value* lane_memory::spill(Value* vector) {
  Value* slot = b_.local(vector->getType());
  b_.CreateStore(vector, slot);
  return slot;
}

Value* lane_memory::element_of(Value* vector_in_memory, Value* vector, Value* lane) {
  llvm::Type* type = vector->getType()->getScalarType();
  return b_.CreateLoad(type, b_.CreateGEP(type, vector_in_memory, lane));
}

Value* lane_memory::load(id at, Value* mask) {
  const instruction& in = kernel_[at];
  const place array = place_of(at);
  if (kernel_.array_of(at).is_per_lane() && b_.lanes() > 1) {
    Value* where = private_indices(at);
    return where->getType()->isVectorTy() ? gather(array, where, nullptr)
                                          : read(array, b_.vector_type(in.type), address(array, where));
  }
  if (values_.shape(in.a).uniform()) {
    Value* wanted = b_.getTrue();
    if (in.b != none)
      wanted = values_.shape(in.b).uniform() ? values_.first(in.b) : b_.any(b_.both(mask, values_.all(in.b)));
    return load_uniform(array, values_.first(in.a), wanted);
  }

  if (in.b == none) return load_lanes(at, mask, true);
  if (!values_.shape(in.b).uniform()) return load_lanes(at, b_.both(mask, values_.all(in.b)), false);
  return b_.either(
      values_.first(in.b), [&] { return load_lanes(at, mask, true); },
      [&] { return llvm::Constant::getNullValue(b_.vector_type(in.type)); });
}

Value* lane_memory::load_lanes(id at, Value* mask, bool has_lane_on) {
  const instruction& in = kernel_[at];
  const place array = place_of(at);
  const auto gathered = [&] {
    const auto nothing = [&] { return llvm::Constant::getNullValue(b_.vector_type(in.type)); };
    return b_.either(
        has_lane_on ? b_.getTrue() : b_.any(mask), [&] { return gather(array, indices(in.a), mask); }, nothing);
  };
  const lane_shape& shape = values_.shape(in.a);
  if (Value* first = first_index(in.a)) {
    if (!prefetches_.empty() && prefetches_[at] && !kernel_.array_of(at).is_private() &&
        shape.stride * array.spacing == 1)
      prefetch_next_page(array, first);
    if (std::abs(shape.stride * array.spacing) <= widest_shuffled_stride)
      return load_spaced(array, first, shape.stride, mask);
    if (mask == nullptr) return gather_spaced(array, first, shape.stride);
  }
  if (!shape.often_consecutive || array.spacing > widest_shuffled_stride) return gathered();
  Value* lane_indices = indices(in.a);
  constexpr id most_lane_instructions = 1000;
  const bool is_short = kernel_.size() * b_.lanes() <= most_lane_instructions;
  return b_.either(
      are_consecutive(lane_indices, mask),
      [&] { return load_spaced(array, b_.CreateExtractElement(lane_indices, std::uint64_t{0}), 1, nullptr); },
      [&] { return is_short ? gathered() : gather_lane_by_lane(array, lane_indices, mask); });
}

// The CPU's own prefetching stops at each page. A team of one dimension mostly reads straight through its tile and into
// the next.
void lane_memory::prefetch_next_page(const place& array, Value* first) {
  constexpr unsigned page_bytes = 4096;
  for (unsigned offset = 0; offset < b_.lanes() * size_of(array.type); offset += bytes_in_a_line) {
    Value* ahead = b_.CreateConstGEP1_32(b_.getInt8Ty(), address(array, first), page_bytes + offset);
    b_.CreateIntrinsic(llvm::Intrinsic::prefetch, {ahead->getType()},
                       {ahead, b_.getInt32(0), b_.getInt32(3), b_.getInt32(1)});
  }
}

Value* lane_memory::load_uniform(const place& array, Value* index, Value* wanted) {
  llvm::Type* type = b_.scalar_type(array.type);
  return b_.either(
      wanted, [&] { return read(array, type, address(array, index)); },
      [&] { return llvm::Constant::getNullValue(type); });
}

Value* lane_memory::load_spaced(const place& array, Value* first, std::int64_t stride, Value* mask) {
  llvm::VectorType* type = b_.vector_type(array.type);
  const auto step = static_cast<int>(stride * array.spacing);
  if (step == 1 && mask != nullptr && b_.has_masked_moves(array.type)) {
    return b_.CreateMaskedLoad(type, address(array, first), alignment(array.type), b_.to_bits(mask),
                               llvm::Constant::getNullValue(type));
  }
  const auto whole = [&] {
    // One load from the lowest lane's element to the highest's, and no further.
    const int lanes = static_cast<int>(b_.lanes());
    const int below = std::max(0, -step) * (lanes - 1);
    Value* start =
        b_.CreateGEP(type->getElementType(), address(array, first), b_.getInt64(static_cast<std::uint64_t>(-below)));
    Value* interval = read(
        array,
        llvm::FixedVectorType::get(type->getElementType(), static_cast<unsigned>(std::abs(step) * (lanes - 1) + 1)),
        start);
    llvm::SmallVector<int> picks;
    for (int lane = 0; lane < lanes; ++lane) picks.push_back(below + lane * step);
    return step == 1 ? interval : b_.CreateShuffleVector(interval, picks);
  };
  return b_.either(b_.all(mask), whole, [&] { return gather_lane_by_lane(array, b_.ramp(first, stride), mask); });
}

// Scalar loads are as fast as the gather instruction on most CPUs. Lanes that are off repeat a lane that is on.
Value* lane_memory::gather(const place& array, Value* lane_indices, Value* mask) {
  if (mask != nullptr) {
    Value* lane_on = b_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, b_.bit_set(mask), b_.getTrue());
    lane_indices = b_.blend(mask, lane_indices, b_.splat(b_.CreateExtractElement(lane_indices, lane_on)));
  }
  Value* result = llvm::PoisonValue::get(b_.vector_type(array.type));
  for (unsigned lane = 0; lane < b_.lanes(); ++lane) {
    Value* index = b_.CreateZExt(b_.CreateExtractElement(lane_indices, lane), b_.getInt64Ty());
    result = b_.CreateInsertElement(result, read(array, b_.scalar_type(array.type), address(array, index)), lane);
  }
  return result;
}

Value* lane_memory::gather_spaced(const place& array, Value* first, std::int64_t stride) {
  Value* result = llvm::PoisonValue::get(b_.vector_type(array.type));
  for (unsigned lane = 0; lane < b_.lanes(); ++lane) {
    Value* pointer = lane_address(array, first, stride, lane);
    result = b_.CreateInsertElement(result, read(array, b_.scalar_type(array.type), pointer), lane);
  }
  return result;
}

/// Slower than `gather` but far less code, for the vectors at an edge. No lane need be on.
Value* lane_memory::gather_lane_by_lane(const place& array, Value* lane_indices, Value* mask) {
  llvm::VectorType* type = b_.vector_type(array.type);
  Value* result = spill(llvm::Constant::getNullValue(type));
  Value* spilled = spill(lane_indices);
  b_.for_each_lane(mask, [&](Value* lane) {
    Value* element = read(array, type->getElementType(), address(array, element_of(spilled, lane_indices, lane)));
    b_.CreateStore(element, b_.CreateGEP(type->getElementType(), result, lane));
  });
  return b_.CreateLoad(type, result);
}

void lane_memory::store(id at, Value* mask) {
  const instruction& in = kernel_[at];
  const place array = place_of(at);
  if (kernel_.array_of(at).is_per_lane() && b_.lanes() > 1) {
    Value* where = private_indices(at);
    if (where->getType()->isVectorTy()) return scatter(array, where, values_.all(in.b), mask);
    Value* pointer = address(array, where);
    write(array, b_.blend(mask, values_.all(in.b), read(array, b_.vector_type(in.type), pointer)), pointer);
    return;
  }
  const lane_shape& shape = values_.shape(in.a);
  if (shape.uniform() && values_.shape(in.b).uniform()) {
    write(array, values_.first(in.b), address(array, values_.first(in.a)));
    return;
  }

  Value* value = values_.all(in.b);
  Value* first = first_index(in.a);
  if (first != nullptr && shape.stride == 1 && array.spacing == 1) {
    const bool fills_lines = mask == nullptr && b_.lanes() * size_of(in.type) >= bytes_in_a_line;
    if (streams_ && fills_lines && !is_read_[in.immediate]) return store_past_caches(array, first, value);
    return store_consecutive(array, first, value, mask);
  }
  if (first == nullptr || mask != nullptr) return scatter(array, indices(in.a), value, mask);
  for (unsigned lane = 0; lane < b_.lanes(); ++lane) {
    write(array, b_.CreateExtractElement(value, lane), lane_address(array, first, shape.stride, lane));
  }
}

void lane_memory::store_consecutive(const place& array, Value* first, Value* value, Value* mask) {
  const auto whole = [&]() -> Value* {
    write(array, value, address(array, first));
    return nullptr;
  };
  const auto partial = [&]() -> Value* {
    if (b_.has_masked_moves(array.type)) {
      b_.CreateMaskedStore(value, address(array, first), alignment(array.type), b_.to_bits(mask));
    } else {
      scatter(array, b_.ramp(first, 1), value, mask);
    }
    return nullptr;
  };
  // A masked store is several times slower than a plain one on AMD's CPUs.
  b_.either(b_.all(mask), whole, partial);
}

// Such a store need not read its line first. That pays only for whole lines, so other arrays than the one that the row
// was aligned for may miss out.
void lane_memory::store_past_caches(const place& array, Value* first, Value* value) {
  Value* pointer = address(array, first);
  const auto plain = [&]() -> Value* {
    write(array, value, pointer);
    return nullptr;
  };
  const auto past = [&]() -> Value* {
    llvm::StoreInst* store = write(array, value, pointer);
    store->setAlignment(llvm::Align(bytes_in_a_line));
    store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                       llvm::MDNode::get(b_.getContext(), llvm::ConstantAsMetadata::get(b_.getInt32(1))));
    return nullptr;
  };
  b_.either(b_.CreateIsNull(b_.CreateAnd(b_.CreatePtrToInt(pointer, b_.getInt64Ty()), bytes_in_a_line - 1)), past,
            plain);
}

void lane_memory::scatter(const place& array, Value* lane_indices, Value* value, Value* mask) {
  if (mask == nullptr) {
    for (unsigned lane = 0; lane < b_.lanes(); ++lane) {
      Value* pointer = address(array, b_.CreateExtractElement(lane_indices, lane));
      write(array, b_.CreateExtractElement(value, lane), pointer);
    }
    return;
  }
  Value* spilled_indices = spill(lane_indices);
  Value* spilled_value = spill(value);
  b_.for_each_lane(mask, [&](Value* lane) {
    Value* pointer = address(array, element_of(spilled_indices, lane_indices, lane));
    write(array, element_of(spilled_value, value, lane), pointer);
  });
}

/// A private array holds one vector for each element. The index is clamped, so any lane may be read. The result is the
/// vector's start if the index is uniform, and each lane's position otherwise.
Value* lane_memory::private_indices(id access) {
  const id index = kernel_[access].a;
  Value* element = values_.shape(index).uniform() ? values_.first(index) : values_.low(index);
  const auto constant = [&](std::int64_t value) { return llvm::ConstantInt::getSigned(element->getType(), value); };
  Value* last = constant(kernel_.array_of(access).private_count - 1);
  Value* start = b_.CreateMul(b_.CreateSelect(b_.CreateICmpULT(element, last), element, last), constant(b_.lanes()));
  return values_.shape(index).uniform() ? start : b_.CreateAdd(start, b_.ramp(b_.getInt32(0), 1));
}

void lane_memory::clear(id at) {
  const array_info& array = kernel_.array_of(at);
  const auto count = static_cast<std::uint64_t>(array.private_count);
  llvm::Type* element = b_.lanes() == 1 ? b_.scalar_type(array.type) : b_.vector_type(array.type);
  Value*& base = bases_[kernel_[at].immediate];
  if (base == nullptr) base = b_.local(llvm::ArrayType::get(element, count));
  b_.CreateMemSet(base, b_.getInt8(0), count * b_.lanes() * size_of(array.type), alignment(array.type));
}

Value* lane_memory::lookup(id at) {
  const instruction& in = kernel_[at];
  const auto words = kernel_.tables[in.immediate];
  llvm::Constant* data = llvm::ConstantDataArray::get(b_.getContext(), llvm::ArrayRef(words.data(), words.size()));
  llvm::Module& module = *b_.GetInsertBlock()->getModule();
  const std::string name = "table" + std::to_string(in.immediate);
  Value* base = module.getOrInsertGlobal(name, data->getType(), [&] {
    return new llvm::GlobalVariable(module, data->getType(), true, llvm::GlobalValue::PrivateLinkage, data, name);
  });
  const place table{base, scalar::u32, 1, nullptr};
  if (values_.shape(at).uniform()) return load_uniform(table, values_.first(in.a), b_.getTrue());
  return gather_lane_by_lane(table, values_.all(in.a), nullptr);
}

}  // namespace yoke::simd
