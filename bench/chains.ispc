// The peers of batches.cpp, one kernel for each step of the textbook's method.

export void chains_jacobi(uniform int from, uniform int to, uniform int side, uniform const float now[],
                          uniform float next[]) {
  for (uniform int row = from; row < to; ++row) {
    foreach (at = row * side + 1 ... (row + 1) * side - 1)
      next[at] = 0.25f * (now[at - 1] + now[at + 1] + now[at - side] + now[at + side]);
  }
}

export void chains_laplacian(uniform int from, uniform int to, uniform int side, uniform const double p[],
                             uniform double q[]) {
  for (uniform int row = from; row < to; ++row) {
    foreach (at = row * side + 1 ... (row + 1) * side - 1)
      q[at] = 4 * p[at] - p[at - 1] - p[at + 1] - p[at - side] - p[at + side];
  }
}

export uniform double chains_dot(uniform int from, uniform int to, uniform const double a[], uniform const double b[]) {
  double sum = 0;
  foreach (i = from ... to) sum += a[i] * b[i];
  return reduce_add(sum);
}

export void chains_add_scaled(uniform int from, uniform int to, uniform double factor, uniform const double x[],
                              uniform double y[]) {
  foreach (i = from ... to) y[i] += factor * x[i];
}

export void chains_scale_and_add(uniform int from, uniform int to, uniform double factor, uniform const double x[],
                                 uniform double y[]) {
  foreach (i = from ... to) y[i] = x[i] + factor * y[i];
}
