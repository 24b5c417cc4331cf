#pragma once

// The numbers that fit.sollya prints.

#include <array>
#include <cstdint>

namespace yoke::maths {

/// Coefficients from the lowest power up, of the p in:
///   exp r = 1 + r + r² p(r)      2 atanh s = 2s + s³ p(s²)      sin r = r + r³ p(r²)      cos r = 1 + r² p(r²)
///   expm1 r = r + r² p(r)       asin r, atan r = r + r³ p(r²)   erf r = r + r p(r²)
///   for fine_log: 2 atanh s = 2s + ⅔s³ + s⁵ p(s²)                (1 + 2x) exp(x²) erfc x = 1 + p((x - 3) / (x + 3))
///   2ʳ = 1 + r p(r)              sinh r, sin(πr) / π = r + r³ p(r²)              1 / ∛(1 + r) = p(r)
///   lgamma(2 + r) = lgamma_slope r + r² p(r)                      for stirling: see log_gamma.hpp
/// `log2e`, `log10e`, `log10_2`, `two_thirds`, `ln2`, `half_pi` and `lgamma_slope` are sums. `lgamma_zeros` has four
/// numbers for each of the poles -2, -3 and so on: the offsets of the zeros below and above it, each as a sum of two.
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
  static constexpr std::array exp2{0x1.62e43p-1F, 0x1.ebfbd8p-3F,  0x1.c6af76p-5F,
                                   0x1.3b30ap-7F, 0x1.5f0b82p-10F, 0x1.3fa206p-13F};
  static constexpr std::array sinh{0x1.555598p-3F, 0x1.10f768p-7F, 0x1.ab3fdp-13F};
  static constexpr std::array inverse_cbrt{0x1.00004p0F,    -0x1.554254p-2F, 0x1.c5d94cp-3F,
                                           -0x1.6815dep-3F, 0x1.488826p-3F,  -0x1.ba8de4p-4F};
  static constexpr std::array sin_pi{-0x1.a51a5ap0F, 0x1.9f993cp-1F, -0x1.8607dp-3F, 0x1.95019ap-6F};
  static constexpr std::array log10e{0x1.bcb7b2p-2F, -0x1.5b235ep-27F};
  static constexpr std::array log10_2{0x1.344136p-2F, -0x1.ec10cp-27F};
  static constexpr std::array lgamma_slope{0x1.b0ee6p-2F, 0x1.c824f4p-28F};
  static constexpr std::array lgamma{0x1.4a34ccp-2F,  -0x1.13e006p-4F,  0x1.5132cap-6F,
                                     -0x1.e3f5a6p-8F, 0x1.7ad67ap-9F,   -0x1.3be996p-10F,
                                     0x1.00f42ap-11F, -0x1.7d368ep-13F, 0x1.bdf4a4p-13F};
  static constexpr std::array stirling_offset{0x1.acfe3ap-2F};
  static constexpr std::array stirling{0x1.555556p-4F, -0x1.6c16c2p-9F};
  static constexpr std::array lgamma_zeros{-0x1.d3fe4cp-2F,
                                           0x1.ff0794p-27F,
                                           0.0F,
                                           0.0F,
                                           -0x1.260dbcp-3F,
                                           -0x1.3cb35ep-28F,
                                           0x1.025f7ap-2F,
                                           0x1.e427p-27F,
                                           -0x1.4273c2p-5F,
                                           -0x1.99580cp-30F,
                                           0x1.6e3aaep-5F,
                                           0x1.e80d7ap-34F,
                                           -0x1.0d4afep-7F,
                                           -0x1.6db21ap-35F,
                                           0x1.1510b2p-7F,
                                           0x1.15032cp-34F,
                                           -0x1.6b258ap-10F,
                                           0x1.06e624p-35F,
                                           0x1.6d0a6ep-10F,
                                           0x1.7e5412p-39F,
                                           -0x1.9fef7p-13F,
                                           0x1.e1482ep-42F,
                                           0x1.a044a4p-13F,
                                           -0x1.bbff3ep-40F,
                                           -0x1.a0145ap-16F,
                                           0x1.b04f9ap-47F,
                                           0x1.a01faap-16F,
                                           -0x1.cf0f2ap-42F,
                                           -0x1.71dda4p-19F,
                                           0x1.3c9494p-47F,
                                           0x1.71dedp-19F,
                                           0x1.7f0038p-44F,
                                           -0x1.27e4eep-22F,
                                           -0x1.cc93dap-47F,
                                           0x1.27e508p-22F,
                                           0x1.197ceap-51F};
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
  static constexpr std::array exp2{0x1.62e42fefa39efp-1,  0x1.ebfbdff82c5a6p-3,  0x1.c6b08d704a12cp-5,
                                   0x1.3b2ab6fb9fda6p-7,  0x1.5d87fe789e96fp-10, 0x1.4309130f6cbdbp-13,
                                   0x1.ffcbfc6685f06p-17, 0x1.62bfc6596be12p-20, 0x1.b52522bc15f8fp-24,
                                   0x1.e61d43321746dp-28, 0x1.e973179a994acp-32};
  static constexpr std::array sinh{0x1.5555555555556p-3,  0x1.111111111104p-7,   0x1.a01a01a0318d8p-13,
                                   0x1.71de3a40565e2p-19, 0x1.ae646b4d5f193p-26, 0x1.6118df717749ap-33,
                                   0x1.b52ebddfa9c53p-41};
  static constexpr std::array inverse_cbrt{0x1.00000cacf3e7ap0,   -0x1.5557ecde9ababp-2, 0x1.c6cfa946f4756p-3,
                                           -0x1.60658e381c966p-3, 0x1.2ed4f57834376p-3,  -0x1.2180ba8faeacap-3,
                                           0x1.7e29a36c9ed22p-4};
  static constexpr std::array sin_pi{-0x1.a51a6625307d3p0,   0x1.9f9cb402bc428p-1,  -0x1.86a8e4720a12p-3,
                                     0x1.ac6805cc8300bp-6,   -0x1.33816995daaafp-9, 0x1.3746a0f292486p-13,
                                     -0x1.d3e67626a2a9fp-18, 0x1.074097837b121p-22};
  static constexpr std::array log10e{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
  static constexpr std::array log10_2{0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};
  static constexpr std::array lgamma_slope{0x1.b0ee6072093cep-2, 0x1.6cb90701fbfabp-58};
  static constexpr std::array lgamma{
      0x1.4a34cc4a60fa6p-2,  -0x1.13e001a557606p-4,  0x1.51322ac7d896fp-6,   -0x1.e404fc218f151p-8,
      0x1.7add6eace773p-9,   -0x1.38ac5c2d5843ap-10, 0x1.0b36b0010267bp-11,  -0x1.d3fd49b95db79p-13,
      0x1.a12764ba6e3a5p-14, -0x1.78df9040617a4p-15, 0x1.581a9c76bb55ep-16,  -0x1.3c76047b2bea9p-17,
      0x1.248c4339aa3aap-18, -0x1.1a6310259ca69p-19, 0x1.0402677f4c7bfp-20,  -0x1.a43da8025f3a2p-23,
      0x1.c0f159578b718p-22, -0x1.cdde2c58b419p-22,  -0x1.34fbe16b3c858p-21, -0x1.60997a04c06f8p-22};
  static constexpr std::array stirling_offset{0x1.acfe390c97d69p-2};
  static constexpr std::array stirling{0x1.5555555555555p-4,   -0x1.6c16c16c16c17p-9, 0x1.a01a01a01a01ap-11,
                                       -0x1.3813813813814p-11, 0x1.b951e2b18ff23p-11, -0x1.f6ab0d9993c7dp-10,
                                       0x1.a41a41a41a41ap-8,   -0x1.e4286cb0f5398p-6};
  static constexpr std::array lgamma_zeros{-0x1.d3fe4b007c361p-2,
                                           0x1.541360cea0e6p-56,
                                           0.0,
                                           0.0,
                                           -0x1.260dbc9e59af8p-3,
                                           0x1.1d065994b0991p-58,
                                           0x1.025f7af2137fap-2,
                                           -0x1.7995a4b4641ebp-56,
                                           -0x1.4273c2ccac062p-5,
                                           0x1.e307a790f3f77p-59,
                                           0x1.6e3aae0f406bdp-5,
                                           0x1.e5753daddb926p-61,
                                           -0x1.0d4afe16db219p-7,
                                           -0x1.498adcb2a729cp-61,
                                           0x1.1510b222a0657p-7,
                                           0x1.e5eab7f12cef6p-61,
                                           -0x1.6b25897c8ced8p-10,
                                           -0x1.f0b65b458e173p-66,
                                           0x1.6d0a6e0bf2a09p-10,
                                           -0x1.4ed62cbd31eep-64,
                                           -0x1.9fef6ff0f5be9p-13,
                                           0x1.be919233c3eaap-67,
                                           0x1.a044a3c880185p-13,
                                           0x1.d949a3dc02de1p-68,
                                           -0x1.a01459fc9f60dp-16,
                                           0x1.30c4f8c4dea26p-70,
                                           0x1.a01fa98c3c356p-16,
                                           0x1.7d4add4f3562dp-72,
                                           -0x1.71dda3ec36b6cp-19,
                                           -0x1.0ffb70d477adfp-74,
                                           0x1.71ded0bf801bdp-19,
                                           -0x1.3a55d249679f9p-74,
                                           -0x1.27e4eee649ed1p-22,
                                           -0x1.d95e15441e031p-76,
                                           0x1.27e50808cbe75p-22,
                                           0x1.1885afab83963p-76,
                                           -0x1.ae6454c576597p-26,
                                           0x1.90015bf1b415cp-80,
                                           0x1.ae64583932495p-26,
                                           -0x1.a55b7a31a0b4ap-81,
                                           -0x1.1eed8ee62acf8p-29,
                                           -0x1.e04a1e70f241cp-85,
                                           0x1.1eed8f18f0438p-29,
                                           -0x1.acc3d3c978bd8p-84,
                                           -0x1.612461380cd08p-33,
                                           0x1.17237e0e47fbdp-87,
                                           0x1.6124613d00d0bp-33,
                                           0x1.001c54155b96cp-87,
                                           -0x1.93974a8bd29cfp-37,
                                           0x1.09d47384560edp-91,
                                           0x1.93974a8c3cf6cp-37,
                                           -0x1.f04e88bb6e247p-91,
                                           -0x1.ae7f3e7337a1dp-41,
                                           0x1.ef83d0b08e728p-95,
                                           0x1.ae7f3e733f622p-41,
                                           -0x1.81b8fc4e9b9acp-95,
                                           -0x1.ae7f3e733b428p-45,
                                           -0x1.25fc9dc8f8bbep-99,
                                           0x1.ae7f3e733bc16p-45,
                                           -0x1.2e72e4d113627p-100,
                                           -0x1.952c77030ad11p-49,
                                           -0x1.db2968e993b05p-106,
                                           0x1.952c77030ad84p-49,
                                           -0x1.c46a08a2e008bp-104,
                                           -0x1.6827863b97d95p-53,
                                           0x1.9e268029a25b6p-107,
                                           0x1.6827863b97d9ap-53,
                                           0x1.7ba6a46cf3c1cp-107};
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
