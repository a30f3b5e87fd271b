// Kernels that test, compare and choose among their pointers. plan/pointers_test.cc launches them.

// `squares` is optional.
__global__ void doubles(int* y, int* squares, const int* x) {
  const int v = x[threadIdx.x];
  y[threadIdx.x] = 2 * v;
  if (squares != nullptr) squares[threadIdx.x] = v * v;
}

__global__ void gather(int* y, const int* x, const int* ids) {
  y[threadIdx.x] = x[ids[threadIdx.x]];
}

// Reads one element on each side of those that it is pointed at.
__global__ void slopes(int* y, const int* x) {
  const int i = threadIdx.x;
  y[i] = x[i + 1] - x[i - 1];
}

__global__ void increment(int* begin, int* end) {
  for (int* p = begin + threadIdx.x; p < end; p += 32) ++*p;
}

__global__ void sum(int* total, const int* begin, const int* end) {
  int value = 0;
  for (const int* p = begin; p != end; ++p) value += *p;
  *total = value;
}

__global__ void reverse(int* y, const int* begin, const int* end) {
  const int i = threadIdx.x;
  if (i < end - begin) y[i] = end[-1 - i];
}

__global__ void count_down(int* begin, int* end) {
  for (int* p = end - 1 - threadIdx.x; p >= begin; p -= 32) *p = end - p;
}

// Works in place if it is given one pointer twice.
__global__ void negate(int* to, const int* from) {
  to[threadIdx.x] = to == from ? -to[threadIdx.x] : -from[threadIdx.x + 32];
}

template <int N>
struct Tensors {
  int* data[N];
  int sizes[N];
};

// Block b numbers the elements of tensor b.
template <int N>
__global__ void number(Tensors<N> t) {
  if (threadIdx.x < t.sizes[blockIdx.x]) t.data[blockIdx.x][threadIdx.x] = threadIdx.x + blockIdx.x;
}
template __global__ void number(Tensors<3>);
template __global__ void number(Tensors<100>);

struct Choices {
  const int* rows[3];
};

__global__ void pick(int* y, const unsigned char* which, Choices c) {
  y[threadIdx.x] = c.rows[which[threadIdx.x]][threadIdx.x];
}

struct Targets {
  int* rows[3];
};

__global__ void replace(Targets t, int* spare, int to) {
  t.rows[blockIdx.x] = spare;
  atomicAdd(t.rows[blockIdx.x + to], 1);
}

// As PyTorch's multi_tensor_apply does, this finds each block's work in tables of bytes.
struct Chunks {
  struct {
    int* data;
    short size;
  } tensors[2];
  unsigned char tensor_of[3];
  unsigned char chunk_of[3];
};

__global__ void chunks(Chunks c) {
  const auto& tensor = c.tensors[c.tensor_of[blockIdx.x]];
  const int i = c.chunk_of[blockIdx.x] * 32 + threadIdx.x;
  if (i < tensor.size) tensor.data[i] = i;
}
