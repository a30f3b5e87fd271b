// Transposes 8x8 matrices of 16-bit elements in registers; one warp each.
extern "C" __global__ void movmatrix_transpose(const unsigned* x, unsigned* y, int matrices) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i / 32 >= matrices) return;
  unsigned r;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r) : "r"(x[i]));
  y[i] = r;
}
