// Kernels that call what the driver supplies, or wait in ways that no proof follows.
// cli/calls_test.py says what each must give.
#include <cassert>
#include <cstdio>

#define KERNEL extern "C" __global__ void

KERNEL formats(int n) {
  const int count =
      printf("%d|%5u|%-6x|%+.3f|%e|%c|%lld|%hd|%s|%.2s|%*d|%p|100%%|%q\n", -n, 7U, 255, 1.5f, 1e100,
             'z', 1LL << 40, 65537, n > 2 ? "many" : "few", "abc", n, 8, nullptr);
  printf("%d arguments\n", count);
}

// The loop makes each block slow enough to be worth a thread of its own.
KERNEL ordered(int* y) {
  unsigned hash = threadIdx.x;
  for (int i = 0; i < 20000; ++i) hash = hash * hash + i;
  __shared__ int tile[64];
  tile[threadIdx.x] = hash;
  if (threadIdx.x % 31 == 0) printf("block %d thread %d\n", blockIdx.x, threadIdx.x);
  __syncthreads();
  y[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
}

KERNEL names(const char* text, int skipped) { printf("%.4s\n", text + skipped); }
KERNEL whole_name(const char* text) { printf("%s\n", text); }

KERNEL even(float* y, int n) {
  assert(y != nullptr);
  assert(n % 2 == 0);
  y[threadIdx.x] = n;
}

KERNEL below(int n) {
  for (int i = 0; i < n; ++i) assert(blockIdx.x * 64 + threadIdx.x + i < 130);
}

// Each row sums the table's entries that its keys name.
template <bool kChecksSign>
__device__ void Gather(const int* keys, const float* table, float* y, int count, int size) {
  float sum = 0;
  for (int i = 0; i < count; ++i) {
    const int key = keys[threadIdx.x * count + i];
    assert(key < size && (!kChecksSign || key >= 0));
    sum += table[key];
  }
  y[threadIdx.x] = sum;
}
KERNEL gather(const int* keys, const float* table, float* y, int count, int size) {
  Gather<true>(keys, table, y, count, size);
}
KERNEL gather_any_sign(const int* keys, const float* table, float* y, int count, int size) {
  Gather<false>(keys, table, y, count, size);
}

KERNEL checks_too_late(const unsigned* keys, float* y) {
  const unsigned key = keys[0];
  y[key] = 1;
  assert(key < 64);
}

KERNEL races_first(const int* keys, int* y) {
  y[0] = threadIdx.x;
  assert(keys[0] == threadIdx.x);
}

// With `shift`, a thread relies on its neighbour's assert.
KERNEL after_barrier(const unsigned* keys, const float* table, float* y, int shift) {
  __shared__ float tile[64];
  const unsigned key = keys[threadIdx.x];
  assert(key < 64);
  tile[threadIdx.x] = table[key];
  __syncthreads();
  y[threadIdx.x] = tile[key] + (shift != 0 ? table[keys[(threadIdx.x + shift) % 64]] : 0);
}

KERNEL allocates(int** slots, int bytes, int ints) {
  int* own = slots[threadIdx.x] = static_cast<int*>(malloc(bytes));
  for (int i = 0; own != nullptr && i < ints; ++i) own[i] = 10 * threadIdx.x + i;
}
KERNEL releases(int** slots, int* y) {
  int* own = slots[threadIdx.x];
  y[threadIdx.x] = own != nullptr ? own[3] : -1;
  free(own);
}

// A barrier that a register names, and one that diverged lanes reach.
KERNEL numbered(int* y, int barrier, int threads) {
  __shared__ int tile[128];
  tile[threadIdx.x] = threadIdx.x;
  asm volatile("bar.sync %0, %1;" ::"r"(barrier + threadIdx.x / 64), "r"(threads) : "memory");
  y[threadIdx.x] = tile[threadIdx.x ^ 32];
}

// Each round, a thread takes the value that the next warp has stored.
KERNEL arrives(int* y, int rounds, int hurries) {
  __shared__ int tile[96];
  __shared__ unsigned long long barrier;
  const unsigned address = __cvta_generic_to_shared(&barrier);
  const auto meet = [&] {
    asm volatile(
        "{ .reg .b64 token; .reg .pred done; mbarrier.arrive.shared.b64 token, [%0];"
        "again: mbarrier.test_wait.shared.b64 done, [%0], token; @!done bra again; }" ::"r"(address)
        : "memory");
  };
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 96;" ::"r"(address) : "memory");
  }
  tile[threadIdx.x] = 0;
  __syncthreads();
  int value = threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    tile[threadIdx.x] = value;
    if (hurries == 0) meet();
    value = tile[(threadIdx.x + 32) % 96] + 100;
    if (hurries == 0) meet();
  }
  y[threadIdx.x] = value;
}

KERNEL shares_heap(int** slots) { *slots[0] = threadIdx.x; }
KERNEL fetches(float* y, cudaTextureObject_t texture) { y[0] = tex1Dfetch<float>(texture, 0); }
