// Warp 1 waits for warp 0 before the load, and warp 0 changes the word after it. So one
// instruction gives the two warps different values, with no race.
template <typename Wait, typename Signal>
__device__ void LoadAtTwoTimes(int* y, int* count, Wait wait, Signal signal) {
  __shared__ int box[32];
  const int t = threadIdx.x;
  wait(t >= 32);
  const int seen = *count;
  if (t < 32 && seen > 0) box[t] = t;
  __syncwarp();
  if (t == 0) *count = 1;
  signal(t < 32);
  __syncthreads();
  if (t >= 32 && seen > 0) y[t - 32] = box[t - 32];
}

#define BARRIER_IF(text)                                                                   \
  [](int on) {                                                                             \
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %0, 0; @p " text "; }" ::"r"(on) : "memory"); \
  }

extern "C" __global__ void by_arrival(int* y, int* count) {
  LoadAtTwoTimes(y, count, BARRIER_IF("bar.sync 1, 64"), BARRIER_IF("bar.arrive 1, 64"));
}

extern "C" __global__ void by_two_barriers(int* y, int* count) {
  LoadAtTwoTimes(y, count, BARRIER_IF("barrier.sync 1"), BARRIER_IF("barrier.sync 1"));
}
