#pragma once

#include <yoke/options.hpp>

#include "suite/problems.hpp"

namespace suite {

/// Each is one launch.
yoke::report solve(saxpy& p, const yoke::options& settings);
yoke::report solve(mandelbrot& p, const yoke::options& settings);
yoke::report solve(black_scholes& p, const yoke::options& settings);
yoke::report solve(nbody& p, const yoke::options& settings);
yoke::report solve(stencil& p, const yoke::options& settings);
yoke::report solve(spmv& p, const yoke::options& settings);
yoke::report solve(matmul& p, const yoke::options& settings);

/// Only the rows from `first` up to `last`.
yoke::report solve_rows(mandelbrot& p, int first, int last, const yoke::options& settings);

}  // namespace suite
