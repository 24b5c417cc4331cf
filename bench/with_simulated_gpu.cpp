// Gives the program that it is linked into a simulated H100, as the device "simulated", and that GPU's virtual clock.

#include "simulated/simulated_gpu.hpp"

namespace {

[[gnu::constructor]] void add_the_gpu() { yoke::testing::add_simulated_gpu({}); }

}  // namespace
