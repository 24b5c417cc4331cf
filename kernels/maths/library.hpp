#pragma once

#include "ir/function.hpp"

namespace yoke::maths {

/// A library call's body in one width: a function of arguments 0 and 1, whose last instruction stores the result.
const ir::function& definition(ir::op call, ir::scalar type);

}  // namespace yoke::maths
