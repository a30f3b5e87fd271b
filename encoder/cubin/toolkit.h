// Finding nvcc, and telling one compiler from another.
#pragma once

#include <string>

namespace doorbell::cubin {

// In $CUDA_HOME/bin, or else on PATH. Throws Error.
std::string FindNvcc();

// Takes what `nvcc --dryrun` printed, which is its settings and then its commands:
//
//   #$ PATH=/usr/local/cuda/nvvm/bin:/usr/local/cuda/bin:/usr/bin
//   #$ ptxas -arch=sm_86 -m64 "k.ptx" -o "k.cubin"
//
// Gives those commands without the source's directory, and the size and time of cicc, ptxas and
// libdevice, each of which can be upgraded without nvcc.
std::string DescribeSteps(const std::string& dry_run);

}  // namespace doorbell::cubin
