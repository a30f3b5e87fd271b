// Stores of equal bytes, and atomics that are made of a compare-and-swap.

// Threads at the edge of a tile fill the same cells of the halo, each with its own load.
extern "C" __global__ void halo(float* y, const float* x, int skew) {
  __shared__ float tile[66];
  const int t = threadIdx.x;
  tile[t] = 0.5f * x[blockIdx.x * 64 + t];
  tile[t + 2] = 0.5f * x[blockIdx.x * 64 + t + 2 + skew];
  __syncthreads();
  y[blockIdx.x * 64 + t] = tile[t] + tile[t + 1] + tile[t + 2];
}

// Lanes add up their elements in groups of `kWidth`, and each stores its sum in its warp's place.
template <int kWidth>
__device__ void store_sum(float* y, const float* x) {
  float sum = x[threadIdx.x];
#pragma unroll
  for (int d = kWidth / 2; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  y[threadIdx.x / 32] = sum;
}
extern "C" __global__ void warp_sum(float* y, const float* x) { store_sum<32>(y, x); }
extern "C" __global__ void half_warp_sum(float* y, const float* x) { store_sum<16>(y, x); }

// The loop checks the plain load that starts it.
__device__ void raise_to(int* most, float value) {
  int old = *most, seen;
  do {
    seen = old;
    old = atomicCAS(most, seen, __float_as_int(fmaxf(value, __int_as_float(seen))));
  } while (old != seen);
}

extern "C" __global__ void float_max(int* most, const float* x) { raise_to(most, x[threadIdx.x]); }

// Nothing checks the second load.
extern "C" __global__ void read_back(int* most, int* y, const float* x) {
  raise_to(most, x[threadIdx.x]);
  y[threadIdx.x] = *most;
}

// Adds to a byte by swapping its word.
extern "C" __global__ void byte_add(unsigned char* counts) {
  unsigned char* byte = counts + threadIdx.x % 8;
  unsigned* word = reinterpret_cast<unsigned*>(reinterpret_cast<size_t>(byte) & ~size_t{3});
  const unsigned shift = (reinterpret_cast<size_t>(byte) & 3) * 8;
  unsigned old = *word, seen;
  do {
    seen = old;
    old = atomicCAS(word, seen, (seen & ~(255u << shift)) | (((seen >> shift) + 1) & 255) << shift);
  } while (old != seen);
}
