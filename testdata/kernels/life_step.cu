// One generation of Conway's Life on a torus.
extern "C" __global__ void life_step(const unsigned char* cells, unsigned char* next, int width,
                                     int height) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col >= width || row >= height) return;
  int around = 0, self = cells[row * width + col];
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      around += cells[(row + dy + height) % height * width + (col + dx + width) % width];
  next[row * width + col] = around == 3 || (self && around == 4);
}
