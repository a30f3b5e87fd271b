// The part of cuBLAS that the benchmarks call, opened when it is needed.
#pragma once

#include <optional>
#include <string>

#include "host/cuda/api.h"

namespace doorbell::cublas {

// As in cublas_api.h, against which cublas_check.cpp holds them. Its enumerations are ints here.
using Handle = struct CublasHandle*;
inline constexpr int kPlain = 0, kTransposed = 1;
inline constexpr int kF32 = 0, kF16 = 2;
inline constexpr int kComputeF32 = 68;
inline constexpr int kDefaultAlgorithm = -1;
using Create = int(Handle*);
using Destroy = int(Handle);
using GemmEx = int(Handle, int, int, int, int, int, const void*, const void*, int, int, const void*,
                   int, int, const void*, void*, int, int, int, int);

// Nothing, if the library opens.
std::optional<std::string> WhyAbsent();

// It works in the current context, on the default stream, and throws Error.
class Library {
 public:
  Library();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { destroy_(handle_); }

  // Queues what the built-in `gemm` does.
  void Gemm(cuda::CUdeviceptr c, cuda::CUdeviceptr a, cuda::CUdeviceptr b, int m, int n,
            int k) const;

 private:
  Handle handle_ = nullptr;
  Destroy* destroy_;
  GemmEx* gemm_;
};

}  // namespace doorbell::cublas
