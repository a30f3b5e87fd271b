// Each warp's sum, minimum, unsigned maximum and exclusive or, one instruction each.
extern "C" __global__ void warp_redux(const int* x, int4* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, v = x[i];
  int4 r = make_int4(__reduce_add_sync(0xffffffffu, v), __reduce_min_sync(0xffffffffu, v),
                     __reduce_max_sync(0xffffffffu, (unsigned)v),
                     __reduce_xor_sync(0xffffffffu, (unsigned)v));
  if (threadIdx.x % 32 == 0) y[i / 32] = r;
}
