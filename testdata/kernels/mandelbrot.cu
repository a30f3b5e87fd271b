// The iteration at which each point escapes, up to a cap, in double precision.
extern "C" __global__ void mandelbrot(int* y, int width, int height, double pitch, int cap) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col >= width || row >= height) return;
  double cr = -2.0 + col * pitch, ci = -1.0 + row * pitch, zr = 0.0, zi = 0.0;
  int count = 0;
  for (; count < cap; ++count) {
    if (zr * zr + zi * zi > 4.0) break;
    double next = zr * zr - zi * zi + cr;
    zi = 2.0 * zr * zi + ci;
    zr = next;
  }
  y[row * width + col] = count;
}
