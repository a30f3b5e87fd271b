// An ordinary CUDA program: client SCENARIO. libcudart_test.py compiles it with nvcc.
#include <cuda_occupancy.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#define CHECK(condition)                                             \
  if (!(condition)) {                                                \
    std::fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
    std::_Exit(1);                                                   \
  }
#define OK(call) CHECK((call) == cudaSuccess)
#define FAILS(call, error) CHECK((call) == cudaError##error)

__constant__ int factor = 3;
__device__ int table[2] = {10, 20};
__managed__ int counter = 5;

__global__ void __launch_bounds__(256) Add(int* x, int amount) {
  x[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void Scale(int* x) { *x = *x * factor + table[1]; }

__global__ void Count() { atomicAdd(&counter, 1); }

// It has static and dynamic shared memory, and enough registers to limit its occupancy.
__global__ void Greedy(float* x) {
  __shared__ float fixed[300];
  extern __shared__ float staged[];
  float kept[72];
#pragma unroll
  for (int i = 0; i < 72; ++i) kept[i] = x[i * 32 + threadIdx.x];
  fixed[threadIdx.x] = staged[threadIdx.x] = kept[0];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 72; ++i) x[i * 32 + threadIdx.x] = kept[71 - i] + fixed[0] + staged[0];
}

__device__ __noinline__ int Deep(int depth, int* x) { return depth == 0 ? *x : Deep(depth - 1, x) + Deep(0, x) + 1; }

__global__ void Recurse(int* x) { *x = Deep(100, x); }

__global__ void Fetch(float* x, cudaTextureObject_t texture) { *x = tex1Dfetch<float>(texture, 0); }

namespace {

// 256 of them on the device, which start as 0.
struct Numbers {
  Numbers() {
    OK(cudaMalloc(&x, 1024));
    OK(cudaMemset(x, 0, 1024));
    OK(cudaStreamSynchronize(nullptr));
  }
  ~Numbers() { cudaFree(x); }
  int At(int index) const {
    int value = 0;
    OK(cudaMemcpy(&value, x + index, 4, cudaMemcpyDeviceToHost));
    return value;
  }

  int* x;
};

void Devices() {
  int number = -1;
  if (cudaGetDeviceCount(&number) != cudaSuccess) {
    std::printf("%d devices: %s\n", number, cudaGetErrorName(cudaGetLastError()));
    return;
  }
  cudaDeviceProp p;
  FAILS(cudaGetDeviceProperties(&p, 1), InvalidDevice);
  OK(cudaGetDeviceProperties(&p, 0));
  CHECK(p.maxThreadsDim[2] == 64 && p.maxGridSize[1] == 65535 && p.warpSize == 32);
  CHECK(p.cooperativeLaunch && p.concurrentManagedAccess && p.memoryPoolsSupported);
  CHECK(!p.pageableMemoryAccess);
  cudaFuncAttributes add;
  OK(cudaFuncGetAttributes(&add, Add));
  CHECK(add.maxThreadsPerBlock == 256);
  std::printf("%s %d.%d: PTX %d, binary %d\n", p.name, p.major, p.minor, add.ptxVersion,
              add.binaryVersion);

  char bus[16];
  OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  OK(cudaDeviceGetByPCIBusId(&number, bus));
  unsigned flags = 0;
  OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  OK(cudaGetDeviceFlags(&flags));
  CHECK(flags == (cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
  size_t limit = 0;
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 2040));
  OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  CHECK(limit == 2048);
  void* entry = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuDeviceGetCount", &entry, 12000, cudaEnableDefault));
  CHECK(reinterpret_cast<int (*)(int*)>(entry)(&number) == 0 && number == 1);
}

void Errors() {
  FAILS(cudaSetDevice(3), InvalidDevice);
  OK(cudaSetDevice(0));
  std::thread([] { OK(cudaPeekAtLastError()); }).join();
  FAILS(cudaPeekAtLastError(), InvalidDevice);
  FAILS(cudaGetLastError(), InvalidDevice);
  OK(cudaGetLastError());
  CHECK(std::strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory") == 0);
  CHECK(std::strcmp(cudaGetErrorName(cudaError_t(10)), "unrecognized error code") == 0);
  void* pointer = &pointer;
  FAILS(cudaMalloc(&pointer, size_t{1} << 50), MemoryAllocation);
  OK(cudaMalloc(&pointer, 0));
  CHECK(pointer == nullptr);
  FAILS(cudaMemcpy(&pointer, &pointer, 1, cudaMemcpyKind(7)), InvalidMemcpyDirection);
  FAILS(cudaGetSymbolAddress(&pointer, static_cast<const void*>("factor")), InvalidSymbol);
  cudaFuncAttributes attributes;
  FAILS(cudaFuncGetAttributes(&attributes, Errors), InvalidDeviceFunction);
}

void Launches() {
  Numbers n;
  Add<<<2, 128>>>(n.x, 1);
  // The inner launch takes its own configuration, and leaves the outer one's.
  Add<<<1, 256>>>(n.x, (Add<<<1, 1>>>(n.x, 10), 2));
  int amount = 100;
  void* arguments[] = {&n.x, &amount};
  OK(cudaLaunchKernel(Add, 1, 2, arguments));
  OK(cudaLaunchCooperativeKernel(Add, 3, 1, arguments));
  cudaKernel_t kernel;
  cudaFunction_t function;
  OK(cudaGetKernel(&kernel, Add));
  OK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(Add)));
  OK(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, arguments));
  OK(cudaLaunchKernel(static_cast<const void*>(function), 1, 1, arguments));
  const cudaLaunchConfig_t configuration = {4, 1};
  OK(cudaLaunchKernelEx(&configuration, Add, n.x, 1000));
  CHECK(n.At(0) == 1413 && n.At(2) == 1103 && n.At(3) == 1003 && n.At(255) == 3);
  const char* name = nullptr;
  OK(cudaFuncGetName(&name, Add));
  CHECK(std::strcmp(name, "_Z3AddPii") == 0);
  Add<<<0, 32>>>(n.x, 1);
  FAILS(cudaGetLastError(), InvalidConfiguration);
}

void Variables() {
  Numbers n;
  const int values[] = {7, 100};
  Scale<<<1, 1>>>(n.x);
  OK(cudaMemcpyToSymbol(factor, values, 4));
  OK(cudaMemcpyToSymbolAsync(table, values + 1, 4, 4));
  Scale<<<1, 1>>>(n.x);
  CHECK(n.At(0) == 20 * 7 + 100);
  int read[2];
  size_t bytes = 0;
  OK(cudaGetSymbolSize(&bytes, table));
  OK(cudaMemcpyFromSymbol(read, table, bytes));
  CHECK(read[0] == 10 && read[1] == 100);

  counter += 10;
  Count<<<1, 3>>>();
  OK(cudaMemcpyFromSymbol(read, counter, 4));
  CHECK(counter == 18 && read[0] == 18);
}

void Reset() {
  const int seven = 7;
  OK(cudaMemcpyToSymbol(factor, &seven, 4));
  counter = 0;
  std::thread([] { OK(cudaDeviceReset()); }).join();
  int read = 0;
  OK(cudaMemcpyFromSymbol(&read, factor, 4));
  Count<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
  CHECK(read == 3 && counter == 6);
}

void Copies() {
  // Layers of 3 rows of 4 bytes, each of which holds its index.
  char box[2][3][4], back[2][3][4] = {};
  for (int i = 0; i < 24; ++i) (&box[0][0][0])[i] = static_cast<char>(i);
  cudaPitchedPtr device;
  OK(cudaMalloc3D(&device, {4, 3, 2}));
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = {box, 4, 4, 3};
  copy.dstPtr = device;
  copy.extent = {4, 3, 2};
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  OK(cudaMemset3D(device, 50, {1, 2, 2}));
  OK(cudaMemset2D(static_cast<char*>(device.ptr) + 3, device.pitch, 60, 1, 2));
  OK(cudaMemcpy2D(back, 4, device.ptr, device.pitch, 4, 6, cudaMemcpyDeviceToHost));
  CHECK(back[1][1][0] == 50 && back[1][2][0] == 20 && back[0][1][3] == 60 && back[0][2][3] == 11);
  copy = {nullptr, {1, 2, 1}, device, nullptr, {0, 1, 0}, {back, 4, 4, 3}, {2, 1, 1}, cudaMemcpyDefault};
  OK(cudaMemcpy3D(&copy));
  CHECK(back[0][1][0] == 21 && back[0][1][1] == 22 && back[0][1][2] == 6);

  Numbers n;
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  const int values[] = {1, 2};
  void* to[] = {n.x + 5, n.x + 9};
  const void* from[] = {values + 1, values};
  size_t sizes[] = {4, 8}, first = 0;
  cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrderDuringApiCall};
  OK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, stream));
  OK(cudaMemcpyPeer(n.x, 0, n.x + 9, 0, 4));
  CHECK(n.At(5) == 2 && n.At(10) == 2 && n.At(0) == 1);
  OK(cudaFree(device.ptr));
}

cudaMemoryType TypeOf(const void* pointer) {
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

void Memory() {
  int *managed, *pinned, *mapped, *pooled, local = 0;
  OK(cudaMallocManaged(&managed, 4));
  OK(cudaHostAlloc(&pinned, 4, cudaHostAllocMapped));
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  OK(cudaMallocAsync(&pooled, 4, nullptr));
  CHECK(TypeOf(managed) == cudaMemoryTypeManaged && TypeOf(pinned) == cudaMemoryTypeHost);
  CHECK(TypeOf(pooled) == cudaMemoryTypeDevice && TypeOf(&local) == cudaMemoryTypeUnregistered);
  *managed = 1;
  *pinned = 2;
  Add<<<1, 1>>>(managed, 10);
  Add<<<1, 1>>>(mapped, 20);
  OK(cudaMemcpyAsync(pooled, managed, 4, cudaMemcpyDefault));
  OK(cudaMemcpyAsync(&local, pooled, 4, cudaMemcpyDeviceToHost));
  OK(cudaFreeAsync(pooled, nullptr));
  OK(cudaDeviceSynchronize());
  CHECK(*managed == 11 && *pinned == 22 && local == 11);
  OK(cudaFree(managed));
  OK(cudaFreeHost(pinned));
}

void Graphs() {
  Numbers n;
  cudaGraph_t graph;
  cudaGraphNode_t set, copy, add, scale;
  OK(cudaGraphCreate(&graph, 0));
  const cudaMemsetParams ones = {n.x, 0, 1, 4, 256, 1};
  OK(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &ones));
  const int values[] = {4, 5};
  OK(cudaGraphAddMemcpyNodeToSymbol(&copy, graph, &set, 1, factor, values, 4, 0, cudaMemcpyHostToDevice));
  int amount = 2;
  void* arguments[] = {&n.x, &amount};
  cudaKernelNodeParams launch = {reinterpret_cast<void*>(Add), 1, 2, 0, arguments}, held;
  OK(cudaGraphAddKernelNode(&add, graph, &copy, 1, &launch));
  cudaGraphNodeParams any = {cudaGraphNodeTypeKernel};
  any.kernel = {reinterpret_cast<void*>(Scale), 1, 1, 0, arguments};
  OK(cudaGraphAddNode(&scale, graph, &add, nullptr, 1, &any));
  OK(cudaGraphKernelNodeGetParams(add, &held));
  CHECK(held.func == launch.func && held.blockDim.x == 2);
  cudaMemcpy3DParms held_copy;
  OK(cudaGraphMemcpyNodeGetParams(copy, &held_copy));
  CHECK(held_copy.srcPtr.ptr == values && held_copy.kind == cudaMemcpyHostToDevice);

  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, nullptr));
  CHECK(n.At(0) == 3 * 4 + 20);
  amount = 9;
  OK(cudaGraphExecKernelNodeSetParams(executable, add, &launch));
  OK(cudaGraphExecMemcpyNodeSetParamsToSymbol(executable, copy, factor, values + 1, 4, 0, cudaMemcpyHostToDevice));
  OK(cudaGraphLaunch(executable, nullptr));
  CHECK(n.At(0) == 10 * 5 + 20);
}

// The legacy stream cannot be captured, and a thread's own default stream can.
void Capture() {
  Numbers n;
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  const cudaStream_t stream = nullptr;
#else
  const cudaStream_t stream = cudaStreamPerThread;
  CHECK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal) != cudaSuccess);
#endif
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  Add<<<1, 1, 0, stream>>>(n.x, 3);
  OK(cudaMemcpyAsync(n.x + 1, n.x, 4, cudaMemcpyDeviceToDevice, stream));
  OK(cudaStreamEndCapture(stream, &graph));
  CHECK(n.At(0) == 0);
  cudaGraphInstantiateParams request = {cudaGraphInstantiateFlagUpload, stream, nullptr, cudaGraphInstantiateError};
  OK(cudaGraphInstantiateWithParams(&executable, graph, &request));
  CHECK(request.result_out == cudaGraphInstantiateSuccess);
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, stream));
  CHECK(n.At(1) == 6);
}

void Threads() {
  std::thread threads[8];
  for (int i = 0; i < 8; ++i) {
    threads[i] = std::thread([i] {
      Numbers n;
      for (int round = 0; round < 10; ++round) Add<<<1, i + 1, 0, cudaStreamPerThread>>>(n.x, i);
      OK(cudaStreamSynchronize(cudaStreamPerThread));
      CHECK(n.At(i) == 10 * i && n.At(i + 1) == 0);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void HostFunctions() {
  cudaError_t inner = cudaSuccess;
  const cudaHostFn_t call_cuda = [](void* result) { *static_cast<cudaError_t*>(result) = cudaFree(nullptr); };
  OK(cudaLaunchHostFunc(nullptr, call_cuda, &inner));
  OK(cudaDeviceSynchronize());
  FAILS(inner, NotPermitted);
}

template <typename Kernel>
void CompareOccupancy(Kernel kernel, const cudaOccDeviceState& state) {
  cudaDeviceProp properties;
  cudaFuncAttributes attributes;
  OK(cudaGetDeviceProperties(&properties, 0));
  OK(cudaFuncGetAttributes(&attributes, kernel));
  const cudaOccDeviceProp device(properties);
  const cudaOccFuncAttributes function(attributes);
  for (const int threads : {1, 32, 33, 96, 200, 256, 640, 672, 1024, 1025}) {
    for (const size_t shared : {0, 1, 3000, 7169, 24000, 49153, 90000, 300000}) {
      cudaOccResult expected;
      int blocks = -1;
      CHECK(cudaOccMaxActiveBlocksPerMultiprocessor(&expected, &device, &function, &state, threads, shared) == CUDA_OCC_SUCCESS);
      OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared));
      CHECK(blocks == expected.activeBlocksPerMultiprocessor);
    }
    for (const int blocks : {1, 2, 5, 40}) {
      size_t expected = 0, bytes = 0;
      const bool fits = cudaOccAvailableDynamicSMemPerBlock(&expected, &device, &function, &state, blocks, threads) == CUDA_OCC_SUCCESS;
      CHECK(fits == (cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, kernel, blocks, threads) == cudaSuccess));
      CHECK(bytes == expected);
    }
  }
}

void Occupancy() {
  cudaFuncAttributes greedy;
  OK(cudaFuncGetAttributes(&greedy, Greedy));
  CHECK(greedy.numRegs > 64 && greedy.sharedSizeBytes >= 1200);
  cudaOccDeviceState state;
  CompareOccupancy(Add, state);
  OK(cudaFuncSetAttribute(Greedy, cudaFuncAttributeMaxDynamicSharedMemorySize, 95000));
  for (const int preference : {0, 1, 2, 3}) {
    state.cacheConfig = cudaOccCacheConfig(preference);
    OK(cudaFuncSetCacheConfig(Greedy, cudaFuncCache(preference)));
    CompareOccupancy(Greedy, state);
  }
  for (const int carveout : {0, 10, 60, 100}) {
    state.carveoutConfig = carveout;
    OK(cudaFuncSetAttribute(Greedy, cudaFuncAttributePreferredSharedMemoryCarveout, carveout));
    CompareOccupancy(Greedy, state);
  }
}

void Refusals() {
  Numbers n;
  Add<<<1, 2048>>>(n.x, 1);
  FAILS(cudaGetLastError(), InvalidConfiguration);
  Add<<<1, 512>>>(n.x, 1);
  FAILS(cudaGetLastError(), InvalidValue);
  Greedy<<<1, 1024>>>(nullptr);
  FAILS(cudaGetLastError(), LaunchOutOfResources);
  Add<<<1, 1, size_t{1} << 32>>>(n.x, 1);
  FAILS(cudaGetLastError(), InvalidValue);
  int amount = 1;
  void* arguments[] = {&n.x, &amount};
  FAILS(cudaLaunchCooperativeKernel(Add, 5000, 32, arguments), CooperativeLaunchTooLarge);
  cudaGraph_t graph;
  cudaGraphNode_t node;
  const cudaKernelNodeParams launch = {reinterpret_cast<void*>(Add), 5000, 32, 0, arguments};
  cudaLaunchAttributeValue cooperative;
  cooperative.cooperative = 1;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  FAILS(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeCooperative, &cooperative), CooperativeLaunchTooLarge);
  FAILS(cudaLaunchKernel(Refusals, 1, 1, arguments), InvalidDeviceFunction);
  FAILS(cudaMemcpyToSymbol(table, &amount, 4, 6), InvalidValue);
  FAILS(cudaMemcpy2D(n.x, 4, n.x + 8, 4, 8, 2, cudaMemcpyDeviceToDevice), InvalidPitchValue);
  CHECK(n.At(0) == 0);
}

void Lacks() {
  cudaArray_t array;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  CHECK(format.x == 32 && format.f == cudaChannelFormatKindFloat);
  FAILS(cudaMallocArray(&array, &format, 4), NotSupported);
  OK(cudaDeviceSynchronize());
  cudaGetLastError();
  Fetch<<<1, 1>>>(nullptr, 0);
  FAILS(cudaGetLastError(), NotSupported);
}

void Stack() {
  {
    Numbers n;
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
    Recurse<<<1, 1>>>(n.x);
    CHECK(n.At(0) == 100);
  }
  OK(cudaDeviceReset());
  Numbers n;
  Recurse<<<1, 1>>>(n.x);
  CHECK(cudaDeviceSynchronize() != cudaSuccess);
}

void Fault() {
  Numbers n;
  Add<<<2, 256>>>(n.x, 1);
  OK(cudaGetLastError());
  FAILS(cudaDeviceSynchronize(), IllegalAddress);
  FAILS(cudaGetLastError(), IllegalAddress);
  std::thread([&] { FAILS(cudaMemset(n.x, 0, 4), IllegalAddress); }).join();
}

// It uses CUDA before main and after it.
struct Static {
  Static() {
    if (std::getenv("USE_STATIC") == nullptr) return;
    numbers = new Numbers;
    Add<<<1, 1>>>(numbers->x, 1);
  }
  ~Static() {
    if (numbers == nullptr) return;
    Add<<<1, 1>>>(numbers->x, 2);
    std::printf("at exit: %d\n", numbers->At(0));
    delete numbers;
  }

  Numbers* numbers = nullptr;
} the_static;

}  // namespace

int main(int, char** arguments) {
#define SCENARIO(name) \
  if (std::strcmp(arguments[1], #name) == 0) return name(), 0;
  SCENARIO(Capture)
  SCENARIO(Copies)
  SCENARIO(Devices)
  SCENARIO(Errors)
  SCENARIO(Fault)
  SCENARIO(Graphs)
  SCENARIO(HostFunctions)
  SCENARIO(Lacks)
  SCENARIO(Launches)
  SCENARIO(Memory)
  SCENARIO(Occupancy)
  SCENARIO(Refusals)
  SCENARIO(Reset)
  SCENARIO(Stack)
  SCENARIO(Threads)
  SCENARIO(Variables)
  return 2;
}
