// Asks the supervisor to prove a launch.
#pragma once

#include <string>
#include <vector>

#include "program/supervision/messages.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/launch.h"

namespace doorbell::libcuda {

struct LaunchProof {
  std::string digest;  // Equal for launches that put the same question.
  supervision::LaunchAnswer answer;
  std::vector<Allocation*> asked_about;  // As the answer's doubts number them.
  // All that the launch may touch, each once. Some may have been freed.
  std::vector<Allocation*> reachable;
};

// For the module's variables as they are now. With no supervisor nothing is proved.
LaunchProof ProofOf(const KernelLaunch& launch);

}  // namespace doorbell::libcuda
