// Programs for exec_test.py, chosen by the first argument. None of them looks at an error code.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

template <typename T>
__global__ void add_one(T* y, const T* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + 1;  // ADD
}

__global__ void add_step(int* y, int step) { y[threadIdx.x] += step; }

__global__ void gather(int* y, const int* x, const int* ids) { y[threadIdx.x] = x[ids[threadIdx.x]]; }

__global__ void scatter(int* y, const int* ids) { y[ids[threadIdx.x]] = threadIdx.x; }

__global__ void look_back(int* y, const int* middle) { y[threadIdx.x] = middle[threadIdx.x - 32L]; }

__global__ void follow(int** table) { table[0][threadIdx.x] = 7; }

__global__ void make_counter(int** table) { *table = new int(0); }
__global__ void count_up(int** table, int* y) { *y = ++**table; }

// Free of races only because all threads load the same shift.
__global__ void rotate(int* y, const int* shift) { y[(threadIdx.x + *shift) % 64] = threadIdx.x; }

__constant__ int constant_count;
__global__ void fill_constant(int* y) {
  if (threadIdx.x < constant_count) y[threadIdx.x] = 5;
}

__constant__ int* constant_pointer;
__global__ void follow_constant() { constant_pointer[threadIdx.x] = 7; }

__device__ int device_count;
__global__ void fill_device(int* y) {
  if (threadIdx.x < device_count) y[threadIdx.x] = 5;
}

__device__ int table[64];
__global__ void through_both(int* alias) { alias[threadIdx.x] = table[63 - threadIdx.x] + 1; }

// Only half of the tile is written. `kept` threads keep what they load from it.
__global__ void half_tile(int* y, const int* kept) {
  __shared__ volatile int tile[64];
  if (threadIdx.x < 32) tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const int value = tile[threadIdx.x];
  y[threadIdx.x] = value & ((int(threadIdx.x) - *kept) >> 31);
}

// Odd lanes make one more trip, whose shuffle names lanes that are not there.
__global__ void uneven_trips(int* y, int trips) {
  for (int trip = 0; trip < trips + threadIdx.x % 2; ++trip) y[threadIdx.x] = __shfl_xor_sync(~0U, trip, 1);
}

// Device memory that holds first, first + step, and so on.
int* Counting(int count, int first = 0, int step = 1) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = first + i * step;
  int* data;
  cudaMalloc(&data, count * sizeof(int));
  cudaMemcpy(data, values.data(), count * sizeof(int), cudaMemcpyHostToDevice);
  return data;
}

void Print(const int* element) {
  int value = -1;
  cudaMemcpy(&value, element, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%d\n", value);
}

int main(int argc, char** argv) {
  const std::string name = argv[1];
  const int n = argc > 2 ? std::atoi(argv[2]) : 0;
  int* x = Counting(64);
  int* y = Counting(64, 0, 0);
  if (name == "add") add_one<<<2, 64>>>(y, x, n);
  if (name == "gather") gather<<<1, 64>>>(y, x, Counting(64, n, -1));
  if (name == "scatter") scatter<<<1, 64>>>(y, Counting(64, 0, n));
  if (name == "look_back") look_back<<<1, 64>>>(y, x + n);
  if (name == "null") add_one<int><<<1, 64>>>(y, nullptr, n);
  if (name == "half_tile") half_tile<<<1, 64>>>(y, Counting(1, n));
  if (name == "uneven") uneven_trips<<<1, 32>>>(y, n);
  if (name == "unwritten") {
    cudaMalloc(&x, 64 * sizeof(int));
    cudaMemset(x, 0, 32 * sizeof(int));
    add_one<<<1, 64>>>(y, x, n);
  }
  if (name == "freed") {
    cudaFree(x);
    add_one<<<1, 64>>>(y, x, n);
  }
  if (name == "follow") {
    int** pointers;
    cudaMalloc(&pointers, sizeof y);
    cudaMemcpy(pointers, &y, sizeof y, cudaMemcpyHostToDevice);
    follow<<<1, n>>>(pointers);
  }
  if (name == "follow_constant") {
    cudaMemcpyToSymbol(constant_pointer, &y, sizeof y);
    follow_constant<<<1, n>>>();
  }
  if (name == "constant") {
    cudaMemcpyToSymbol(constant_count, &n, sizeof n);
    fill_constant<<<1, 128>>>(y);
  }
  if (name == "device") {
    cudaMemcpyToSymbol(device_count, &n, sizeof n);
    fill_device<<<1, 128>>>(y);
  }
  if (name == "alias") {
    int* alias;
    cudaGetSymbolAddress(reinterpret_cast<void**>(&alias), table);
    through_both<<<1, 64>>>(alias);
  }
  if (name == "repeat") {
    for (int i = 0; i < 3; ++i) add_one<<<1, 64>>>(y, x, 64);
    Print(y + 63);
    cudaMemset(x, 0, 64 * sizeof(int));
    add_one<<<1, 64>>>(y, x, 64);
    Print(y + 63);
    cudaMemset(y, 0, 64 * sizeof(int));
    add_one<<<1, 64>>>(y, x, 64);
    for (int i = 0; i < 3; ++i) add_one<<<1, 64>>>(y, y, 64);
  }
  if (name == "heap") {
    int** pointers;
    cudaMalloc(&pointers, sizeof y);
    make_counter<<<1, 1>>>(pointers);
    for (int i = 0; i < 3; ++i) count_up<<<1, 1>>>(pointers, y + 63);
  }
  if (name == "rotate") {
    for (int i = 0; i < n; ++i) rotate<<<1, 64>>>(y, x + 1);
  }
  if (name == "growing") {
    for (int count = 61; count <= n; ++count) add_one<<<2, 64>>>(y, x, count);
  }
  if (name == "steps") {
    for (int step = 0; step < n; ++step) add_step<<<1, 64>>>(y, step);
  }
  if (name == "texture") {
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, nullptr, nullptr, nullptr);
  }
  if (name == "unawaited") {
    add_one<<<2, 64>>>(y, x, n);
    return 0;
  }
  Print(y + 63);
  cudaFree(y);
  if (name == "crash") std::abort();
  return name == "status" ? n : 0;
}
