// Writes down what the process does to the device, for `doorbell exec --record`. Unless the
// variable DOORBELL_JOURNAL names a directory, these functions do nothing. Call them with the
// driver's lock held, at the moment that the work takes effect.
//
// The host's loads and stores to managed or pinned memory cannot be seen. So a copy is kept of each
// such allocation that a kernel uses. Whatever differs from it at the next launch is an upload, and
// what kernels have left there counts as read back before it is changed or freed.
#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "program/placement.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/execution.h"
#include "sim/libcuda/launch.h"

namespace doorbell::libcuda {

bool KeepsJournal();

// `data` is what has been copied. Either address may be the host's.
void JournalCopy(uint64_t to, uint64_t from, ByteView data);
void JournalSet(Region region, ByteView pattern);
void JournalFree(const Allocation& allocation);
void JournalExit();

void JournalBeforeLaunch(const KernelLaunch& launch);
// With `is_repeat`, the launch was not run, since it could have changed nothing.
void JournalAfterLaunch(const KernelLaunch& launch, const Footprint& footprint, bool is_repeat);

// The run cannot be recorded. `reason` completes "cannot record PROGRAM: ".
void JournalRefusal(const std::string& reason);

}  // namespace doorbell::libcuda
