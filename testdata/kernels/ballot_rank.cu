// Packs the signs into a bit mask, and ranks each element among its warp's positive ones.
extern "C" __global__ void ballot_rank(const float* x, unsigned* mask, int* rank, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
  unsigned votes = __ballot_sync(0xffffffffu, i < n && x[i] > 0.0f);
  if (i >= n) return;
  rank[i] = __popc(votes & ((1u << lane) - 1));
  if (lane == 0) mask[i / 32] = votes;
}
