// A batch of C[16][8] = A[16][32] * Bt[8][32]^T, unsigned by signed bytes; one warp each.
extern "C" __global__ void mma_u8_s8(const unsigned* a, const unsigned* bt, int2* c) {
  int lane = threadIdx.x, word = lane / 4 * 8 + lane % 4;
  a += blockIdx.x * 128 + word;
  bt += blockIdx.x * 64 + word;
  int2 top = {}, bottom = {};
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(top.x), "+r"(top.y), "+r"(bottom.x), "+r"(bottom.y)
      : "r"(a[0]), "r"(a[64]), "r"(a[4]), "r"(a[68]), "r"(bt[0]), "r"(bt[4]));
  c[blockIdx.x * 64 + lane] = top;
  c[blockIdx.x * 64 + lane + 32] = bottom;
}
