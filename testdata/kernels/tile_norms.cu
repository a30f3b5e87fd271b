// The Euclidean norm of each 16 elements, by cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
extern "C" __global__ void tile_norms(const float* x, float* norms) {
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = cg::reduce(tile, x[i] * x[i], cg::plus<float>());
  if (tile.thread_rank() == 0) norms[i / 16] = sqrtf(sum);
}
