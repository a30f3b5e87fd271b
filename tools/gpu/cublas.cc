#include "tools/gpu/cublas.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <bit>

#include "base/diagnostic.h"

namespace doorbell::cublas {
namespace {

void* OpenLibrary() { return dlopen("libcublas.so.13", RTLD_NOW | RTLD_LOCAL); }

template <typename Function>
Function* Symbol(const char* name) {
  if (const std::optional<std::string> why = WhyAbsent()) throw Error(*why);
  void* address = dlsym(OpenLibrary(), name);
  if (address == nullptr) throw Error(fmt::format("cuBLAS lacks {}", name));
  return reinterpret_cast<Function*>(address);
}

void ExpectSuccess(int status, const char* call) {
  if (status != 0) throw Error(fmt::format("{} failed with status {}", call, status));
}

}  // namespace

std::optional<std::string> WhyAbsent() {
  if (OpenLibrary() != nullptr) return std::nullopt;
  return fmt::format("there is no cuBLAS: {}", dlerror());
}

Library::Library()
    : destroy_(Symbol<Destroy>("cublasDestroy_v2")), gemm_(Symbol<GemmEx>("cublasGemmEx")) {
  ExpectSuccess(Symbol<Create>("cublasCreate_v2")(&handle_), "cublasCreate");
}

// cuBLAS goes by columns, so it sees each matrix transposed, and makes C^T = B * A^T.
void Library::Gemm(cuda::CUdeviceptr c, cuda::CUdeviceptr a, cuda::CUdeviceptr b, int m, int n,
                   int k) const {
  const float one = 1, zero = 0;
  ExpectSuccess(gemm_(handle_, kTransposed, kPlain, n, m, k, &one, std::bit_cast<void*>(b), kF16, k,
                      std::bit_cast<void*>(a), kF16, k, &zero, std::bit_cast<void*>(c), kF32, n,
                      kComputeF32, kDefaultAlgorithm),
                "cublasGemmEx");
}

}  // namespace doorbell::cublas
