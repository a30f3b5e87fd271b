// Words what a proof and a run found in one launch.
#pragma once

#include "program/supervision/messages.h"
#include "sim/core/fault.h"
#include "sim/libcuda/call.h"
#include "sim/libcuda/launch.h"
#include "sim/libcuda/launch_proof.h"

namespace doorbell::libcuda {

// Each returns the outcome that follows for the launch.
supervision::Outcome ReportFault(const KernelLaunch& launch, const sim::Fault& fault);
// For a launch whose run met no fault.
supervision::Outcome ReportProof(const KernelLaunch& launch, const LaunchProof& proof);

// For what may be a fault, where that cannot be told.
void RemarkOnFault(const KernelLaunch& launch, const sim::Fault& fault);

// What calls return once a kernel has stopped so.
CUresult ResultOf(sim::FaultKind kind);

}  // namespace doorbell::libcuda
