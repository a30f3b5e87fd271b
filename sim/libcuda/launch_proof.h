// Asks the supervisor to prove a launch.
#pragma once

#include <set>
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

// For a launch that was not proved, and whose run has read `only_read` but not written them. The
// prover knows more of memory that never changes, as that threads which load one element agree. So
// it is asked again, to show also that those are never written. A better answer is kept.
LaunchProof ProofAfterRun(const KernelLaunch& launch, const std::set<const Allocation*>& only_read);

}  // namespace doorbell::libcuda
