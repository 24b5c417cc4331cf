// Built once for each target and set of flags, with CONTENDER as the prefix of the names.

#define JOIN(prefix, name) prefix##_##name
#define EXPAND(prefix, name) JOIN(prefix, name)
#define ENTRY(name) export void EXPAND(CONTENDER, name)

ENTRY(saxpy)(uniform int from, uniform int to, uniform float a, uniform const float x[], uniform float y[]) {
  foreach (i = from ... to) y[i] = a * x[i] + y[i];
}

ENTRY(mandelbrot)(uniform int from, uniform int to, uniform int side, uniform int limit, uniform float scale,
                  uniform int steps[]) {
  for (uniform int row = from; row < to; ++row) {
    foreach (col = 0 ... side) {
      float cx = col * scale - 2.0f, cy = row * scale - 1.5f, zx = 0, zy = 0;
      int k = 0;
      for (; k < limit; ++k) {
        if (zx * zx + zy * zy >= 4.0f) break;
        // Lanes that have escaped may go on changing, which saves two blends.
        unmasked {
          float t = zx * zx - zy * zy + cx;
          zy = 2.0f * zx * zy + cy;
          zx = t;
        }
      }
      steps[row * side + col] = k;
    }
  }
}

static inline float normal_distribution(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * abs(d));
  float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return select(d > 0.0f, 1.0f - tail, tail);
}

ENTRY(black_scholes)(uniform int from, uniform int to, uniform float rate, uniform float volatility,
                     uniform const float spot[], uniform const float strike[], uniform const float years[],
                     uniform float call[]) {
  foreach (i = from ... to) {
    float spread = volatility * sqrt(years[i]);
    float d = (log(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
    call[i] = spot[i] * normal_distribution(d) - strike[i] * exp(-rate * years[i]) * normal_distribution(d - spread);
  }
}

ENTRY(nbody)(uniform int from, uniform int to, uniform int n, uniform float softening, uniform const float x[],
             uniform const float y[], uniform const float z[], uniform const float mass[],
             uniform float acceleration[]) {
  foreach (i = from ... to) {
    float xi = x[i], yi = y[i], zi = z[i], ax = 0, ay = 0, az = 0;
    for (uniform int j = 0; j < n; ++j) {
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
}

ENTRY(stencil)(uniform int from, uniform int to, uniform int side, uniform const float grid[], uniform float out[]) {
  for (uniform int row = from; row < to; ++row) {
    foreach (at = row * side + 1 ... (row + 1) * side - 1) {
      out[at] = 0.2f * (grid[at] + grid[at - 1] + grid[at + 1] + grid[at - side] + grid[at + side]);
    }
  }
}

// The lanes share one row. A row for each lane needs three gathers in place of one, and is slower.
ENTRY(spmv)(uniform int from, uniform int to, uniform const int starts[], uniform const int columns[],
            uniform const float values[], uniform const float x[], uniform float y[]) {
  for (uniform int row = from; row < to; ++row) {
    float sum = 0;
    foreach (k = starts[row] ... starts[row + 1]) sum += values[k] * x[columns[k]];
    y[row] = reduce_add(sum);
  }
}

// Blocked by hand: four rows in registers, and a strip of B that stays in the cache.
ENTRY(matmul)(uniform int from, uniform int to, uniform int n, uniform const float a[], uniform const float b[],
              uniform float c[]) {
  foreach (col = 0 ... n) {
    for (uniform int row = from; row < to; row += 4) {
      float sums[4] = {0, 0, 0, 0};
      for (uniform int k = 0; k < n; ++k) {
        float factor = b[k * n + col];
        for (uniform int r = 0; r < 4; ++r) sums[r] += a[(row + r) * n + k] * factor;
      }
      for (uniform int r = 0; r < 4; ++r) c[(row + r) * n + col] = sums[r];
    }
  }
}
