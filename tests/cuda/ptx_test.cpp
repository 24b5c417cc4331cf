// The text that Yoke generates, and the strictness of the stand-in that judges it.

#include "stand_in/ptx.hpp"

#include <fstream>
#include <sstream>

#include "cuda/on_stand_in.hpp"

namespace yoke::testing {
namespace {

template <class Kernel>
std::string dumped_ptx(const Kernel& kernel) {
  const scratch_folder listings;
  const scoped_variable dump("YOKE_DUMP", listings.path);
  parallel_for(100, kernel, {.devices = "host"});
  std::ostringstream text;
  for (const auto& file : std::filesystem::directory_iterator(listings.path)) {
    if (file.path().extension() == ".ptx") text << std::ifstream(file.path()).rdbuf();
  }
  return text.str();
}

TEST(ptx, a_dump_needs_no_card_and_rounds_each_operation_by_itself) {
  std::vector<float> xs(100, 2);
  std::vector<double> ys(100);
  const std::string text = dumped_ptx([&](auto i) {
    const auto x = view{xs}[i];
    view{ys}[i] = sqrt(x * x + 3) / (x - 1) * view{ys}[i] + 5;
  });
  for (const char* wanted : {".version 6.3", ".target sm_75", "mul.rn.f32", "add.rn.f32", "sqrt.rn.f32", "div.rn.f32",
                             "mul.rn.f64", "add.rn.f64"})
    EXPECT_THAT(text, HasSubstr(wanted));
  EXPECT_THAT(text, ::testing::ContainsRegex(R"(ld\.global\.nc\.[fb]32)"));
  for (const char* banned : {"fma.", ".ftz", ".approx", ".full"}) EXPECT_THAT(text, Not(HasSubstr(banned)));
}

std::string with_body(const std::string& body) {
  return ".version 6.3 .target sm_75 .address_size 64 .visible .entry k(.param .u64 p) { .reg .b64 %r<4>; .reg .pred "
         "%p;" +
         body + "}";
}

TEST(stand_in_ptx, what_is_inexact_or_unknown_is_refused) {
  const auto refusal = [](const std::string& body) {
    return message_of<stand_in::ptx::error>([&] { stand_in::ptx::parse(with_body(body), {}); });
  };
  EXPECT_EQ(refusal("add.rn.f32 %r0, %r1, %r2;"), "nothing was thrown");
  for (const char* opcode : {"add.f32", "mul.rn.ftz.f32", "div.approx.f32", "div.full.f32", "add.rz.f64", "add.sat.s32",
                             "xor.f32", "sad.s32"})
    EXPECT_THAT(refusal(opcode + std::string(" %r0, %r1, %r2;")), HasSubstr("not an instruction")) << opcode;
  EXPECT_THAT(refusal("add.s32 %r0, %r1;"), HasSubstr("number of operands"));
  EXPECT_THAT(refusal("add.s32 %r0, %r1, %r4;"), HasSubstr("%r4 is not declared"));
  EXPECT_THAT(refusal("ld.global.cv.u32 %r0, [%r1];"), HasSubstr("unknown qualifier"));
}

TEST(stand_in_ptx, a_bad_address_or_a_barrier_that_some_threads_miss_is_a_fault) {
  std::array<std::byte, 8> memory{};
  const auto fault = [&](const std::string& body) {
    return message_of<stand_in::ptx::error>([&] {
      stand_in::ptx::run(
          stand_in::ptx::parse(with_body(body), {}), {{1, 1, 1}, {2, 1, 1}, 0, {0}},
          [&](std::uint64_t address) { return std::span(memory).subspan(std::min(address, memory.size())); });
    });
  };
  EXPECT_EQ(fault("st.global.u32 [4], 9; bar.sync 0;"), "nothing was thrown");
  EXPECT_EQ(memory[4], std::byte{9});
  EXPECT_THAT(fault("st.global.u32 [8], 9;"), HasSubstr("illegal address"));
  EXPECT_THAT(fault("st.global.u32 [2], 9;"), HasSubstr("misaligned"));
  EXPECT_THAT(fault("st.shared.u32 [0], 9;"), HasSubstr("illegal address"));
  EXPECT_THAT(fault("setp.eq.u32 %p, %tid.x, 0; @%p bar.sync 0;"), HasSubstr("the same barrier"));
}

TEST(stand_in_driver, a_command_runs_only_once_it_is_waited_for_and_a_breach_ends_the_process) {
  if (!on_stand_in()) return;
  using namespace stand_in;
  device_address first = 0;
  EXPECT_DEATH(cuMemAlloc_v2(&first, 4), "no current context");
  const programs_context own;
  CUstream_st* stream = nullptr;
  void* pinned = nullptr;
  cuStreamCreate(&stream, 0);
  cuMemAlloc_v2(&first, 4);
  cuMemHostAlloc(&pinned, 4, 0);
  const int seven = 7;
  cuMemcpyHtoDAsync_v2(first, &seven, 4, stream);
  cuMemcpyDtoHAsync_v2(pinned, first, 4, stream);
  EXPECT_NE(*static_cast<int*>(pinned), 7);
  EXPECT_DEATH(cuMemFree_v2(first), "while a command may use it");
  EXPECT_DEATH(cuMemFreeHost(pinned), "while a command may use it");
  EXPECT_DEATH(cuMemcpyDtoHAsync_v2(pinned, first + 1, 4, stream), "leaves its allocation");
  cuStreamSynchronize(stream);
  EXPECT_EQ(*static_cast<int*>(pinned), 7);
  cuStreamDestroy_v2(stream);
  EXPECT_DEATH(cuStreamSynchronize(stream), "does not exist");
  cuMemFree_v2(first);
  cuMemFreeHost(pinned);
}

}  // namespace
}  // namespace yoke::testing
