// The formulas of the sweep.

#include "sweep.hpp"

namespace bench::sweep {
namespace {

struct particle {
  float x, y, z, mass;
};
YOKE_STRUCT(particle, x, y, z, mass);

using std::int16_t;
using std::int64_t;
using std::uint32_t;
using std::uint8_t;

constexpr shape<items> flat;
constexpr shape<side, side> square;

/// Enough arithmetic that empty lanes show.
auto curve(const auto& x) { return (((x * 0.5F + 1.5F) * x - 2.5F) * x + 3.5F) / ((x + 0.5F) * x + 1.0F); }

auto clamped(const auto& at, int last) { return pick(at < 0, 0, pick(at > last, last, at)); }

}  // namespace

void time_strides() {
  time<float>("Triad", flat, [](auto& v, auto i) { v.out[i] = v.x[i] + 3.0F * v.y[i]; });
  time<float>("Reversed load", flat, [](auto& v, auto i) { v.out[i] = v.x[items - 1 - i]; });
  time<float>("Reversed store", flat, [](auto& v, auto i) { v.out[items - 1 - i] = curve(v.x[i]); });
  time<float>("Load at stride 2", flat, [](auto& v, auto i) { v.out[i] = v.x[2 * i] + v.x[2 * i + 1]; });
  time<float>("Load at stride 3", flat,
              [](auto& v, auto i) { v.out[i] = v.x[3 * i] * v.x[3 * i + 1] + v.x[3 * i + 2]; });
  time<float>("Load at stride 12", shape<items / 3>{}, [](auto& v, auto i) { v.out[i] = v.x[12 * i]; });
  time<float>("Store at stride 3", flat, [](auto& v, auto i) { v.out[3 * i] = curve(v.x[i]); });
  time<float>("Complex product", flat, [](auto& v, auto i) {
    v.out[2 * i] = v.x[2 * i] * v.y[2 * i] - v.x[2 * i + 1] * v.y[2 * i + 1];
    v.out[2 * i + 1] = v.x[2 * i] * v.y[2 * i + 1] + v.x[2 * i + 1] * v.y[2 * i];
  });
  time<float>("Gather", flat, [](auto& v, auto i) { v.out[i] = v.x[v.order[i]]; });
  time<float>("Transpose by loads", square, [](auto& v, auto r, auto c) { v.out[r * side + c] = v.x[c * side + r]; });
  time<float>("Transpose by stores", square, [](auto& v, auto r, auto c) { v.out[c * side + r] = v.x[r * side + c]; });
  time<float>("Transpose of 1024 columns", shape<512, 1024>{},
              [](auto& v, auto r, auto c) { v.out[r * 1024 + c] = v.x[c * 512 + r]; });
  time<float>("Index i / 2", flat, [](auto& v, auto i) { v.out[i] = v.x[i / 2]; });
  time<float>("Index i % 3", flat, [](auto& v, auto i) { v.out[i] = v.x[i] * v.y[i % 3]; });
  time<float>("Index i ^ 64", flat, [](auto& v, auto i) { v.out[i] = v.x[i] - v.x[i ^ 64]; });
  time<float>("Index i / n and i % n", flat, [](auto& v, auto i) { v.out[i] = v.x[i / side] * v.y[i % side]; });
  time<float>("Periodic stencil", square, [](auto& v, auto r, auto c) {
    v.out[r * side + c] = v.x[r * side + (c + 1) % side] + v.x[r * side + (c + side - 1) % side] +
                          v.x[(r + 1) % side * side + c] + v.x[(r + side - 1) % side * side + c];
  });
  time<float>("Periodic stencil, flat", flat, [](auto& v, auto i) {
    const auto r = i / side;
    const auto c = i % side;
    v.out[i] = v.x[r * side + (c + 1) % side] + v.x[r * side + (c + side - 1) % side] + v.x[(r + 1) % side * side + c] +
               v.x[(r + side - 1) % side * side + c];
  });
  time<float>("Clamped stencil", square, [](auto& v, auto r, auto c) {
    v.out[r * side + c] = v.x[r * side + clamped(c - 1, side - 1)] + v.x[r * side + clamped(c + 1, side - 1)] +
                          v.x[clamped(r - 1, side - 1) * side + c] + v.x[clamped(r + 1, side - 1) * side + c];
  });
  time<float>("Stencil under a condition", square, [](auto& v, auto r, auto c) {
    const auto at = r * side + c;
    when(r > 0 && r < side - 1 && c > 0 && c < side - 1,
         [&] { v.out[at] = v.x[at - 1] + v.x[at + 1] + v.x[at - side] + v.x[at + side]; });
  });
  time<float>("Red-black stencil", square, [](auto& v, auto r, auto c) {
    const auto at = (r + 1) * side + c;
    when((r + c) % 2 == 0, [&] { v.out[at] = v.x[at - 1] + v.x[at + 1] + v.x[at - side] + v.x[at + side]; });
  });
}

void time_images() {
  time<float>("Flip of columns", square,
              [](auto& v, auto r, auto c) { v.out[r * side + c] = v.x[r * side + side - 1 - c]; });
  time<float>("Halving", square, [](auto& v, auto r, auto c) {
    const auto at = 4 * r * side + 2 * c;
    v.out[r * side + c] = v.x[at] + v.x[at + 1] + v.x[at + 2 * side] + v.x[at + 2 * side + 1];
  });
  time<float>("Doubling", square, [](auto& v, auto r, auto c) { v.out[r * side + c] = v.x[r / 2 * side + c / 2]; });
  time<float>("Lower triangle", square, [](auto& v, auto r, auto c) {
    when(c <= r, [&] { v.out[r * side + c] = v.x[r * side + c] - v.y[r] * v.y[c]; });
  });
  const auto clamped_filter = [](auto width) {
    return [](auto& v, auto r, auto c) {
      constexpr int n = decltype(width)::value;
      auto sum = local<float>(r);
      repeat(r, n, [&](auto j) {
        repeat(r, n, [&](auto k) {
          sum += v.x[clamped(r + j - n / 2, side - 1) * side + clamped(c + k - n / 2, side - 1)] * v.y[j * n + k];
        });
      });
      v.out[r * side + c] = sum;
    };
  };
  time<float>("Clamped filter of 3 by 3", square, clamped_filter(std::integral_constant<int, 3>{}));
  time<float>("Clamped filter of 7 by 7", shape<side / 4, side>{}, clamped_filter(std::integral_constant<int, 7>{}));
  time<float>("Padded filter of 15", square, [](auto& v, auto r, auto c) {
    auto sum = local<float>(r);
    repeat(r, 15,
           [&](auto k) { when(c + k >= 7 && c + k < side + 7, [&] { sum += v.x[r * side + c + k - 7] * v.y[k]; }); });
    v.out[r * side + c] = sum;
  });
  time<uint8_t>("Clamped stencil of bytes", square, [](auto& v, auto r, auto c) {
    v.out[r * side + c] = (v.x[r * side + clamped(c - 1, side - 1)] + v.x[r * side + clamped(c + 1, side - 1)]) >> 1;
  });
  time<uint8_t>("Stencil of bytes under a condition", square, [](auto& v, auto r, auto c) {
    const auto at = r * side + c;
    when(r > 0 && c > 0, [&] { v.out[at] = (v.x[at - 1] + v.x[at - side]) >> 1; });
  });
  time<uint8_t, float>("Bytes to planes", flat, [](auto& v, auto i) {
    for (int k = 0; k < 3; ++k) v.out[k * items + i] = v.x[3 * i + k] * 0.5F;
  });
  time<float, uint8_t>("Planes to bytes", flat, [](auto& v, auto i) {
    for (int k = 0; k < 4; ++k) v.out[4 * i + k] = v.x[k * items + i];
  });
  time<uint8_t>("Transpose of bytes", square, [](auto& v, auto r, auto c) { v.out[r * side + c] = v.x[c * side + r]; });
  time<float>("Swap of outer axes", shape<80, 80, 80>{},
              [](auto& v, auto p, auto r, auto c) { v.out[(p * 80 + r) * 80 + c] = v.x[(c * 80 + r) * 80 + p]; });
}

void time_types() {
  time<double>("Triad of doubles", flat, [](auto& v, auto i) { v.out[i] = v.x[i] + 3.0 * v.y[i]; });
  time<uint8_t>("Mean of bytes", flat, [](auto& v, auto i) { v.out[i] = (v.x[i] + v.y[i] + 1) / 2; });
  time<uint8_t>("Bytes by a float", flat, [](auto& v, auto i) { v.out[i] = v.x[i] * 0.7F + v.y[i] * 0.3F; });
  time<uint8_t>("Bytes under a condition", flat,
                [](auto& v, auto i) { when(v.x[i] > 99, [&] { v.out[i] = v.y[i]; }); });
  time<uint8_t>("RGB to grey", flat, [](auto& v, auto i) {
    v.out[i] = (77 * v.x[3 * i] + 150 * v.x[3 * i + 1] + 29 * v.x[3 * i + 2]) >> 8;
  });
  time<uint8_t>("Table of bytes", flat, [](auto& v, auto i) { v.out[i] = v.y[v.x[i]]; });
  time<uint8_t>("Blur of bytes", square, [](auto& v, auto r, auto c) {
    auto sum = local<int>(r);
    for (int k = 0; k < 9; ++k) sum += v.x[(r + k / 3) * side + c + k % 3];
    v.out[r * side + c] = sum / 9;
  });
  time<int16_t>("Saturated sum of shorts", flat, [](auto& v, auto i) { v.out[i] = clamped(v.x[i] + v.y[i], 255); });
  time<int16_t, float>("Shorts to floats", flat, [](auto& v, auto i) { v.out[i] = v.x[i] * 0.25F; });
  time<float, int>("Floats to ints", flat, [](auto& v, auto i) { v.out[i] = v.x[i] * 1.5F; });
  time<double, int64_t>("Doubles to longs", flat, [](auto& v, auto i) { v.out[i] = v.x[i] * 1.5; });
  time<int>("Division of ints", flat, [](auto& v, auto i) { v.out[i] = 1000 * v.x[i] / (v.y[i] + 1); });
  time<int64_t>("Division of longs", flat, [](auto& v, auto i) { v.out[i] = 1000 * v.x[i] / (v.y[i] + 1); });
  time<int64_t>("Longs modulo a constant", flat, [](auto& v, auto i) { v.out[i] = v.x[i] * v.y[i] % 1009; });
  time<uint32_t>("Hash of ints", flat, [](auto& v, auto i) { v.out[i] = (v.x[i] ^ (v.x[i] >> 3U)) * 2654435761U; });
  time<particle, float, float>("Load of structs", flat, [](auto& v, auto i) {
    v.out[i] = v.x[i].mass * (v.x[i].x * v.x[i].x + v.x[i].y * v.x[i].y + v.x[i].z * v.x[i].z);
  });
  time<particle, particle, float>("Sum of structs", shape<items / 4>{}, [](auto& v, auto i) {
    v.out[i].x = v.x[i].x + v.y[i].x;
    v.out[i].y = v.x[i].y + v.y[i].y;
    v.out[i].z = v.x[i].z + v.y[i].z;
    v.out[i].mass = v.x[i].mass + v.y[i].mass;
  });
  time<particle, particle, float>("Gather of structs", shape<items / 4>{},
                                  [](auto& v, auto i) { v.out[i] = v.x[v.order[i] / 4]; });
}

void time_loops() {
  time<float>("Loop over 3 columns", flat,
              [](auto& v, auto i) { repeat(i, 3, [&](auto k) { v.out[3 * i + k] = v.x[3 * i + k] * v.y[i]; }); });
  const auto row_sums = [](auto length) {
    return [](auto& v, auto i) {
      auto sum = local<float>(i);
      repeat(i, decltype(length)::value, [&](auto k) { sum += v.x[i * decltype(length)::value + k] * v.y[k]; });
      v.out[i] = sum;
    };
  };
  time<float>("Rows of 4 by a vector", flat, row_sums(std::integral_constant<int, 4>{}));
  time<float>("Rows of 16 by a vector", shape<items / 16>{}, row_sums(std::integral_constant<int, 16>{}));
  time<float>("Rows of 720 by a vector", shape<side>{}, row_sums(std::integral_constant<int, side>{}));
  time<float>("Sums of columns", shape<side>{}, [](auto& v, auto i) {
    auto sum = local<float>(i);
    repeat(i, side, [&](auto k) { sum += v.x[k * side + i]; });
    v.out[i] = sum;
  });
  time<float>("Filter of 9 taps", flat, [](auto& v, auto i) {
    auto sum = local<float>(i);
    repeat(i, 9, [&](auto k) { sum += v.x[i + k] * v.y[k]; });
    v.out[i] = sum;
  });
  time<int>("Loop of 0 to 7 passes", flat, [](auto& v, auto i) {
    auto sum = local<int>(i);
    repeat(i, v.y[i] & 7, [&](auto k) { sum += v.x[i + k]; });
    v.out[i] = sum;
  });
  time<float>("Running sums of rows", shape<side>{}, [](auto& v, auto i) {
    auto sum = local<float>(i);
    repeat(i, side, [&](auto k) { v.out[i * side + k] = sum += v.x[i * side + k]; });
  });
}

namespace {

template <int Columns>
void time_columns() {
  constexpr shape<items / Columns, Columns> range;
  time<float>(fmt::format("{} columns, flat", Columns), range,
              [](auto& v, auto r, auto c) { v.out[r * Columns + c] = curve(v.x[r * Columns + c]); });
  time<float>(fmt::format("{} columns by a row and a column", Columns), range,
              [](auto& v, auto r, auto c) { v.out[r * Columns + c] = v.x[r * Columns + c] * v.y[r] + v.y[c]; });
}

/// The peer is Yoke's own flat range.
void time_twin(std::string_view name, const yoke::range2& range) {
  if (name.find(wanted) == std::string_view::npos) return;
  const std::vector<float> x = made_up<float, float>(items, 1);
  std::vector<float> own(items);
  std::vector<float> twins(items);
  const auto decay = [&](std::vector<float>& out, const yoke::i64& at) {
    yoke::view{out}[at] = exp(-0.1F * yoke::view{x}[at]);
  };
  const yoke::options on_host{.devices = "host"};
  const auto columns = range.cols;
  const auto narrow = [&] { yoke::parallel_for(range, [&](auto r, auto c) { decay(own, r * columns + c); }, on_host); };
  const auto twin = [&] { yoke::parallel_for(items, [&](auto i) { decay(twins, i); }, on_host); };
  compare(name, narrow, twin, std::as_bytes(std::span(own)), std::as_bytes(std::span(twins)));
}

}  // namespace

void time_twins() {
  for (const int columns : {3, 2, 5, 12, 45})
    time_twin(fmt::format("{} columns and their flat twin", columns), yoke::range2{items / columns, columns});
}

void time_shapes() {
  time_columns<1>();
  time_columns<3>();
  time_columns<6>();
  time_columns<12>();
  time_columns<20>();
  time_columns<45>();
  constexpr shape<items / 3, 3> triples;
  time<float>("3 columns of 4", triples, [](auto& v, auto r, auto c) { v.out[4 * r + c] = curve(v.x[4 * r + c]); });
  time<float>("3 columns to planes", triples,
              [](auto& v, auto r, auto c) { v.out[c * (items / 3) + r] = v.x[3 * r + c]; });
  time<float>("3 columns, gathered", triples,
              [](auto& v, auto r, auto c) { v.out[3 * r + c] = v.x[3 * (v.order[r] / 4) + c]; });
  time<uint8_t>("RGB image", shape<side, side, 3>{}, [](auto& v, auto y, auto x, auto c) {
    const auto at = (y * side + x) * 3 + c;
    v.out[at] = (v.x[at] + v.x[at + 3] + v.x[at + 3 * side] + v.x[at + 3 * side + 3]) / 4;
  });
  time<float>("Products of 3 by 3", shape<items / 9, 3, 3>{}, [](auto& v, auto m, auto r, auto c) {
    auto sum = local<float>(m);
    repeat(m, 3, [&](auto k) { sum += v.x[9 * m + 3 * r + k] * v.y[9 * m + 3 * k + c]; });
    v.out[9 * m + 3 * r + c] = sum;
  });
  time<float>("Products of 8 by 8", shape<items / 64, 8, 8>{}, [](auto& v, auto m, auto r, auto c) {
    auto sum = local<float>(m);
    repeat(m, 8, [&](auto k) { sum += v.x[64 * m + 8 * r + k] * v.y[64 * m + 8 * k + c]; });
    v.out[64 * m + 8 * r + c] = sum;
  });
  time<float>("Product with 4 columns", shape<side * 4, 4>{}, [](auto& v, auto r, auto c) {
    auto sum = local<float>(r);
    repeat(r, side, [&](auto k) { sum += v.x[r * side + k] * v.y[4 * k + c]; });
    v.out[4 * r + c] = sum;
  });
  time<double>("9 columns of doubles, shifted", shape<items / 9, 9>{},
               [](auto& v, auto r, auto c) { v.out[9 * r + c] = v.x[9 * (r + c % 3) + c]; });
  time<float>("Stencil in 78 cubed", shape<78, 78, 78>{}, [](auto& v, auto p, auto r, auto c) {
    const auto at = ((p + 1) * 80 + r + 1) * 80 + c + 1;
    v.out[at] = v.x[at - 1] + v.x[at + 1] + v.x[at - 80] + v.x[at + 80] + v.x[at - 6400] + v.x[at + 6400];
  });
  time<float>("Stencil in 2 rows", shape<2, items / 2>{}, [](auto& v, auto r, auto c) {
    v.out[r * (items / 2) + c] = v.x[r * (items / 2) + c] + v.x[r * (items / 2) + c + 1];
  });
}

}  // namespace bench::sweep
