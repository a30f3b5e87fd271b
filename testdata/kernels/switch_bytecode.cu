// Each thread interprets its own program, with a switch dense enough for a jump table.
extern "C" __global__ void switch_bytecode(const unsigned char* code, const unsigned* x,
                                           unsigned* y, int length, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned a = x[i], b = 1;
#pragma unroll 1
  for (int pc = 0; pc < length; ++pc) {
    switch (code[i * length + pc]) {
      case 0: a += b; break;
      case 1: a -= b; break;
      case 2: a *= b | 1; break;
      case 3: a ^= b; break;
      case 4: b = a >> 3; break;
      case 5: b += 12345; break;
      case 6: a = ~a; break;
      case 7: a = a << 5 | a >> 27; break;
      case 8: b = __popc(a); break;
      case 9: a = __brev(a); break;
      case 10: b = min(a, b); break;
      case 11: b = max(a, b); break;
      case 12: b = a / 7; break;
      case 13: b = a % (b | 1); break;
      case 14: b ^= a << 1; break;
      case 15: a += pc; break;
    }
  }
  y[i] = a + b;
}
