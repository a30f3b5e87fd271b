// 2x2 maximum pooling of halves to height x width; grid z is the channel.
#include <cuda_fp16.h>
extern "C" __global__ void max_pool(const __half* x, __half* y, int height, int width) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col >= width || row >= height) return;
  const __half* p = x + ((blockIdx.z * height + row) * 2 * width + col) * 2;
  y[(blockIdx.z * height + row) * width + col] =
      __hmax(__hmax(p[0], p[1]), __hmax(p[2 * width], p[2 * width + 1]));
}
