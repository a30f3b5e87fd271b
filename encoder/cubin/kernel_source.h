#pragma once

#include <string>

namespace doorbell {

// Where a kernel comes from, as in {"saxpy.cu", "saxpy", "-O2"}.
struct KernelSource {
  std::string path;    // Of a .sass, .ptx or .cu file, a cubin, a fatbin or a host file.
  std::string symbol;  // As cubin::FindKernel takes it.
  std::string flags;   // For nvcc; -O3 if empty.
};

}  // namespace doorbell
