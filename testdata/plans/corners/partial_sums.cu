// A reduction with room for eight warps, of which only `valid` threads take part. ptxas loads every
// warp's slot, and throws away those that are not wanted, in another way for each type and operator.
#include <cub/block/block_reduce.cuh>

struct Plus {
  template <typename T>
  __device__ T operator()(T a, T b) const { return a + b; }
};
struct Larger {
  template <typename T>
  __device__ T operator()(T a, T b) const { return a < b ? b : a; }
};

template <typename T, typename Op>
__device__ void Reduce(int* y, int valid) {
  using Block = cub::BlockReduce<T, 256>;
  __shared__ typename Block::TempStorage room;
  const T result = Block(room).Reduce(T(threadIdx.x), Op(), valid);
  if (threadIdx.x == 0) *y = result;
}
extern "C" __global__ void sum_f32(int* y, int valid) { Reduce<float, Plus>(y, valid); }
extern "C" __global__ void sum_f64(int* y, int valid) { Reduce<double, Plus>(y, valid); }
extern "C" __global__ void sum_i16(int* y, int valid) { Reduce<short, Plus>(y, valid); }
extern "C" __global__ void sum_i64(int* y, int valid) { Reduce<long long, Plus>(y, valid); }
extern "C" __global__ void max_i32(int* y, int valid) { Reduce<int, Larger>(y, valid); }
extern "C" __global__ void max_f32(int* y, int valid) { Reduce<float, Larger>(y, valid); }
