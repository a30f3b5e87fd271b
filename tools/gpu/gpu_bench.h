// The benchmarks that need a GPU, each against its peer.
#pragma once

#include <functional>

#include "program/build/manifest.h"
#include "program/target/target.h"

namespace doorbell {

// `build_for` gives a build of gpu_check_plans/benchmarks.plan. With no real GPU, each figure is
// printed as not measured. Throws Error if a call fails, or if gemm and cuBLAS disagree.
void PrintGpuFigures(const std::function<Build(const Target&)>& build_for);

}  // namespace doorbell
