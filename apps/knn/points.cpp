#include "knn/points.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace knn {
namespace {

/// Reading each value once costs less than copying it to a device.
constexpr const char* where_tables_are = "host";

/// Whole numbers in a short range get a factor with so few bits that their products are exact. Equal differences then
/// stay equal, so that the rule for ties decides them and rounding does not.
float factor_for(float least, float most, bool is_whole) {
  const float range = most - least;
  const float largest = std::max(-least, most);
  if (range < 1e-30F) return 0;
  if (!is_whole || largest >= 1024) return 1 / range;
  const std::uint32_t step = std::bit_ceil(static_cast<std::uint32_t>(largest) + 1);
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(1 / range) + step / 2) / step * step);
}

}  // namespace

scaling no_scaling(const tabular::dataset& data) { return {std::vector<float>(data.columns.features.size(), 1)}; }

void fill_with_medians(scaling& scale, const tabular::dataset& data, std::span<const std::size_t> rows,
                       const tabular::schema& wanted) {
  const std::size_t columns = wanted.features.size();
  std::vector<float> values;
  for (std::size_t k = 0; k < columns; ++k) {
    if (!wanted.features[k].has_gaps || wanted.features[k].is_nominal) continue;
    values.clear();
    for (const std::size_t row : rows) {
      if (const float value = data.values[row * columns + k]; !std::isnan(value)) values.push_back(value);
    }
    if (values.empty()) continue;
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    scale.fillers[k] = *middle;
  }
}

scaling scaling_of(const tabular::dataset& data, std::span<const std::size_t> rows) {
  scaling result = no_scaling(data);
  const std::size_t columns = result.factors.size();
  std::vector<float> least(columns);
  std::vector<float> most(columns);
  std::vector<int> fractions(columns);
  const auto survey = [&](auto column) {
    yoke::f32 low = HUGE_VALF;
    yoke::f32 high = -HUGE_VALF;
    yoke::i32 broken;
    yoke::for_(0, std::ssize(rows), [&](auto k) {
      const yoke::f32 value = yoke::view{data.values}[yoke::view{rows}[k] * columns + column];
      // No comparison holds for a gap.
      low = select(value < low, value, low);
      high = select(value > high, value, high);
      broken += value > floor(value);
    });
    yoke::view{least}[column] = low;
    yoke::view{most}[column] = high;
    yoke::view{fractions}[column] = broken;
  };
  yoke::parallel_for(columns, survey, {.name = "ranges", .devices = where_tables_are});
  for (std::size_t k = 0; k < columns; ++k) {
    if (data.columns.features[k].is_nominal) continue;
    result.factors[k] = factor_for(least[k], most[k], fractions[k] == 0);
  }
  return result;
}

template <class Value, class Label, class Id>
void points::fill(std::span<const std::size_t> rows, const Value& value_of, const Label& label_of, const Id& id_of,
                  const char* devices) {
  by_row = yoke::buffer<float>(padded_count() * columns);
  by_block = yoke::buffer<float>(padded_count() * columns);
  labels = yoke::buffer<float>(padded_count());
  ids = yoke::buffer<float>(padded_count());
  const auto source_of = [&](const yoke::i64& row) {
    return yoke::cast<std::int64_t>(yoke::view{rows}[min(row, count - 1)]);
  };
  const yoke::options settings{.name = "arrange", .devices = devices};
  yoke::parallel_for(
      yoke::range2{padded_count(), columns},
      [&](auto row, auto column) { by_row[row * columns + column] = value_of(source_of(row), column); }, settings);
  const auto turn = [&](auto block, auto column, auto lane) {
    by_block[(block * columns + column) * block_size + lane] = at(block * block_size + lane, column);
  };
  yoke::parallel_for(yoke::range3{padded_count() / block_size, columns, block_size}, turn, settings);
  const auto name = [&](auto row) {
    labels[row] = label_of(source_of(row));
    ids[row] = id_of(source_of(row));
  };
  yoke::parallel_for(padded_count(), name, settings);
}

points::points(const tabular::dataset& data, std::span<const std::size_t> rows, const scaling& scale)
    : count(std::ssize(rows)), columns(std::ssize(data.columns.features)) {
  for (const tabular::column& feature : data.columns.features) is_nominal.push_back(feature.is_nominal);
  const auto scaled = [&](const yoke::i64& row, const yoke::i64& column) {
    // Sums of squares stay finite.
    constexpr float largest = 1e15F;
    const yoke::f32 value = yoke::view{data.values}[row * columns + column];
    const yoke::f32 filled = select(isnan(value), yoke::view{scale.fillers}[column], value);
    return clamp(filled * yoke::view{scale.factors}[column], -largest, largest);
  };
  fill(
      rows, scaled, [&](const yoke::i64& row) { return yoke::view{data.labels}[row]; }, std::identity(),
      where_tables_are);
}

points::points(const points& all, std::span<const std::size_t> rows)
    : count(std::ssize(rows)), columns(all.columns), is_nominal(all.is_nominal) {
  fill(
      rows, [&](const yoke::i64& row, const yoke::i64& column) { return all.at(row, column); },
      [&](const yoke::i64& row) { return all.labels[row]; }, [&](const yoke::i64& row) { return all.ids[row]; }, "");
}

}  // namespace knn
