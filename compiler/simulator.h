#pragma once

#include "compiler/runner.h"
#include "sim/fault.h"

namespace doorbell {

using sim::Fault;

// The device that runs a build's bytes on the CPU.
std::unique_ptr<Device> OpenSimulator(Build& build);

class Simulator : public Runner {
 public:
  explicit Simulator(Build build) : Runner(std::move(build), OpenSimulator) {}
};

}  // namespace doorbell
