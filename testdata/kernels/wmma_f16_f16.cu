// C += A * B, all in row-major halves; one warp per 16x16 tile, sizes multiples of 16.
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void wmma_f16_f16(const __half* a, const __half* b, __half* c, int n, int k) {
  fragment<matrix_a, 16, 16, 16, __half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, __half, row_major> fb;
  fragment<accumulator, 16, 16, 16, __half> acc;
  int row = blockIdx.y * 16, col = blockIdx.x * 16;
  load_matrix_sync(acc, c + row * n + col, n, mem_row_major);
  for (int p = 0; p < k; p += 16) {
    load_matrix_sync(fa, a + row * k + p, k);
    load_matrix_sync(fb, b + p * n + col, n);
    mma_sync(acc, fa, fb, acc);
  }
  store_matrix_sync(c + row * n + col, acc, n, mem_row_major);
}
