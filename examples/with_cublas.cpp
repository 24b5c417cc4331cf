// Yoke's kernels and cuBLAS on the same memory, with no copy between them. It needs an NVIDIA card.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <yoke/yoke.hpp>

int main() {
  constexpr int n = 1024;
  constexpr std::size_t cells = std::size_t{n} * n;
  const yoke::options on_card{.devices = "cuda:0"};
  cublasHandle_t blas = nullptr;
  void* own = nullptr;
  if (cublasCreate(&blas) != CUBLAS_STATUS_SUCCESS || cudaMalloc(&own, cells * sizeof(float)) != cudaSuccess) {
    std::puts("There is no card for cuBLAS.");
    return 1;
  }

  // Yoke fills a buffer of its own, and lends it to cuBLAS.
  yoke::buffer<float> a(cells);
  yoke::parallel_for(
      yoke::range2{n, n}, [&](auto row, auto col) { a[row * n + col] = yoke::cast<float>(row == col) * 2; }, on_card);
  {
    const yoke::device_span<const float> lent = a.read_span_on("cuda:0");
    const float one = 1;
    const float zero = 0;
    cublasSetStream(blas, lent.stream());
    if (cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, lent.data(), n, lent.data(), n, &zero,
                    static_cast<float*>(own), n) != CUBLAS_STATUS_SUCCESS)
      return 1;
  }

  // Yoke sums the product where cuBLAS left it.
  {
    const auto square = yoke::buffer<float>::wrap("cuda:0", static_cast<float*>(own), cells);
    const float trace = yoke::parallel_reduce(n, yoke::sum, [&](auto k) { return square[k * (n + 1)]; }, on_card);
    std::printf("The trace is %g, and should be %d.\n", trace, 4 * n);
  }
  cudaFree(own);
  cublasDestroy(blas);
}
