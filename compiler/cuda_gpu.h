#pragma once

#include "compiler/runner.h"
#include "host/cuda/device.h"
#include "program/build/manifest.h"

namespace doorbell {

// Runs a build on a real GPU. Throws DriverError where Simulator throws Fault.
class CudaGpu : public Runner {
 public:
  explicit CudaGpu(Build build) : Runner(std::move(build), OpenCuda) {}
};

}  // namespace doorbell
