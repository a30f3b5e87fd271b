// y[row][column] = max(y[row][column] + bias[column], 0), one element for each thread.
extern "C" __global__ void bias_relu(float* y, const float* bias, int rows, int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y;
  if (row < rows && column < columns) {
    y[row * columns + column] = fmaxf(y[row * columns + column] + bias[column], 0.0f);
  }
}
