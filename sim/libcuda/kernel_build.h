// The bytes that a GPU would read for launches of one kernel. Its code is decoded only once.
#pragma once

#include <optional>

#include "encoder/submit/qmd.h"
#include "program/build/manifest.h"
#include "sim/libcuda/launch.h"
#include "sim/machine/gpu.h"

namespace doorbell::libcuda {

class KernelBuild {
 public:
  KernelBuild() = default;
  KernelBuild(const KernelBuild&) = delete;

  // A program, a QMD, a pushbuffer and a GPFIFO for the launch, with the module's constants as they
  // are now. They last until the next call, which must be for the same kernel.
  sim::DecodedBuild& For(const KernelLaunch& launch);

 private:
  Build build_;
  std::optional<sim::DecodedBuild> decoded_;
};

// How many warp instructions the launch took.
uint64_t DurationOf(const sim::Execution& execution);

}  // namespace doorbell::libcuda
