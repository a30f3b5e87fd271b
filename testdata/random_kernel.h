// Small random CUDA kernels, and plans that launch them. Many are faulty.
#pragma once

#include <string>

#include "testdata/random_plan.h"

namespace doorbell::testdata {

struct RandomKernel {
  std::string source;  // Of a kernel(const int* x, int* y, int n, int m).
  // If so, one run may miss a fault that another would meet.
  bool follows_loaded_values = false;
};

RandomKernel MakeRandomKernel(const std::string& name, const Pick& pick);

struct RandomLaunches {
  std::string plan;
  bool pointers_alias = false;
};

// Launches the kernel `k` of that file, with no slice outside its buffer.
RandomLaunches MakeRandomLaunches(const std::string& cubin, const Pick& pick);

}  // namespace doorbell::testdata
