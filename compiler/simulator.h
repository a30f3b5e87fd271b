#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "compiler/runner.h"
#include "program/build/device.h"
#include "program/build/manifest.h"
#include "sim/core/fault.h"

namespace doorbell {

using sim::Fault;
using sim::FaultKind;

// Only `order_seed` can change a result, a fault or a profile.
struct SimulatorOptions {
  int threads = 0;  // At most. 0 is one for each core.
  // Told the share of a run's blocks that have ended: often, and from any one thread at a time.
  std::function<void(double share)> progress;
  // Runs warps and lanes in another order that the hardware may take, and far more slowly.
  std::optional<uint32_t> order_seed;
  // Given what kernels print. Without it, that goes to standard output.
  std::function<void(std::string_view text)> print;
  uint64_t* budget = nullptr;  // For doorbell's own search for faults: see sim::Options.
};

// The device that runs a build's bytes on the CPU.
std::unique_ptr<Device> OpenSimulator(Build& build);
OpenDevice SimulatorWith(const SimulatorOptions& options);

class Simulator : public Runner {
 public:
  explicit Simulator(Build build, const SimulatorOptions& options = {})
      : Runner(std::move(build), SimulatorWith(options)) {}
};

}  // namespace doorbell
