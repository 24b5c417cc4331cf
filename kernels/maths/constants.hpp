#pragma once

// The numbers that fit.sollya prints.

#include <array>
#include <cstdint>

namespace yoke::maths {

/// Coefficients from the lowest power up, of the p in:
///   exp r = 1 + r + r² p(r)      2 atanh s = 2s + s³ p(s²)      sin r = r + r³ p(r²)      cos r = 1 + r² p(r²)
/// `ln2` and `half_pi` are sums.
template <class T>
struct constants;

template <>
struct constants<float> {
  static constexpr std::array exp{0x1.fffffap-2F, 0x1.555492p-3F, 0x1.555a26p-5F, 0x1.123988p-7F, 0x1.694cd2p-10F};
  static constexpr std::array log{0x1.55557ap-1F, 0x1.995ed6p-2F, 0x1.31e096p-2F};
  static constexpr std::array sin{-0x1.555544p-3F, 0x1.1106d6p-7F, -0x1.992462p-13F};
  static constexpr std::array cos{-0x1p-1F, 0x1.55554ap-5F, -0x1.6c0c1ep-10F, 0x1.99e334p-16F};
  static constexpr std::array ln2{0x1.62e43p-1F, -0x1.05c61p-29F};
  static constexpr std::array half_pi{0x1.921fb6p0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
};

template <>
struct constants<double> {
  static constexpr std::array exp{0x1.000000000000ap-1,  0x1.55555555554fep-3,  0x1.55555555506acp-5,
                                  0x1.1111111126b2ep-7,  0x1.6c16c1847c94ap-10, 0x1.a01a012ffa32bp-13,
                                  0x1.a019994c1311ep-16, 0x1.71df18b9a1062p-19, 0x1.28ae10fca39b6p-22,
                                  0x1.ad937209d2824p-26};
  static constexpr std::array log{0x1.5555555555592p-1, 0x1.999999997ff2bp-2, 0x1.24924941e0829p-2,
                                  0x1.c71c5214811cdp-3, 0x1.74663d04574f6p-3, 0x1.39a1e2daf37a5p-3,
                                  0x1.2f041b8e6ae61p-3};
  static constexpr std::array sin{-0x1.5555555555547p-3, 0x1.111111110f5cbp-7,   -0x1.a01a019bbeecdp-13,
                                  0x1.71de3531b3de8p-19, -0x1.ae5e3040063a1p-26, 0x1.5d83837e9d9cp-33};
  static constexpr std::array cos{-0x1p-1,
                                  0x1.5555555555549p-5,
                                  -0x1.6c16c16c14c2ep-10,
                                  0x1.a01a019c34a26p-16,
                                  -0x1.27e4f7b3b3cc6p-22,
                                  0x1.1ee9b37eb50ccp-29,
                                  -0x1.8f9251b177545p-37};
  static constexpr std::array ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  static constexpr std::array half_pi{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
};

/// The bits of 2/π, the highest first. Its binary point comes after `two_over_pi_lead` zeros.
inline constexpr int two_over_pi_lead = 64;
inline constexpr std::array<std::uint32_t, 40> two_over_pi{
    0,          0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
    0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
    0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
    0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
    0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};

}  // namespace yoke::maths
