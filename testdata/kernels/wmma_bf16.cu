// C (f32) = A * B on bf16, staged through shared tiles; one warp per 16x16 tile.
#include <cuda_bf16.h>
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void wmma_bf16(const __nv_bfloat16* a, const __nv_bfloat16* b, float* c,
                                     int n, int k) {
  __shared__ __align__(32) __nv_bfloat16 ta[256], tb[256];
  fragment<matrix_a, 16, 16, 16, __nv_bfloat16, row_major> fa;
  fragment<matrix_b, 16, 16, 16, __nv_bfloat16, row_major> fb;
  fragment<accumulator, 16, 16, 16, float> acc;
  int row = blockIdx.y * 16, col = blockIdx.x * 16;
  fill_fragment(acc, 0.0f);
  for (int p = 0; p < k; p += 16) {
    for (int e = threadIdx.x; e < 256; e += 32) {
      ta[e] = a[(row + e / 16) * k + p + e % 16];
      tb[e] = b[(p + e / 16) * n + col + e % 16];
    }
    __syncthreads();
    load_matrix_sync(fa, ta, 16);
    load_matrix_sync(fb, tb, 16);
    mma_sync(acc, fa, fb, acc);
    __syncthreads();
  }
  store_matrix_sync(c + row * n + col, acc, n, mem_row_major);
}
