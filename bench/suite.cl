#ifndef FUSED
#pragma OPENCL FP_CONTRACT OFF
#endif

#define IN(type) __global const type* restrict
#define OUT(type) __global type* restrict

__kernel void saxpy(float a, IN(float) x, OUT(float) y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}

__kernel void mandelbrot(int side, int limit, float scale, OUT(int) steps) {
  int col = get_global_id(0), row = get_global_id(1), k = 0;
  float cx = col * scale - 2.0f, cy = row * scale - 1.5f;
  for (float zx = 0, zy = 0; k < limit && zx * zx + zy * zy < 4.0f; ++k) {
    float t = zx * zx - zy * zy + cx;
    zy = 2.0f * zx * zy + cy;
    zx = t;
  }
  steps[row * side + col] = k;
}

float normal_distribution(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return d > 0.0f ? 1.0f - tail : tail;
}

__kernel void black_scholes(float rate, float volatility, IN(float) spot, IN(float) strike, IN(float) years,
                            OUT(float) call) {
  size_t i = get_global_id(0);
  float spread = volatility * sqrt(years[i]);
  float d = (log(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
  call[i] = spot[i] * normal_distribution(d) - strike[i] * exp(-rate * years[i]) * normal_distribution(d - spread);
}

__kernel void nbody(int n, float softening, IN(float) x, IN(float) y, IN(float) z, IN(float) mass,
                    OUT(float) acceleration) {
  size_t i = get_global_id(0);
  float xi = x[i], yi = y[i], zi = z[i], ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; ++j) {
    float dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
    float square = dx * dx + dy * dy + dz * dz + softening;
    float pull = mass[j] / (square * sqrt(square));
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  acceleration[i] = ax;
  acceleration[n + i] = ay;
  acceleration[2 * n + i] = az;
}

// Whole rows are launched, because the interior's width has no good work-group size.
__kernel void stencil(int side, IN(float) in, OUT(float) out) {
  size_t col = get_global_id(0), at = (get_global_id(1) + 1) * side + col;
  if (col > 0 && col < side - 1) out[at] = 0.2f * (in[at] + in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
}

__kernel void spmv(IN(int) starts, IN(int) columns, IN(float) values, IN(float) x, OUT(float) y) {
  size_t row = get_global_id(0);
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

__kernel void matmul(int n, IN(float) a, IN(float) b, OUT(float) c) {
  int col = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = sum;
}
