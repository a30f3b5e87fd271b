// The lanes of its warp that hold each thread's key, and whether that is all of them.
extern "C" __global__ void match_peers(const int* keys, unsigned* peers, int* uniform) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, same;
  peers[i] = __match_any_sync(0xffffffffu, keys[i]);
  __match_all_sync(0xffffffffu, keys[i], &same);
  if (threadIdx.x % 32 == 0) uniform[i / 32] = same != 0;
}
