#pragma once

#include <memory>

#include "host/cuda/driver_error.h"
#include "program/build/device.h"
#include "program/build/manifest.h"

namespace doorbell {

using cuda::DriverError;

// The device that runs a build's kernels on a GPU, through the CUDA Driver API. It has no profile.
// It and its calls throw DriverError.
std::unique_ptr<Device> OpenCuda(Build& build);

}  // namespace doorbell
