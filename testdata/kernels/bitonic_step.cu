// One compare-and-exchange step of a bitonic sort, in place; one thread per element.
extern "C" __global__ void bitonic_step(int* x, unsigned distance, unsigned run) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, partner = i ^ distance;
  if (partner < i) return;
  int a = x[i], b = x[partner];
  if ((a > b) == ((i & run) == 0)) x[i] = b, x[partner] = a;
}
