// Holds the instruction tables and the latency table against code that ptxas wrote.
#pragma once

#include <string>
#include <vector>

#include "encoder/cubin/module.h"

namespace doorbell::tools {

struct SassTally {
  uint64_t kernels = 0;
  uint64_t without_hazard = 0;
  uint64_t instructions = 0;
  uint64_t exact = 0;     // Decoded, printed as nvdisasm prints them, and encoded back the same.
  uint64_t modelled = 0;  // Exact, and known to the simulator.
  std::vector<std::string> problems;
};

// The kernels are all for `target`.
void TallySass(const std::vector<Image>& kernels, const Target& target, SassTally& tally);

}  // namespace doorbell::tools
