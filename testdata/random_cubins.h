// Random kernels, compiled by nvcc.
#pragma once

#include <vector>

#include "testdata/random_kernel.h"

namespace doorbell::testdata {

struct RandomCubin {
  RandomKernel kernel;
  std::string path;  // It holds one kernel, named k.
  std::string target;
};

// Half of them for each target.
std::vector<RandomCubin> CompileRandomKernels(const std::string& directory, uint64_t seed,
                                              int count);

}  // namespace doorbell::testdata
