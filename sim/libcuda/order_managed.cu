// A part of order.cu. It is a module of its own, since the kernels of a module with a __managed__
// variable all run early, and the other cases are to test those that do not.
__managed__ int total;
__device__ int calls;

__global__ void Total() { total = ++calls; }

int CountTwice(bool waits) {
  for (int i = 0; i < 2; ++i) Total<<<1, 1>>>();
  if (waits) cudaDeviceSynchronize();
  return total;
}
