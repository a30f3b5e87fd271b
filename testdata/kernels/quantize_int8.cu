// Scales floats, rounds them to nearest even and saturates them to int8, four at a time.
static __device__ signed char quantize(float v) { return max(-128, min(127, __float2int_rn(v))); }
extern "C" __global__ void quantize_int8(const float4* x, char4* q, float scale, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 v = x[i];
  q[i] = make_char4(quantize(v.x * scale), quantize(v.y * scale), quantize(v.z * scale),
                    quantize(v.w * scale));
}
