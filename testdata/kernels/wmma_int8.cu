// C (i32) = A * Bt^T on int8 stored as whole 16x16 tiles; one warp per tile of C.
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void wmma_int8(const signed char* a, const signed char* bt, int* c, int n,
                                     int tiles) {
  fragment<matrix_a, 16, 16, 16, signed char, row_major> fa;
  fragment<matrix_b, 16, 16, 16, signed char, col_major> fb;
  fragment<accumulator, 16, 16, 16, int> acc;
  fill_fragment(acc, 0);
  for (int t = 0; t < tiles; ++t) {
    load_matrix_sync(fa, a + (blockIdx.y * tiles + t) * 256, 16);
    load_matrix_sync(fb, bt + (blockIdx.x * tiles + t) * 256, 16);
    mma_sync(acc, fa, fb, acc);
  }
  store_matrix_sync(c + blockIdx.y * 16 * n + blockIdx.x * 16, acc, n, mem_row_major);
}
