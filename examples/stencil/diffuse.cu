// Each inner cell becomes the mean of its four neighbours.
extern "C" __global__ void diffuse(float* next, const float* now, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const int i = y * width + x;
  const bool is_inner = x > 0 && y > 0 && x < width - 1 && y < height - 1;
  next[i] = is_inner ? (now[i - 1] + now[i + 1] + now[i - width] + now[i + width]) / 4 : now[i];
}
