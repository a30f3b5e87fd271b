// A 3x3 convolution with zero padding; grid z is the output channel.
extern "C" __global__ void conv3x3(const float* x, const float* w, float* y, int channels,
                                   int height, int width) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col >= width || row >= height) return;
  float sum = 0.0f;
  for (int c = 0; c < channels; ++c)
    for (int dy = 0; dy < 3; ++dy)
      for (int dx = 0; dx < 3; ++dx) {
        int r = row + dy - 1, q = col + dx - 1;
        if (r >= 0 && r < height && q >= 0 && q < width)
          sum += x[(c * height + r) * width + q] * w[(blockIdx.z * channels + c) * 9 + dy * 3 + dx];
      }
  y[(blockIdx.z * height + row) * width + col] = sum;
}
