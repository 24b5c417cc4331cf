// An array of compounds is one array of numbers for each field, so no pass and no back end knows of compounds. In the
// user's memory those arrays interleave. A private array's or a table's are *packed*: each has memory of its own.
//
// A field inside array members, such as `w` in `p[i].w[k]`, is still one array, whose index is computed from `i` and
// `k`. So a long array member costs no more arrays than a number, and nothing until it is indexed.

#include <cstring>
#include <vector>
#include <yoke/detail/array_member.hpp>
#include <yoke/view3.hpp>

#include "trace/recorder.hpp"

namespace yoke::detail {

struct compound_array {
  /// A field's array, and unless that is packed, the distance in it from one compound to the next.
  struct field_array {
    array_handle array;
    operand step;
  };

  const layout* element = nullptr;
  operand count;
  const field_array* fields = nullptr;
  bool is_packed = false;

  // An array member belongs to an element of another array, which a line of the user's named.
  const compound_array* outer = nullptr;
  operand outer_index{};
  std::optional<dimension> outer_column{};  ///< If `outer_index` is a position in a view2 or a view3.
  site where{};
};

struct compound_table {
  const layout* element = nullptr;
  std::size_t count = 0;
  std::vector<std::vector<std::byte>> fields;
};

namespace {

using field_array = compound_array::field_array;

/// Where a field's numbers are in a compound.
struct field_place {
  scalar type = scalar::u8;
  std::size_t first = 0;  ///< The bytes before the first, and before the last.
  std::size_t last = 0;
  std::size_t numbers = 1;
  bool is_in_array = false;
};

template <class Visit>
void for_each_field(const layout& type, const Visit& visit, field_place place = {}) {
  if (type.parts.empty()) {
    place.type = type.type;
    return visit(place);
  }
  if (type.length != 0) {
    place.last += (type.length - 1) * type.parts[0].type->size;
    place.numbers *= type.length;
    place.is_in_array = true;
  }
  for (const part& each : type.parts) {
    for_each_field(*each.type, visit,
                   {.first = place.first + each.offset,
                    .last = place.last + each.offset,
                    .numbers = place.numbers,
                    .is_in_array = place.is_in_array});
  }
}

/// Calls `visit(type, offset, field)` for each leaf.
template <class Visit>
void for_each_leaf(const layout& type, const Visit& visit, std::size_t offset = 0, std::size_t field = 0) {
  if (type.parts.empty()) return visit(type.type, offset, field);
  for (const part& each : type.parts) {
    for (std::size_t k = 0; k < std::max<std::size_t>(type.length, 1); ++k)
      for_each_leaf(*each.type, visit, offset + each.offset + k * each.type->size, field);
    field += each.type->fields;
  }
}

operand plain_count(std::integral auto count) { return operand_of(static_cast<std::int64_t>(count)); }

const compound_array* kept(const compound_array& array) {
  return new (reference_storage(sizeof array)) compound_array(array);
}

/// `make(place)` gives each field's array.
template <class Make>
const compound_array* array_of_fields(const layout& element, operand count, bool is_packed, const Make& make) {
  auto* const fields = static_cast<field_array*>(reference_storage(element.fields * sizeof(field_array)));
  field_array* next = fields;
  for_each_field(element, [&](const field_place& place) { new (next++) field_array(make(place)); });
  return kept({&element, count, fields, is_packed});
}

std::int64_t step_of(const field_place& place, const memory& compounds) {
  return compounds.stride / ir::size_of(place.type);
}

memory memory_of(const field_place& place, const memory& compounds) {
  memory numbers = compounds;
  numbers.type = place.type;
  numbers.is_composite = true;
  if (place.is_in_array) numbers.stride = ir::size_of(place.type);
  if (compounds.count == 0) return numbers;
  numbers.data = static_cast<std::byte*>(compounds.data) + place.first;
  if (place.is_in_array) {
    numbers.count = (compounds.count - 1) * step_of(place, compounds) +
                    static_cast<std::int64_t>((place.last - place.first) / numbers.stride) + 1;
  }
  return numbers;
}

/// The position in a field's array of the number that an array member's element has there.
operand position_of_number(const compound_array& member, operand index, const field_array& field, scalar type) {
  std::vector<dimension> dimensions;
  std::uint64_t inner_numbers = 1;
  for (const compound_array* level = &member; level != nullptr; index = level->outer_index, level = level->outer) {
    const operand step = level->is_packed          ? plain_count(inner_numbers)
                         : level->outer == nullptr ? field.step
                                                   : plain_count(level->element->size / ir::size_of(type));
    dimensions.insert(dimensions.begin(), {index, level->count, step});
    inner_numbers *= level->count.payload;
  }
  for (const compound_array* level = &member; level != nullptr; level = level->outer) {
    if (level->outer_column) dimensions.insert(dimensions.begin(), *level->outer_column);
  }
  return position_in(dimensions);
}

void list_leaves(const layout& type, part_source& parts, operand*& next) {
  if (type.length != 0) return list_leaves(parts.array(type), next);
  if (type.parts.empty()) *next++ = parts.number(type.type);
  for (const part& each : type.parts) list_leaves(*each.type, parts, next);
}

void copy_parts(const layout& type, part_source& to, part_source& from) {
  if (type.length != 0) {
    const compound_array* target = to.array(type);
    return copy_elements(target, from.array(type));
  }
  if (type.parts.empty()) {
    operand target = to.number(type.type);
    record_assignment(target, from.number(type.type));
  }
  for (const part& each : type.parts) copy_parts(*each.type, to, from);
}

}  // namespace

void* reference_storage(std::size_t bytes) {
  return ir::current_recorder().compounds.allocate(bytes, alignof(operand));
}

void read_leaves(const layout& type, const void* value, operand* leaves) {
  for_each_leaf(type, [&](scalar leaf, std::size_t offset, std::size_t /*field*/) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const std::byte*>(value) + offset, ir::size_of(leaf));
    *leaves++ = {ir::wrap(leaf, bits), 0, leaf};
  });
}

void write_leaves(const layout& type, void* value, const std::uint64_t* bits) {
  for_each_leaf(type, [&](scalar leaf, std::size_t offset, std::size_t /*field*/) {
    std::memcpy(static_cast<std::byte*>(value) + offset, bits++, ir::size_of(leaf));
  });
}

// The index is copied, since its variable may change before an array member is indexed. A member's plain index stays
// plain, so that it needs no check.
part_source::part_source(const compound_array* array, operand index, site where)
    : array_(array),
      index_(index.trace == 0 && array->outer != nullptr ? index : record_variable(scalar::i64, index)),
      where_(where) {}

operand part_source::number(scalar type) {
  if (array_ == nullptr) return record_variable(type, *leaves_++);
  const field_array& field = array_->fields[field_++];
  return record_element(field.array,
                        array_->outer == nullptr ? index_ : position_of_number(*array_, index_, field, type), where_);
}

const compound_array* part_source::array(const layout& type) {
  if (array_ == nullptr) {
    const compound_array* own = declare_array_member(type);
    std::vector<operand> targets(type.leaves);
    operand* next = targets.data();
    list_leaves(own, next);
    for (operand& target : targets) record_assignment(target, *leaves_++);
    return own;
  }
  compound_array member{
      type.parts[0].type, plain_count(type.length), array_->fields + field_, array_->is_packed, array_, index_};
  member.where = where_;
  field_ += type.fields;
  // Only an access whose own index is a `column` has its column checked.
  const ir::recorder& r = ir::current_recorder();
  if (const ir::node position = index_.trace == 0 ? ir::node{} : r.out.nodes[r.out.nodes[index_.payload].a];
      position.code == op::column) {
    const auto copy = [&](ir::id at) { return record_variable(scalar::i64, {at, r.serial, scalar::i64}); };
    member.outer_column = {copy(position.b), copy(position.c), plain_count(0)};
  }
  return kept(member);
}

void list_leaves(const compound_array* array, operand*& next) {
  for (std::uint64_t k = 0; k < array->count.payload; ++k) {
    part_source parts(array, plain_count(k), array->where);
    list_leaves(*array->element, parts, next);
  }
}

void copy_elements(const compound_array* to, const compound_array* from) {
  constexpr std::size_t most_unrolled = 32;
  const auto copy = [&](operand index) {
    part_source target(to, index, to->where);
    part_source source(from, index, from->where);
    copy_parts(*to->element, target, source);
  };
  if (to->count.payload * to->element->leaves <= most_unrolled) {
    for (std::uint64_t k = 0; k < to->count.payload; ++k) copy(plain_count(k));
    return;
  }
  counted_loop loop = begin_counted_loop(scalar::i64, plain_count(0), to->count, plain_count(1));
  copy(loop.value);
  end_counted_loop(loop);
}

const compound_array* declare_compounds(const layout& element, std::int64_t count, array_maker make, site where) {
  return array_of_fields(element, plain_count(count), true, [&](const field_place& place) {
    const ir::wide numbers = std::min(ir::wide{count} * place.numbers, ir::highest_of(scalar::i64));
    const array_handle array = make(place.type, static_cast<std::int64_t>(numbers), where);
    ir::current_recorder().out.arrays[array.slot].is_composite = true;
    return field_array{array, {}};
  });
}

const compound_array* declare_array_member(const layout& type) {
  return declare_compounds(*type.parts[0].type, static_cast<std::int64_t>(type.length), record_private_array, {});
}

const compound_array* record_compounds(const layout& element, const memory& elements, site where) {
  ir::current_recorder(where);
  return array_of_fields(element, plain_count(elements.count), false, [&](const field_place& place) {
    return field_array{record_array(memory_of(place, elements), where), plain_count(step_of(place, elements))};
  });
}

operand record_array_size(const compound_array* array) { return record_variable(scalar::i64, array->count); }

const compound_array* record_compounds_parameter(const layout& element) {
  return array_of_fields(element, record_parameter(scalar::i64), false, [](const field_place& place) {
    return field_array{record_array_parameter(place.type), record_parameter(scalar::i64)};
  });
}

void bind_compounds(const layout& element, const memory& elements, memory* arrays, std::uint64_t* scalars) {
  *scalars++ = to_bits(elements.count);
  for_each_field(element, [&](const field_place& place) {
    *arrays++ = memory_of(place, elements);
    *scalars++ = to_bits(step_of(place, elements));
  });
}

std::shared_ptr<const compound_table> make_compound_table(const layout& element, const void* values,
                                                          std::size_t count) {
  compound_table table{&element, count, std::vector<std::vector<std::byte>>(element.fields)};
  for (std::size_t k = 0; k < count; ++k) {
    for_each_leaf(element, [&](scalar type, std::size_t offset, std::size_t field) {
      const std::byte* number = static_cast<const std::byte*>(values) + k * element.size + offset;
      table.fields[field].insert(table.fields[field].end(), number, number + ir::size_of(type));
    });
  }
  return std::make_shared<const compound_table>(std::move(table));
}

const compound_array* record_compounds(const std::shared_ptr<const compound_table>& table) {
  auto bytes = table->fields.begin();
  return array_of_fields(*table->element, plain_count(table->count), true, [&](const field_place& place) {
    const memory numbers{.data = const_cast<std::byte*>(bytes++->data()),
                         .count = static_cast<std::int64_t>(table->count * place.numbers),
                         .stride = ir::size_of(place.type),
                         .type = place.type,
                         .is_composite = true};
    return field_array{record_array(numbers, table), {}};
  });
}

}  // namespace yoke::detail
