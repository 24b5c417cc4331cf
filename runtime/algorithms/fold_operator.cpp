#include "algorithms/fold_operator.hpp"

#include <cstring>
#include <yoke/error.hpp>

#include "algorithms/users_operator.hpp"
#include "hashing.hpp"
#include "ir/evaluate.hpp"

namespace yoke::runtime {

using detail::fold_kind;
using detail::operand;

fold_operator::fold_operator(const detail::fold& how, const ir::origin& source) : kind(how.kind) {
  if (kind == fold_kind::custom) {
    identity.assign(how.identity.begin(), how.identity.end());
    const auto type = [&](std::size_t leaf, ir::scalar /*own*/) { return identity[leaf].type; };
    combine_ = std::make_shared<item_function>(how.combine, type, source, checking(source));
    const operator_form form = examine_operator(*combine_, identity, source);
    commutes = form != operator_form::in_order;
    is_plain = form == operator_form::sum;
  } else if (has_positions() && how.type == ir::scalar::f32) {
    identity = {detail::operand_of(std::numeric_limits<float>::quiet_NaN())};
  } else if (has_positions() && how.type == ir::scalar::f64) {
    identity = {detail::operand_of(std::numeric_limits<double>::quiet_NaN())};
  } else {
    identity = {{effect() == ir::op::add ? 0 : ir::identity_of(effect(), how.type), 0, how.type}};
  }
}

ir::op fold_operator::effect() const {
  if (kind == fold_kind::min || kind == fold_kind::argmin) return ir::op::min;
  return kind == fold_kind::max || kind == fold_kind::argmax ? ir::op::max : ir::op::add;
}

std::span<const detail::memory> fold_operator::arrays() const {
  return combine_ ? combine_->arrays() : std::span<const detail::memory>();
}

std::uint64_t fold_operator::name() const { return combine_ ? combine_->identity : static_cast<std::uint64_t>(kind); }

leaves fold_operator::converted(std::span<const operand> value) const {
  leaves copy(identity.size());
  for (std::size_t k = 0; k < copy.size(); ++k) copy[k] = detail::record_variable(identity[k].type, value[k]);
  return copy;
}

leaves fold_operator::combined(const leaves& earlier, const leaves& later) const {
  if (!combine_) return {detail::record(effect(), identity[0].type, earlier[0], later[0])};
  leaves both = earlier;
  both.insert(both.end(), later.begin(), later.end());
  return (*combine_)(both);
}

void assign(leaves targets, std::span<const operand> value) {
  for (std::size_t k = 0; k < targets.size(); ++k) detail::record_assignment(targets[k], value[k]);
}

team_values::team_values(const leaves& like, std::int64_t count) : arrays_(like.size()) {
  for (std::size_t k = 0; k < like.size(); ++k) arrays_[k] = detail::record_team_scratch(like[k].type, count, {});
}

leaves team_values::operator[](const i64& at) const {
  leaves elements(arrays_.size());
  for (std::size_t k = 0; k < arrays_.size(); ++k) elements[k] = detail::record_element(arrays_[k], at.handle(), {});
  return elements;
}

tile_values::tile_values(const leaves& like, std::int64_t count, place kept) : arrays_(like.size()) {
  const std::int64_t words = count * std::ssize(like);
  if (kept == place::host) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(words) * sizeof(std::uint64_t));
  } else {
    buffer_ = {words, sizeof(std::uint64_t), {}};
  }
  auto* next = static_cast<std::uint64_t*>(kept == place::host ? bytes_.get() : buffer_.data());
  for (std::size_t k = 0; k < like.size(); ++k, next += count)
    arrays_[k] = {next, count, ir::size_of(like[k].type), like[k].type};
}

leaves tile_values::operator[](const i64& tile) const {
  leaves elements(arrays_.size());
  for (std::size_t k = 0; k < arrays_.size(); ++k)
    elements[k] = detail::record_element(detail::record_array(arrays_[k]), tile.handle(), {});
  return elements;
}

std::uint64_t tile_values::bits(std::size_t leaf, std::int64_t tile) const {
  const detail::memory& array = arrays_[leaf];
  std::uint64_t bits = 0;
  std::memcpy(&bits, static_cast<const std::byte*>(array.data) + tile * array.stride, array.stride);
  return ir::wrap(array.type, bits);
}

}  // namespace yoke::runtime

namespace yoke::detail {

void examine_in_kernel(const fold& how, site where) {
  const ir::origin source{"", where};
  std::optional<runtime::item_function> combine;
  try {
    combine.emplace(
        how.combine, [&](std::size_t leaf, scalar /*own*/) { return how.identity[leaf].type; }, source,
        runtime::checking(source));
  } catch (const usage_error&) {
    // Whatever else is wrong with it shows when the kernel itself calls it.
    return;
  }
  runtime::examine_operator(*combine, how.identity, source);
}

}  // namespace yoke::detail
