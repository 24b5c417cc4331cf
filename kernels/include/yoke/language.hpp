#pragma once

// The kernel language: everything that may appear inside a kernel.

#include <yoke/array.hpp>
#include <yoke/atomics.hpp>
#include <yoke/choice.hpp>
#include <yoke/control.hpp>
#include <yoke/debug.hpp>
#include <yoke/detail/hints.hpp>
#include <yoke/error.hpp>
#include <yoke/half.hpp>
#include <yoke/maths.hpp>
#include <yoke/operators.hpp>
#include <yoke/random.hpp>
#include <yoke/structs.hpp>
#include <yoke/table.hpp>
#include <yoke/team_memory.hpp>
#include <yoke/var.hpp>
#include <yoke/vec.hpp>
#include <yoke/vec_maths.hpp>
#include <yoke/view.hpp>
#include <yoke/view2.hpp>
#include <yoke/view3.hpp>
