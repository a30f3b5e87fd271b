// The next thread's flag picks its value or one's own; the arrays lie at offsets in shared memory.
extern "C" __global__ void shared_offsets(const unsigned char* flags, const double* x, double* y,
                                          unsigned flags_at, unsigned values_at) {
  extern __shared__ __align__(8) unsigned char memory[];
  unsigned char* flag = memory + flags_at;
  double* value = (double*)(memory + values_at);
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  flag[t] = flags[i];
  value[t] = x[i];
  __syncthreads();
  int next = t + 1 == blockDim.x ? 0 : t + 1;
  y[i] = flag[next] ? value[next] : value[t];
}
