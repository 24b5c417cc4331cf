#pragma once

// The numbers that fit.sollya prints.

#include <array>
#include <cstdint>

namespace yoke::maths {

/// Coefficients from the lowest power up, of the p in:
///   exp r = 1 + r + r² p(r)      2 atanh s = 2s + s³ p(s²)      sin r = r + r³ p(r²)      cos r = 1 + r² p(r²)
///   expm1 r = r + r² p(r)       asin r, atan r = r + r³ p(r²)   erf r = r + r p(r²)
///   for fine_log: 2 atanh s = 2s + ⅔s³ + s⁵ p(s²)                (1 + 2x) exp(x²) erfc x = 1 + p((x - 3) / (x + 3))
/// `log2e`, `two_thirds`, `ln2` and `half_pi` are sums.
template <class T>
struct constants;

template <>
struct constants<float> {
  static constexpr std::array exp{0x1.fffffap-2F, 0x1.555492p-3F, 0x1.555a26p-5F, 0x1.123988p-7F, 0x1.694cd2p-10F};
  static constexpr std::array log{0x1.55557ap-1F, 0x1.995ed6p-2F, 0x1.31e096p-2F};
  static constexpr std::array sin{-0x1.555544p-3F, 0x1.1106d6p-7F, -0x1.992462p-13F};
  static constexpr std::array cos{-0x1p-1F, 0x1.55554ap-5F, -0x1.6c0c1ep-10F, 0x1.99e334p-16F};
  static constexpr std::array expm1{0x1p-1F,        0x1.555554p-3F,  0x1.5554fp-5F,
                                    0x1.111306p-7F, 0x1.6d4372p-10F, 0x1.9e0c28p-13F};
  static constexpr std::array fine_log{0x1.999ap-2F, 0x1.24528p-2F, 0x1.dfa11ep-3F};
  static constexpr std::array asin{0x1.5555c8p-3F, 0x1.330206p-4F, 0x1.747b72p-5F, 0x1.8c415ap-6F, 0x1.5959aap-5F};
  static constexpr std::array atan{-0x1.55553ep-2F, 0x1.9991ecp-3F,  -0x1.24211ap-3F, 0x1.c0946cp-4F,  -0x1.5825f2p-4F,
                                   0x1.da9c2ep-5F,  -0x1.fe7d24p-6F, 0x1.6551e2p-7F,  -0x1.d5a1aap-10F};
  static constexpr std::array erf{0x1.06eba8p-3F, -0x1.812744p-2F,  0x1.ce2e76p-4F, -0x1.b81962p-6F,
                                  0x1.553c56p-8F, -0x1.aea3b4p-11F, 0x1.6c8874p-14F};
  static constexpr std::array erfc{0x1.03148cp-2F, -0x1.15c07cp-3F, -0x1.85a1dcp-5F, 0x1.0981fp-3F,   -0x1.e88a7cp-4F,
                                   0x1.17eb98p-4F, -0x1.85530ap-6F, 0x1.391c44p-9F,  0x1.df11eep-10F, -0x1.189098p-11F};
  static constexpr std::array log2e{0x1.715476p0F, 0x1.4ae0cp-26F};
  static constexpr std::array two_thirds{0x1.555556p-1F, -0x1.555556p-26F};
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
  static constexpr std::array expm1{0x1p-1,
                                    0x1.5555555555559p-3,
                                    0x1.555555555554dp-5,
                                    0x1.111111110f655p-7,
                                    0x1.6c16c16c1aafep-10,
                                    0x1.a01a01b0036d9p-13,
                                    0x1.a01a018e0f1d8p-16,
                                    0x1.71ddf80f86bfep-19,
                                    0x1.27e51339881a6p-22,
                                    0x1.af5f2c464c9c2p-26,
                                    0x1.1f1a36b0a9e8ap-29};
  static constexpr std::array fine_log{0x1.9999999999b3p-2,  0x1.2492492457d62p-2, 0x1.c71c722d673p-3,
                                       0x1.745ce9e27fce6p-3, 0x1.3b1eec502348bp-3, 0x1.0f7fe08912a63p-3,
                                       0x1.0e431a3cc47f4p-3};
  static constexpr std::array asin{0x1.555555555539p-3,  0x1.333333336e80fp-4,  0x1.6db6db427a4f8p-5,
                                   0x1.f1c72c38fb342p-6, 0x1.6e89f440197a8p-6,  0x1.1c6be1a68770bp-6,
                                   0x1.c6fdc1aaa59bcp-7, 0x1.8ec2fca6002c5p-7,  0x1.abcf5cd7f42b6p-8,
                                   0x1.3ff4a9908979ep-6, -0x1.09d3283354289p-6, 0x1.056d6c811bcb5p-5};
  static constexpr std::array atan{
      -0x1.5555555555526p-2, 0x1.99999999955b4p-3,  -0x1.249249237f57dp-3,  0x1.c71c717fcf76dp-4,
      -0x1.745d11ae74c7ap-4, 0x1.3b13669a2a047p-4,  -0x1.110e5126fd02dp-4,  0x1.e1bba66c1a4b8p-5,
      -0x1.ae5e72c0e6984p-5, 0x1.82dad79d1736p-5,   -0x1.59a3ff2ac6667p-5,  0x1.2c2e5ccfd4e26p-5,
      -0x1.e9fa0da6643e9p-6, 0x1.683cc98472e13p-6,  -0x1.c78fcd542af16p-7,  0x1.d7b927bbdceedp-8,
      -0x1.7a399ad4364a2p-9, 0x1.b3facbcd7bb8ap-11, -0x1.3f364d4b9695cp-13, 0x1.bbed9f7b04237p-17};
  static constexpr std::array erf{0x1.06eba8214db69p-3,   -0x1.812746b0379fep-2,  0x1.ce2f21a0436e4p-4,
                                  -0x1.b82ce312ae13ap-6,  0x1.565bcd1292ecbp-8,   -0x1.c02db4805b15ep-11,
                                  0x1.f9a32dd4fbc3ap-14,  -0x1.f4d22d48d6d15p-17, 0x1.b9d8f9d5f2e89p-20,
                                  -0x1.5e7dc9001ff25p-23, 0x1.eaeadab1421e3p-27,  -0x1.f0df90df37493p-31};
  static constexpr std::array erfc{
      0x1.03148b5f9261dp-2,  -0x1.15c084bb9e8f4p-3,  -0x1.85a15c58aa6a6p-5,  0x1.098366a5b4758p-3,
      -0x1.e88b803a48308p-4, 0x1.17ca2877ee0e2p-4,   -0x1.8574c40c1172fp-6,  0x1.4b884e4b21177p-9,
      0x1.ef1bdd69916a7p-10, -0x1.98db52362106ep-11, -0x1.b9127bc2725d8p-14, 0x1.065a536a7293dp-13,
      0x1.4c24351302e3bp-18, -0x1.513eb76d7eda4p-16, -0x1.87f90e6f328d8p-21, 0x1.d2485e1b56a79p-19,
      0x1.7a13b14fc30a8p-22, -0x1.4bfe07cf24c95p-21, -0x1.1ce83367d7436p-23, 0x1.b5fdb0dd0716dp-24,
      0x1.15c33b5fd5b42p-25, -0x1.96a07f013ba48p-27, -0x1.e0207e9046641p-29};
  static constexpr std::array log2e{0x1.71547652b82fep0, 0x1.777d0ffda0d24p-56};
  static constexpr std::array two_thirds{0x1.5555555555555p-1, 0x1.5555555555555p-55};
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
