#pragma once

#include <string>

#include "program/image.h"
#include "program/target.h"

namespace doorbell {

struct KernelSource {
  std::string path;    // Of a .cubin, .sass, .ptx or .cu file.
  std::string symbol;  // As cubin::FindKernel takes it.
  std::string flags;   // For nvcc; -O3 if empty.
};

namespace cubin {

// Throws Error, which names the file.
Image LoadKernel(const KernelSource& source, const Target& target);

}  // namespace cubin
}  // namespace doorbell
