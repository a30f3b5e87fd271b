// A Driver API program that loads code in each way: code_client SCENARIO FATBIN. The fatbin is
// client.cu's. It needs the real cuda.h, so code_test.py compiles it.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#define CHECK(condition)                                             \
  if (!(condition)) {                                                \
    std::fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
    std::exit(1);                                                    \
  }
#define OK(call) CHECK((call) == CUDA_SUCCESS)
#define FAILS(call, error) CHECK((call) == CUDA_ERROR_##error)

namespace {

const char* fatbin;

char caller[] = R"(.version 8.0
.target sm_75
.address_size 64
.extern .func (.param .b32 result) answer();
.visible .entry ask(.param .u64 to) {
  .reg .b64 address;
  .reg .b32 value;
  .param .b32 result;
  call.uni (result), answer, ();
  ld.param.b32 value, [result];
  ld.param.u64 address, [to];
  st.u32 [address], value;
  ret;
})";

char callee[] = R"(.version 8.0
.target sm_75
.address_size 64
.visible .func (.param .b32 result) answer() {
  st.param.b32 [result], 42;
  ret;
})";

// A new current context, and one int there that is 1.
struct Cell {
  Cell() {
    OK(cuCtxCreate(&context, nullptr, 0, 0));
    OK(cuMemAlloc(&x, 4));
    OK(cuMemsetD32(x, 1, 1));
  }
  CUresult Launch(void* function, CUlaunchAttribute attribute = {}) {
    int amount = 5;
    void* arguments[] = {&x, &amount};
    const CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, nullptr, &attribute, 1};
    return cuLaunchKernelEx(&config, static_cast<CUfunction>(function), arguments, nullptr);
  }
  int Value() const {
    int value = 0;
    OK(cuMemcpyDtoH(&value, x, 4));
    return value;
  }

  CUcontext context;
  CUdeviceptr x;
};

void Libraries() {
  CUlibrary library;
  CUkernel scale, all[3];
  unsigned count = 0;
  OK(cuLibraryLoadFromFile(&library, fatbin, nullptr, nullptr, 0, nullptr, nullptr, 0));
  FAILS(cuLibraryGetKernel(&scale, library, "absent"), NOT_FOUND);
  OK(cuLibraryGetKernel(&scale, library, "scale"));
  OK(cuLibraryGetKernelCount(&count, library));
  OK(cuLibraryEnumerateKernels(all, 3, library));
  CHECK(count == 3 && (all[0] == scale) + (all[1] == scale) + (all[2] == scale) == 1);
  constexpr auto kLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  OK(cuKernelSetAttribute(kLimit, 60000, scale, 0));

  // Each context has variables of its own, and starts with the kernel's attributes.
  for (const int factor : {7, 0}) {
    Cell cell;
    CUdeviceptr address;
    FAILS(cuLibraryGetManaged(&address, nullptr, library, "factor"), NOT_FOUND);
    OK(cuLibraryGetGlobal(&address, nullptr, library, "factor"));
    if (factor != 0) OK(cuMemcpyHtoD(address, &factor, 4));
    OK(cell.Launch(scale));
    CHECK(cell.Value() == (factor != 0 ? 27 : 23));
    CUfunction function;
    CUmodule module;
    int limit = 0;
    OK(cuKernelGetFunction(&function, scale));
    OK(cuFuncGetAttribute(&limit, kLimit, function));
    CHECK(limit == 60000);
    OK(cuFuncGetModule(&module, function));
    FAILS(cuModuleUnload(module), NOT_PERMITTED);
  }
  OK(cuLibraryUnload(library));
  FAILS(Cell().Launch(scale), INVALID_HANDLE);
}

void Attributes() {
  Cell cell;
  CUmodule module;
  CUfunction add;
  OK(cuModuleLoad(&module, fatbin));
  OK(cuModuleGetFunction(&add, module, "add"));
  CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  attribute.value.clusterDim = {1, 1, 1};
  OK(cell.Launch(add, attribute));
  attribute.value.clusterDim.x = 2;
  FAILS(cell.Launch(add, attribute), NOT_SUPPORTED);
  FAILS(cuTexObjectDestroy(0), NOT_SUPPORTED);
  CHECK(cell.Value() == 6);

  // Its launch bounds allow 128 threads, and 12 such blocks fill a multiprocessor.
  int grid = 0, block = 0;
  OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, add, nullptr, 0, 0));
  CHECK(block == 128 && grid == 12 * 84);
  OK(cuOccupancyMaxPotentialBlockSize(
      &grid, &block, add, [](int threads) -> size_t { return threads > 96 ? 40000 : 0; }, 0, 0));
  CHECK(block == 96 && grid == 16 * 84);
}

void Linking() {
  Cell cell;
  char log[200];
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
  CUlinkState link;
  void* cubin = nullptr;
  OK(cuLinkCreate(2, options, values, &link));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, nullptr, nullptr));
  CHECK(cuLinkComplete(link, &cubin, nullptr) != CUDA_SUCCESS && std::strstr(log, "answer"));
  OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, callee, sizeof callee, "callee", 0, nullptr, nullptr));
  OK(cuLinkComplete(link, &cubin, nullptr));
  CHECK(log[0] == 0);
  CUmodule module;
  CUfunction ask;
  OK(cuModuleLoadData(&module, cubin));
  OK(cuLinkDestroy(link));
  OK(cuModuleGetFunction(&ask, module, "ask"));
  OK(cell.Launch(ask));
  CHECK(cell.Value() == 42);
}

void PerThreadNames() {
  void *legacy, *per_thread;
  OK(cuGetProcAddress("cuMemcpyHtoD", &legacy, 13000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr));
  OK(cuGetProcAddress("cuMemcpyHtoD", &per_thread, 13000,
                      CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
  CHECK(legacy == reinterpret_cast<void*>(cuMemcpyHtoD) && per_thread != legacy);
  Cell cell;
  const int nine = 9;
  OK(reinterpret_cast<decltype(&cuMemcpyHtoD)>(per_thread)(cell.x, &nine, 4));
  CHECK(cell.Value() == 9);
}

}  // namespace

int main(int, char** arguments) {
  fatbin = arguments[2];
  OK(cuInit(0));
  const std::map<std::string, void (*)()> scenarios = {{"attributes", Attributes},
                                                       {"libraries", Libraries},
                                                       {"linking", Linking},
                                                       {"per_thread_names", PerThreadNames}};
  scenarios.at(arguments[1])();
}
