// y = a * b + c on 128-bit unsigned integers, which needs chains of carries.
using u128 = unsigned __int128;
extern "C" __global__ void multiply_add_128(const u128* a, const u128* b, const u128* c, u128* y,
                                            int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] = a[i] * b[i] + c[i];
}
