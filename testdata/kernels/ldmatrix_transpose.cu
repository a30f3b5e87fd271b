// Transposes 8x8 matrices of 16-bit elements with ldmatrix.trans; a warp takes four.
extern "C" __global__ void ldmatrix_transpose(const uint4* x, unsigned* y) {
  __shared__ uint4 rows[32];
  int lane = threadIdx.x;
  rows[lane] = x[blockIdx.x * 32 + lane];
  __syncthreads();
  unsigned r[4];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"((unsigned)__cvta_generic_to_shared(&rows[lane]))
               : "memory");
  for (int m = 0; m < 4; ++m) y[(blockIdx.x * 4 + m) * 32 + lane] = r[m];
}
