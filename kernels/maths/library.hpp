#pragma once

#include "ir/function.hpp"

namespace yoke::maths {

/// A library call's body in one width: a function of arguments 0 and 1, which ends by storing the result. Sine and
/// cosine have one body, which stores first the one and then the other.
const ir::function& definition(ir::op call, ir::scalar type);

}  // namespace yoke::maths
