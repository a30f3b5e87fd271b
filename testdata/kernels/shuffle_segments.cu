// Within each 8 lanes: the first value, the one before, the one two after, and the mirror.
extern "C" __global__ void shuffle_segments(const float* x, float4* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  y[i] = make_float4(__shfl_sync(0xffffffffu, v, 0, 8), __shfl_up_sync(0xffffffffu, v, 1, 8),
                     __shfl_down_sync(0xffffffffu, v, 2, 8),
                     __shfl_sync(0xffffffffu, v, 7 - threadIdx.x % 8, 8));
}
