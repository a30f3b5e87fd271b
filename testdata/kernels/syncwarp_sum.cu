// Each warp's sum, by a tree in shared memory that only __syncwarp orders; at most 128 threads.
extern "C" __global__ void syncwarp_sum(const int* x, int* sums, int n) {
  __shared__ int cell[128];
  int t = threadIdx.x, lane = t % 32, i = blockIdx.x * blockDim.x + t;
  cell[t] = i < n ? x[i] : 0;
  for (int d = 16; d > 0; d >>= 1) {
    __syncwarp();
    if (lane < d) cell[t] += cell[t + d];
  }
  if (lane == 0) sums[i / 32] = cell[t];
}
