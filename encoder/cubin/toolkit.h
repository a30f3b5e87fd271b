// Finding the CUDA toolkit's programs, and telling one compiler from another.
#pragma once

#include <filesystem>
#include <string>

namespace doorbell::cubin {

// nvcc is in $CUDA_HOME/bin, or else on PATH. Any other is beside nvcc, or else in one of those
// places. Throws Error.
std::string FindTool(const char* name);

// Tells versions of a program apart. A digest would take longer than most compilations.
std::string SizeAndTime(const std::filesystem::path& file);

// Takes what `nvcc --dryrun` printed, which is its settings and then its commands:
//
//   #$ PATH=/usr/local/cuda/nvvm/bin:/usr/local/cuda/bin:/usr/bin
//   #$ ptxas -arch=sm_86 -m64 "k.ptx" -o "k.cubin"
//
// Gives those commands without the source's directory, and the size and time of cicc, ptxas and
// libdevice, each of which can be upgraded without nvcc.
std::string DescribeSteps(const std::string& dry_run);

}  // namespace doorbell::cubin
