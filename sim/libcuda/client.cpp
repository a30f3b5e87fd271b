// An ordinary Driver API program: client SCENARIO CUBIN. It needs the real cuda.h, so
// libcuda_test.py compiles it.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>

#define CHECK(condition)                                             \
  if (!(condition)) {                                                \
    std::fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
    std::exit(1);                                                    \
  }
#define OK(call) CHECK((call) == CUDA_SUCCESS)
#define FAILS(call, error) CHECK((call) == CUDA_ERROR_##error)

namespace {

const char* cubin;

// A context with the module loaded, and 256 zeros.
struct Session {
  Session() {
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuModuleLoad(&module, cubin));
    OK(cuModuleGetFunction(&add, module, "add"));
    OK(cuModuleGetFunction(&scale, module, "scale"));
    OK(cuMemAlloc(&x, 1024));
    OK(cuMemsetD32(x, 0, 256));
  }
  ~Session() {
    cuMemFree(x);
    cuModuleUnload(module);
    OK(cuDevicePrimaryCtxRelease(0));
  }

  CUresult Add(CUdeviceptr to, int amount, unsigned grid, unsigned block, CUstream stream = {}) {
    void* arguments[] = {&to, &amount};
    return cuLaunchKernel(add, grid, 1, 1, block, 1, 1, 0, stream, arguments, nullptr);
  }
  int At(int index) const {
    int value = 0;
    OK(cuMemcpyDtoH(&value, x + 4 * index, 4));
    return value;
  }

  CUcontext context;
  CUmodule module;
  CUfunction add, scale;
  CUdeviceptr x;
};

void Devices() {
  int number = 0;
  FAILS(cuDeviceGetCount(&number), NOT_INITIALIZED);
  OK(cuInit(0));
  CUdevice device;
  FAILS(cuDeviceGet(&device, 1), INVALID_DEVICE);
  OK(cuDeviceGet(&device, 0));
  char name[64];
  OK(cuDeviceGetName(name, sizeof name, device));
  OK(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device));
  std::printf("%s %d\n", name, number);
  const char* text = nullptr;
  OK(cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &text));
  CHECK(std::strcmp(text, "CUDA_ERROR_OUT_OF_MEMORY") == 0);

  void* address = nullptr;
  CUdriverProcAddressQueryResult status;
  OK(cuGetProcAddress("cuMemAlloc", &address, 12000, 0, &status));
  CHECK(address == reinterpret_cast<void*>(cuMemAlloc));
  OK(cuGetProcAddress("cuCtxSynchronize", &address, 12000, 0, &status));
  CHECK(address == reinterpret_cast<void*>(cuCtxSynchronize));
  OK(cuGetProcAddress("cuCtxSynchronize", &address, 13000, 0, &status));
  CHECK(address != nullptr && address != reinterpret_cast<void*>(cuCtxSynchronize));
  OK(cuGetProcAddress("cuGraphLaunch", &address, 9000, 0, &status));
  CHECK(address == nullptr && status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  OK(cuGetProcAddress("cuNothing", &address, 12000, 0, &status));
  CHECK(status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  FAILS(cuGetProcAddress("cuInit", &address, 99000, 0, &status), INVALID_VALUE);
}

void Contexts() {
  CUdeviceptr memory;
  OK(cuInit(0));
  FAILS(cuMemAlloc(&memory, 4), INVALID_CONTEXT);
  {
    Session s;
    std::thread([&] { FAILS(cuMemAlloc(&memory, 4), INVALID_CONTEXT); }).join();
    CUcontext other, current;
#if CUDA_VERSION >= 13000
    OK(cuCtxCreate(&other, nullptr, 0, 0));
#else
    OK(cuCtxCreate(&other, 0, 0));
#endif
    FAILS(s.Add(s.x, 1, 1, 1), INVALID_HANDLE);
    OK(cuCtxPopCurrent(&current));
    CHECK(current == other);
    OK(s.Add(s.x, 1, 1, 1));
    OK(cuCtxPushCurrent(other));
    OK(cuCtxDestroy(other));
    OK(cuCtxGetCurrent(&current));
    CHECK(current == s.context && s.At(0) == 1);
    FAILS(cuCtxDestroy(s.context), INVALID_CONTEXT);
  }
  FAILS(cuMemAlloc(&memory, 4), CONTEXT_IS_DESTROYED);
  FAILS(cuDevicePrimaryCtxRelease(0), INVALID_CONTEXT);
}

void Memory() {
  Session s;
  CUdeviceptr y;
  FAILS(cuMemAlloc(&y, 0), INVALID_VALUE);
  FAILS(cuMemAlloc(&y, size_t{1} << 50), OUT_OF_MEMORY);
  OK(cuMemAlloc(&y, 8));
  OK(cuMemsetD16(y, 0x0102, 4));
  FAILS(cuMemsetD32(y + 2, 0, 1), INVALID_VALUE);
  FAILS(cuMemcpyDtoD(s.x, y, 9), INVALID_VALUE);
  OK(cuMemcpyDtoD(s.x + 4, y, 8));
  FAILS(cuMemFree(y + 4), INVALID_VALUE);
  OK(cuMemFree(y));
  FAILS(cuMemFree(y), INVALID_VALUE);
  CHECK(s.At(2) == 0x01020102 && s.At(3) == 0);
}

void Launches() {
  Session s;
  OK(s.Add(s.x, 5, 2, 128));
  CHECK(s.At(255) == 5);
  FAILS(s.Add(s.x, 5, 1, 129), INVALID_VALUE);
  FAILS(s.Add(s.x, 5, 0, 1), INVALID_VALUE);
  struct {
    CUdeviceptr x;
    int amount;
  } packed{s.x, 2};
  size_t size = 12;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  OK(cuLaunchKernel(s.add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  FAILS(cuLaunchKernel(s.add, 1, 1, 1, 1, 1, 1, 0, nullptr, extra, extra), INVALID_VALUE);
  FAILS(cuLaunchKernel(s.add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr), INVALID_VALUE);

  CUfunction stage;
  FAILS(cuModuleGetFunction(&stage, s.module, "absent"), NOT_FOUND);
  OK(cuModuleGetFunction(&stage, s.module, "stage"));
  int far = 20000;
  void* arguments[] = {&s.x, &far};
  FAILS(cuLaunchKernel(stage, 1, 1, 1, 2, 1, 1, 80008, nullptr, arguments, nullptr), INVALID_VALUE);
  FAILS(cuFuncSetAttribute(stage, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20),
        INVALID_VALUE);
  OK(cuFuncSetAttribute(stage, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 80008));
  OK(cuLaunchKernel(stage, 1, 1, 1, 2, 1, 1, 80008, nullptr, arguments, nullptr));
  CHECK(s.At(0) == 5 && s.At(1) == 7);
}

void Variables() {
  Session s;
  CUdeviceptr address;
  size_t bytes = 0;
  const int values[] = {7, 100};
  void* arguments[] = {&s.x};
  OK(cuLaunchKernel(s.scale, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(cuModuleGetGlobal(&address, &bytes, s.module, "factor"));
  OK(cuMemcpyHtoD(address, values, bytes));
  OK(cuModuleGetGlobal(&address, &bytes, s.module, "table"));
  OK(cuMemcpyHtoD(address, values, bytes));
  OK(cuLaunchKernel(s.scale, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(s.At(0) == 20 * 7 + 100);
  CUmodule module;
  FAILS(cuModuleLoadData(&module, "nonsense"), INVALID_IMAGE);
  FAILS(cuModuleLoadData(&module, ".version 8.0"), INVALID_PTX);
}

void Streams() {
  Session s;
  CUstream stream;
  CUevent start, end;
  int* pinned = nullptr;
  float time = 0;
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  OK(cuEventCreate(&start, 0));
  OK(cuEventCreate(&end, 0));
  OK(cuMemAllocHost(reinterpret_cast<void**>(&pinned), 4));
  FAILS(cuEventElapsedTime(&time, start, end), INVALID_HANDLE);
  *pinned = 4;
  OK(cuMemcpyHtoDAsync(s.x, pinned, 4, stream));
  OK(cuEventRecord(start, stream));
  OK(s.Add(s.x, 5, 1, 1, stream));
  OK(cuMemcpyDtoHAsync(pinned, s.x, 4, stream));
  OK(cuEventRecord(end, stream));
  CHECK(*pinned == 4);
  FAILS(cuEventElapsedTime(&time, start, end), NOT_READY);
  OK(cuEventSynchronize(end));
  OK(cuEventElapsedTime(&time, start, end));
  CHECK(*pinned == 9 && time > 0);
  OK(cuMemFreeHost(pinned));
  OK(cuEventDestroy(start));
  OK(cuEventDestroy(end));
  OK(cuStreamDestroy(stream));
  FAILS(cuStreamSynchronize(stream), INVALID_HANDLE);
}

void Graphs() {
  Session s;
  int amount = 1;
  void* arguments[] = {&s.x, &amount};
  CUDA_KERNEL_NODE_PARAMS add{s.add, 1, 1, 1, 1, 1, 1, 0, arguments};
  CUDA_KERNEL_NODE_PARAMS scale{s.scale, 1, 1, 1, 1, 1, 1, 0, arguments};
  CUgraph graph;
  CUgraphNode nodes[2];
  CUgraphExec executable;
  OK(cuGraphCreate(&graph, 0));
  OK(cuGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &add));
  const CUgraphNode twice[] = {nodes[0], nodes[0]};
  FAILS(cuGraphAddKernelNode(&nodes[1], graph, twice, 2, &scale), INVALID_VALUE);
  OK(cuGraphAddKernelNode(&nodes[1], graph, twice, 1, &scale));
  OK(cuGraphInstantiate(&executable, graph, 0));
  amount = 2;
  OK(cuGraphLaunch(executable, nullptr));
  OK(cuGraphExecKernelNodeSetParams(executable, nodes[0], &add));
  OK(cuGraphNodeSetEnabled(executable, nodes[1], 0));
  OK(cuGraphLaunch(executable, nullptr));
  CHECK(s.At(0) == 1 * 3 + 20 + 2);
  OK(cuGraphExecDestroy(executable));
  OK(cuGraphDestroy(graph));
}

template <int kOffset, CUresult kResult>
void Fault() {
  Session s;
  CUdeviceptr memory;
  OK(s.Add(s.x + kOffset, 1, 1, 1));
  CHECK(cuCtxSynchronize() == kResult);
  CHECK(cuMemAlloc(&memory, 4) == kResult);
}

void Leak() {
  Session s;
  CUdeviceptr memory;
  CUgraph graph;
  OK(cuMemAlloc(&memory, 4));
  OK(cuGraphCreate(&graph, 0));
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::map<std::string, void (*)()> scenarios = {
      {"devices", Devices},
      {"contexts", Contexts},
      {"memory", Memory},
      {"launches", Launches},
      {"variables", Variables},
      {"streams", Streams},
      {"graphs", Graphs},
      {"overrun", Fault<1024, CUDA_ERROR_ILLEGAL_ADDRESS>},
      {"misaligned", Fault<2, CUDA_ERROR_MISALIGNED_ADDRESS>},
      {"leak", Leak},
  };
  cubin = arguments[2];
  scenarios.at(arguments[1])();
}
