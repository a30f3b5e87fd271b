// Marks nodes as visited, and counts those that were not marked before.
extern "C" __global__ void atomic_exchange(const int* nodes, int* visited, unsigned* fresh, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  if (atomicExch(&visited[nodes[i]], 1) == 0) atomicAdd(fresh, 1u);
}
