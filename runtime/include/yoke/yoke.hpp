#pragma once

// All of Yoke's public API.

#include <yoke/algorithms.hpp>
#include <yoke/batch.hpp>
#include <yoke/buffer.hpp>
#include <yoke/cache.hpp>
#include <yoke/copy.hpp>
#include <yoke/kernel.hpp>
#include <yoke/language.hpp>
#include <yoke/machine.hpp>
#include <yoke/opencl_kernel.hpp>
#include <yoke/parallel_for.hpp>
#include <yoke/parallel_reduce.hpp>
#include <yoke/profile.hpp>
#include <yoke/teams.hpp>
