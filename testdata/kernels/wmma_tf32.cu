// C = A * Bt^T with the floats rounded to TF32; one warp per 16x16 tile, k a multiple of 8.
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void wmma_tf32(const float* a, const float* bt, float* c, int n, int k) {
  fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> fa;
  fragment<matrix_b, 16, 16, 8, precision::tf32, col_major> fb;
  fragment<accumulator, 16, 16, 8, float> acc;
  int row = blockIdx.y * 16, col = blockIdx.x * 16;
  fill_fragment(acc, 0.0f);
  for (int p = 0; p < k; p += 8) {
    load_matrix_sync(fa, a + row * k + p, k);
    load_matrix_sync(fb, bt + col * k + p, k);
    for (int e = 0; e < fa.num_elements; ++e) fa.x[e] = __float_to_tf32(fa.x[e]);
    for (int e = 0; e < fb.num_elements; ++e) fb.x[e] = __float_to_tf32(fb.x[e]);
    mma_sync(acc, fa, fb, acc);
  }
  store_matrix_sync(c + row * n + col, acc, n, mem_row_major);
}
