// C (f32) = A * Bt^T on halves; one warp per 16x16 tile, sizes multiples of 16.
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void wmma_f16_f32(const __half* a, const __half* bt, float* c, int n, int k) {
  fragment<matrix_a, 16, 16, 16, __half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, __half, col_major> fb;
  fragment<accumulator, 16, 16, 16, float> acc;
  int row = blockIdx.y * 16, col = blockIdx.x * 16;
  fill_fragment(acc, 0.0f);
  for (int p = 0; p < k; p += 16) {
    load_matrix_sync(fa, a + row * k + p, k);
    load_matrix_sync(fb, bt + col * k + p, k);
    mma_sync(acc, fa, fb, acc);
  }
  store_matrix_sync(c + row * n + col, acc, n, mem_row_major);
}
