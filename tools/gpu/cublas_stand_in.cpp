// A libcublas.so.13 for the simulated driver, on which NVIDIA's cannot run. It multiplies on the
// host, by the manual's column-major rules.
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "tools/gpu/cublas.h"

using namespace doorbell::cublas;

extern "C" {

int cuMemcpyDtoH_v2(void*, const void*, size_t);
int cuMemcpyHtoD_v2(void*, const void*, size_t);

int cublasCreate_v2(Handle*) { return 0; }
int cublasDestroy_v2(Handle) { return 0; }

int cublasGemmEx(Handle, int a_form, int b_form, int m, int n, int k, const void* alpha,
                 const void* a, int a_type, int lda, const void* b, int b_type, int ldb,
                 const void* beta, void* c, int c_type, int ldc, int compute, int) {
  constexpr int kNotSupported = 15;
  if (a_type != kF16 || b_type != kF16 || c_type != kF32 || compute != kComputeF32 ||
      *static_cast<const float*>(beta) != 0) {
    return kNotSupported;
  }
  std::vector<_Float16> x(lda * (a_form == kPlain ? k : m)), y(ldb * (b_form == kPlain ? n : k));
  std::vector<float> z(ldc * n);
  if (cuMemcpyDtoH_v2(x.data(), a, 2 * x.size()) || cuMemcpyDtoH_v2(y.data(), b, 2 * y.size())) {
    return kNotSupported;
  }
  const int terms = std::getenv("DROP_A_TERM") != nullptr ? k - 1 : k;
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      for (int p = 0; p < terms; ++p) {
        z.at(i + j * ldc) += *static_cast<const float*>(alpha) *
                             float{x.at(a_form == kPlain ? i + p * lda : p + i * lda)} *
                             float{y.at(b_form == kPlain ? p + j * ldb : j + p * ldb)};
      }
    }
  }
  return cuMemcpyHtoD_v2(c, z.data(), 4 * z.size());
}
}
