// A batch of C[16][8] = A[16][8] * Bt[8][8]^T on halves; one warp and one mma.sync each.
extern "C" __global__ void mma_k8(const unsigned* a, const unsigned* bt, float2* c) {
  int lane = threadIdx.x, at = blockIdx.x * 64 + lane;
  float2 top = {}, bottom = {};
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+f"(top.x), "+f"(top.y), "+f"(bottom.x), "+f"(bottom.y)
      : "r"(a[at]), "r"(a[at + 32]), "r"(bt[blockIdx.x * 32 + lane]));
  c[at] = top;
  c[at + 32] = bottom;
}
