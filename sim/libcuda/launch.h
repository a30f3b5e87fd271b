#pragma once

#include "program/target/image.h"
#include "sim/libcuda/driver.h"

namespace doorbell::libcuda {

// As far as the registers and the launch bounds allow.
uint32_t MaxThreads(const Image& image);

// Checks the request, and copies its arguments.
KernelLaunch Prepare(const CUDA_KERNEL_NODE_PARAMS_v2& request);

// Makes a QMD, a pushbuffer and a GPFIFO of it, and hands them to the simulator. A fault sticks.
void Execute(const KernelLaunch& launch);

}  // namespace doorbell::libcuda
