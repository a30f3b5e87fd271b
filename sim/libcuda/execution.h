// Runs one launch. Under `doorbell exec` it is proved first, and watched for whatever was not.
#pragma once

#include <vector>

#include "program/placement.h"

namespace doorbell::libcuda {

struct Allocation;
struct KernelLaunch;

// The global memory that a launch touched. Each list is sorted.
struct Footprint {
  std::vector<Region> read;
  std::vector<Region> written;
  // Atomic and volatile accesses, which do not conflict with each other.
  std::vector<Region> strong;         // All of them.
  std::vector<Region> strong_writes;  // Those that may have changed memory.
};

enum class Precision {
  kAllocations,  // A touch of any byte counts for its whole allocation.
  kBytes,        // Slower.
};

// The allocations, live or freed, that the launch's parameters and its module's variables lead to.
// If its kernel may follow a pointer that it has loaded, that is every live one.
std::vector<Allocation*> MayTouch(const KernelLaunch& launch);

// Makes a QMD, a pushbuffer and a GPFIFO of it, and hands them to the simulator. A fault is
// reported, and sticks.
Footprint Execute(const KernelLaunch& launch, Precision precision);

}  // namespace doorbell::libcuda
